import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from coterie.compute import using_threads
from coterie.neighbors.spanning_tree import find_spanning_tree

SAMPLERS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "ties": lambda rng, shape: rng.integers(0, 9, shape).astype(float),
    "blobs": lambda rng, shape: rng.normal(size=shape) + 50 * rng.integers(0, 3, shape),
}


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("shape", [(300, 1), (1100, 3), (200, 6)], ids=str)
@pytest.mark.parametrize("min_samples", [1, 7])
def test_the_tree_is_connected_and_minimal(sampler, shape, min_samples):
    points = SAMPLERS[sampler](np.random.default_rng(0), shape)
    distances = squareform(pdist(points))
    cores = np.sort(distances)[:, min_samples - 1]
    distances = np.maximum(distances, np.maximum.outer(cores, cores))
    pairs, lengths = find_spanning_tree(points, cores)
    assert connected_components(coo_array((np.ones(len(pairs)), pairs.T), distances.shape))[0] == 1
    np.testing.assert_allclose(lengths, distances[*pairs.T])
    expected = linkage(squareform(distances, checks=False), "single")[:, 2]
    np.testing.assert_allclose(np.sort(lengths), expected)


def test_ties_do_not_depend_on_the_number_of_threads():
    points = np.random.default_rng(0).integers(0, 100, (20_000, 2)).astype(float)
    with using_threads(1):
        expected = find_spanning_tree(points, np.zeros(len(points)))[0]
    assert np.array_equal(find_spanning_tree(points, np.zeros(len(points)))[0], expected)
