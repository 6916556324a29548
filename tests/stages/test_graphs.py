import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs

from coterie.errors import TooLargeError
from coterie.stages.graphs import Adjacency, CentreDistance, bridges
from coterie.stages.similarities import Euclidean

X, _ = make_blobs(200, centers=5, cluster_std=0.1, random_state=0)
SINGLETONS = np.arange(len(X))


def test_bridges_over_no_edges_are_the_minimum_spanning_tree():
    pairs, lengths = bridges(Euclidean(), X, np.empty((0, 2), np.int64))
    tree = minimum_spanning_tree(squareform(pdist(X))).tocoo()
    assert set(map(frozenset, pairs.tolist())) == set(
        map(frozenset, zip(*tree.coords, strict=True))
    )
    assert lengths.sum() == pytest.approx(tree.sum())


def test_centre_distance_ranks_all_pairs_by_distance_at_any_scale():
    edges = CentreDistance(None).edges(X[:30] * 1e-12, SINGLETONS[:30], Euclidean())
    assert (np.argsort(-edges.weights) == np.argsort(pdist(X[:30]))).all()


def test_centre_distance_raises_if_the_pairs_exceed_memory():
    rows = np.arange(1e6)[:, None]
    with pytest.raises(TooLargeError, match="n_neighbors"):
        CentreDistance(None).edges(rows, np.arange(len(rows)), Euclidean())


def test_adjacency_weights_rows_by_the_inverse_distance_to_their_nearest_other_center():
    rows = np.array([[-1.0], [1], [8], [9], [13], [19], [21]])
    edges = Adjacency().edges(rows, np.array([0, 0, 1, 1, 1, 2, 2]), Euclidean())
    backbone = CentreDistance(2).edges(np.array([[0.0], [10], [20]]), np.arange(3), Euclidean())
    median_distance = 9
    expected = [sum(median_distance / d for d in row) for row in [(11, 9, 8, 9), (), (7, 9, 11)]]
    assert list(zip(*edges[:2], strict=True)) == [(0, 1), (0, 2), (1, 2)]
    assert edges.weights - backbone.weights == pytest.approx(expected)


@pytest.mark.parametrize("graph", [Adjacency(), CentreDistance()])
@pytest.mark.parametrize("rows", [X, np.zeros((40, 2)), X[:1]], ids=["blobs", "equal", "one"])
def test_single_rows_get_a_sparse_connected_graph(graph, rows):
    first, second, weights = graph.edges(rows, np.arange(len(rows)), Euclidean())
    assert (first < second).all()
    assert (weights > 0).all()
    assert len(first) <= 16 * len(rows)
    matrix = coo_array((weights, (first, second)), shape=(len(rows),) * 2)
    assert connected_components(matrix, directed=False)[0] == 1
