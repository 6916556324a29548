"""The stages of the graph method: snn, leiden, modularity and modular-silhouette."""

from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.neighbors import compute_modularity, find_communities
from coterie.stages.graphs import SharedNeighbors
from coterie.stages.partitioners import Leiden
from coterie.stages.similarities import Cosine, Euclidean
from coterie.stages.stopping import ModularSilhouette

ROWS, TRUE_LABELS = make_blobs(300, 8, centers=5, cluster_std=3, random_state=0)
WEIGHTS = SharedNeighbors().build_matrix(ROWS, Euclidean()).toarray()


def compute_naive_modularity(labels):
    degrees = WEIGHTS.sum(axis=1)
    excess = WEIGHTS - np.outer(degrees, degrees) / degrees.sum()
    return excess[labels[:, None] == labels].sum() / degrees.sum()


def fit_engine(engine="agglomeration", **params):
    return coterie.make(engine, partitioner="leiden", graph="snn", **params).fit(ROWS)


@pytest.mark.parametrize(
    ("similarity", "metric"), [(Euclidean(), "euclidean"), (Cosine(), "cosine")]
)
def test_snn_weights_are_the_jaccard_similarities_of_neighborhoods(similarity, metric):
    rows = ROWS[:60]
    sets = [set(indices) for indices in cdist(rows, rows, metric).argsort()[:, :6].tolist()]
    expected = {
        (a, b): len(sets[a] & sets[b]) / len(sets[a] | sets[b])
        for a, b in combinations(range(60), 2)
        if a in sets[b] or b in sets[a]
    }
    edges = SharedNeighbors(5).edges(rows, np.arange(60), similarity)
    assert {(a, b): weight for a, b, weight in zip(*edges, strict=True)} == pytest.approx(expected)


def test_leiden_finds_a_ring_of_cliques():
    weights = np.kron(np.eye(12), 1 - np.eye(6))
    weights[np.arange(0, 72, 6), np.arange(-1, 66, 6)] = 1
    communities = find_communities(csr_array(np.maximum(weights, weights.T)), 1)
    np.testing.assert_array_equal(communities, np.arange(72) // 6)


def test_leiden_groups_are_connected_and_shrink_with_the_resolution():
    coarse, fine = (Leiden(value).partition(ROWS, None) for value in (1, 8))
    assert coarse.max() < fine.max()
    assert connected_components(WEIGHTS * (fine[:, None] == fine))[0] == fine.max() + 1
    modularity = compute_modularity(csr_array(WEIGHTS).tocoo(), coarse)
    assert modularity == pytest.approx(compute_naive_modularity(coarse))
    assert modularity >= compute_naive_modularity(TRUE_LABELS) - 0.01


def test_a_modularity_threshold_of_one_stops_at_the_maximum():
    model = fit_engine(merge="modularity", stop={"name": "threshold", "minimum": 1})
    history = model.merge_history_
    best = max(map(compute_naive_modularity, map(history.labels_after, range(len(history) + 1))))
    assert compute_naive_modularity(model.labels_) == pytest.approx(best)


def test_a_forest_merges_trees_until_no_merge_increases_modularity():
    labels = fit_engine("forest", test="modularity").labels_
    merges = combinations(range(labels.max() + 1), 2)
    best_merged = max(compute_naive_modularity(np.where(labels == a, b, labels)) for a, b in merges)
    assert compute_naive_modularity(labels) > best_merged
    assert adjusted_rand_score(TRUE_LABELS, labels) > 0.97


def test_compact_modularity_is_divided_by_wards_distance():
    history = fit_engine(merge={"name": "modularity", "compact": True}).merge_history_
    a, b = (history.groups == group for group in history.pairs[0])
    expected_weight = WEIGHTS[a].sum() * WEIGHTS[b].sum() / WEIGHTS.sum()
    distance = np.linalg.norm(ROWS[a].mean(axis=0) - ROWS[b].mean(axis=0))
    ward = distance * np.sqrt(2 * a.sum() * b.sum() / (a | b).sum())
    assert history.scores[0] == pytest.approx(WEIGHTS[a][:, b].sum() / expected_weight / ward)


@pytest.mark.parametrize(("n_features", "uses_angles"), [(8, False), (40, True)])
def test_cut_scores_equal_their_definition(n_features, uses_angles):
    rows = make_blobs(300, n_features, centers=12, cluster_std=n_features / 3, random_state=0)[0]
    history = coterie.make("agglomeration", partitioner="leiden").fit(rows).merge_history_
    points, graph = rows - rows.mean(axis=0), SharedNeighbors().build_matrix(rows, Euclidean())
    squared = cdist(points, points, "cosine" if uses_angles else "sqeuclidean")
    cuts = ModularSilhouette().score_cuts(history, rows)
    for n_merges, score in zip(cuts.n_merges, cuts.scores, strict=True):
        labels = history.labels_after(n_merges)
        is_member = labels[:, None] == np.unique(labels)
        distances = np.sqrt(squared @ is_member / (is_member.sum(axis=0) - is_member).clip(min=1))
        within, between = distances[is_member], np.where(is_member, np.inf, distances).min(axis=1)
        values = (within > 0) * (between - within) / np.maximum(between, within)
        silhouette = np.mean(values.clip(min=0) if uses_angles else values)
        assert score == pytest.approx(silhouette * compute_modularity(graph.tocoo(), labels) ** 0.5)


@pytest.mark.parametrize("engine", ["agglomeration", "forest"])
def test_the_engines_find_blobs_with_these_stages(engine):
    model = fit_engine(engine, stop="modular-silhouette")
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) > 0.97
