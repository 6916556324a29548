import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial import KDTree
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs

import coterie
from coterie.compute import normalize_labels
from coterie.errors import DataError
from coterie.stages.history import MergeHistory
from coterie.stages.stopping import ExcessOfMass


def make_hdbscan(min_samples, min_cluster_size, **params):
    graph = {"name": "mutual-reachability", "min_samples": min_samples}
    stop = {"name": "excess-of-mass", "min_cluster_size": min_cluster_size}
    return coterie.make("agglomeration", graph=graph, merge="single", stop=stop, **params)


def make_noisy_blobs(seed):
    rng = np.random.default_rng(seed)
    blobs = make_blobs(
        500, 2 + seed % 3, cluster_std=rng.uniform(0.3, 1.5, 5), centers=5, random_state=seed
    )[0]
    return np.vstack([blobs, rng.uniform(-12, 12, (100, blobs.shape[1]))])


@pytest.mark.parametrize("seed", range(10))
def test_labels_equal_scikit_learns_where_no_lengths_tie(seed):
    points, min_size = make_noisy_blobs(seed), 2 + 3 * seed
    expected = HDBSCAN(min_size, 1, copy=True).fit_predict(points)
    assert np.array_equal(make_hdbscan(1, min_size).fit_predict(points), normalize_labels(expected))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("similarity", ["euclidean", "cosine"])
def test_labels_equal_scikit_learns_up_to_the_order_of_tied_merges(seed, similarity):
    points, min_samples, min_size = make_noisy_blobs(seed), 3 + seed, 25
    peer = HDBSCAN(min_size, min_samples, metric=similarity, copy=True).fit(points)
    model = make_hdbscan(min_samples, min_size, similarity=similarity).fit(points)
    tree = peer._single_linkage_tree_
    actual, expected = model.merge_history_.to_linkage(), np.array(tree.tolist())
    np.testing.assert_allclose(cophenet(actual), cophenet(expected), atol=1e-12)

    # On the peer's order of the merges, the labels are equal.
    leaves = list(range(len(points)))
    for left in tree["left_node"]:
        leaves.append(leaves[left])
    pairs = np.take(leaves, np.column_stack([tree["left_node"], tree["right_node"]]))
    heights = tree["value"].copy()
    history = MergeHistory(np.arange(len(points)), pairs, heights, -heights, len(pairs), True)
    labels = ExcessOfMass(min_size).select_clusters(history, points, None)
    assert np.array_equal(normalize_labels(labels), normalize_labels(peer.labels_))


def test_copies_of_a_row_stay_in_one_cluster():
    points = np.repeat([[0.0], [1], [50]], [40, 40, 1], axis=0)
    assert make_hdbscan(3, 5).fit_predict(points).tolist() == [0] * 40 + [1] * 40 + [-1]


def test_a_sparse_graph_has_the_clusters_of_its_points():
    points = make_blobs(200, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)[0]
    tree = KDTree(points)
    graph = tree.sparse_distance_matrix(tree, 4, output_type="coo_matrix")
    labels = make_hdbscan(4, 30, similarity="precomputed").fit_predict(graph)
    assert np.array_equal(labels, make_hdbscan(4, 30).fit_predict(points))


def test_too_few_rows_are_noise_or_raise():
    assert make_hdbscan(2, 5).fit_predict(np.eye(4)).tolist() == [-1] * 4
    with pytest.raises(DataError, match="min_samples=5"):
        make_hdbscan(5, 5).fit(np.eye(4))
