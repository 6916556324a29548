import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from coterie.engines import Forest
from coterie.errors import ClusteringWarning, ParameterError
from coterie.stages.pair_tests import Evidence

BLOBS, TRUTH = make_blobs(600, centers=[[0, 0], [7, 0], [30, 0], [30, 30]], random_state=0)


def fit_graph(weights, passes, order="edges", **options):
    """Fit the rows 0, 1, ... on the graph `weights`. Return the model and the tested sides."""
    n_rows, tested_sides = max(map(max, weights)) + 1, []
    matrix = np.zeros((n_rows, n_rows))
    matrix[tuple(zip(*weights, strict=True))] = list(weights.values())

    def test(a, b, rng):
        tested_sides.append((a.ravel().tolist(), b.ravel().tolist()))
        return passes(*tested_sides[-1])

    model = Forest(
        partitioner="singletons",
        graph=lambda rows, groups: matrix,
        test=test,
        walk=order,
        **options,
    )
    return model.fit(np.arange(n_rows)[:, None]), tested_sides


@parametrize_with_checks([Forest()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_edges_are_walked_heaviest_first_and_skipped_within_a_tree():
    model, _ = fit_graph({(0, 1): 2, (0, 2): 1, (1, 2): 3}, lambda a, b: True)
    assert model.forest_.pairs.tolist() == [[1, 2], [0, 1]]
    assert model.forest_.weights.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("pool", "sides"), [(None, ([2], [3])), (2, ([2, 1], [3, 4])), ("trees", ([2, 1, 0], [3, 4]))]
)
def test_pooling_selects_the_groups_nearest_the_edge(pool, sides):
    _, tested_sides = fit_graph(
        {(0, 1): 4, (1, 2): 3, (3, 4): 2, (2, 3): 1}, lambda a, b: True, pool=pool
    )
    assert tested_sides[-1] == sides


@pytest.mark.parametrize(("order", "n_clusters"), [("borders", 1), ("edges", 1), ("edges-once", 2)])
def test_a_rejected_edge_is_retested_once_a_side_has_grown(order, n_clusters):
    model, _ = fit_graph({(0, 1): 2, (1, 2): 1}, lambda a, b: (a, b) != ([0], [1]), order)
    assert model.n_clusters_ == n_clusters


@pytest.mark.parametrize(("order", "last"), [("borders", [1, 2]), ("edges", [0, 4])])
def test_borders_of_small_trees_are_tested_first(order, last):
    model, _ = fit_graph({(0, 1): 9, (2, 3): 8, (1, 2): 7, (0, 4): 6}, lambda a, b: True, order)
    assert model.forest_.pairs[-1].tolist() == last


@pytest.mark.parametrize(
    ("heaviest", "others", "n_clusters"), [(1, -1, 2), (-1, 1, 1), (2.5, -9, 1), (-2.5, 9, 2)]
)
def test_edges_vote_only_if_the_heaviest_is_inconclusive(heaviest, others, n_clusters):
    edges = {(0, 1): 20, (2, 3): 19, (0, 2): 3, (1, 2): 2, (1, 3): 2}
    scores = {(0, 1): 9, (2, 3): 9, (0, 2): heaviest}
    model, _ = fit_graph(
        edges, lambda a, b: Evidence(scores.get((*a, *b), others)), "borders", pool=None
    )
    assert model.n_clusters_ == n_clusters
    assert model.forest_.joined.sum() == 4 - n_clusters


@pytest.mark.parametrize("order", ["borders", "edges", "edges-once"])
def test_a_walk_finds_the_connected_components_of_random_graphs(order):
    rng = np.random.default_rng(0)
    for _ in range(20):
        weights = np.triu(rng.integers(1, 4, (25, 25)) * (rng.random((25, 25)) < 0.2), 1)
        weights[0, -1], colors = 1, rng.integers(2, size=25)
        edges = {pair: weights[pair] for pair in zip(*weights.nonzero(), strict=True)}
        model, _ = fit_graph(edges, lambda a, b, c=colors: c[int(a[0])] == c[int(b[0])], order)
        _, components = connected_components(weights * (colors == colors[:, None]), directed=False)
        assert adjusted_rand_score(components, model.labels_) == 1


def test_the_same_groups_are_never_tested_twice():
    _, tested_sides = fit_graph({(0, 1): 2, (2, 3): 1}, lambda a, b: a == [2])
    assert tested_sides == [([0], [1]), ([2], [3])]


@pytest.mark.parametrize(
    ("n_clusters", "labels"),
    [(1, [0] * 6), (2, [0, 0, 0, 0, 1, 1]), (3, [0, 0, 1, 1, 2, 2]), (4, [0, 0, 1, 2, 3, 3])],
)
def test_n_clusters_cuts_the_weakest_edge_or_joins_the_best_rejected(n_clusters, labels):
    scores = {0: 3.0, 1: -1.0, 2: 0.5, 3: -2.0, 4: 2.0}
    edges = {(row, row + 1): 1 for row in scores}
    model, _ = fit_graph(edges, lambda a, b: Evidence(scores[a[0]]), n_clusters=n_clusters)
    assert model.labels_.tolist() == labels
    assert model.merge_history_.n_accepted == 3


def test_every_cut_has_n_clusters_and_no_small_cluster():
    history = Forest().fit(BLOBS).merge_history_
    assert adjusted_rand_score(np.maximum(TRUTH, 1), history.cut(3)) == 1
    assert (np.diff(history.scores) <= 0).all()
    for n_clusters in range(1, 9):
        sizes = np.bincount(history.cut(n_clusters))
        assert len(sizes) == n_clusters
        assert sizes.min() >= 20
    assert Forest(n_clusters=150).fit(BLOBS).n_clusters_ == 150


@pytest.mark.parametrize("n_rows", [300, 500, 1000])
def test_the_dip_on_subtractive_groups_separates_two_moons(n_rows):
    X, truth = make_moons(n_rows, noise=0.05, random_state=0)
    model = Forest(partitioner={"name": "subtractive", "influence_radius": 0.1}, test="dip")
    assert adjusted_rand_score(truth, model.fit_predict(X)) == 1


def test_trees_with_no_edge_between_them_join_nearest_first():
    labels = Forest(graph="neighbours", n_clusters=2).fit_predict(BLOBS)
    assert adjusted_rand_score(TRUTH == 3, labels) == 1


def test_more_clusters_than_distinct_rows_is_a_warning():
    with pytest.warns(ClusteringWarning, match="n_clusters=3 is more than the 2 groups"):
        assert Forest(n_clusters=3).fit(np.tile(BLOBS[:2], (9, 1))).n_clusters_ == 2


def test_a_cluster_of_groups_under_min_size_is_preserved():
    model = Forest(min_size=100).fit(BLOBS)
    assert np.bincount(model.merge_history_.groups).min() >= 100
    assert adjusted_rand_score(TRUTH, model.labels_) > 0.99


@pytest.mark.parametrize("partitioner", ["kmeans", "singletons", DBSCAN(eps=0.2)])
def test_predict_returns_the_training_labels_for_any_partitioner(partitioner):
    X, truth = make_circles(400, noise=0.03, factor=0.4, random_state=0)
    model = Forest(partitioner=partitioner, graph="neighbours").fit(X)
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert (model.predict(X) == model.labels_).all()


def test_the_histogram_of_a_rejected_edge_is_bimodal():
    tests = Forest().fit(BLOBS).forest_
    counts = tests.histograms[tests.scores.argmin()]
    near_0, middle, near_1 = np.add.reduceat(counts, tests.bin_edges.searchsorted([-1, 0.35, 0.65]))
    assert middle == 0 < min(near_0, near_1)
    assert tests.to_frame()["joined"].tolist() == (tests.scores >= 0).tolist()


def test_non_numeric_data_raises():
    class AnyData:
        def prepare(self, rows, groups, rng):
            return lambda first, second: Evidence(1.0)

    model = Forest(
        similarity="jaccard", partitioner="singletons", graph="neighbours", test=AnyData()
    )
    with pytest.raises(ParameterError, match="a forest needs numeric data"):
        model.fit([{1}, {1, 2}])
