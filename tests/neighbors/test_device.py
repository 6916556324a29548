import array_api_strict as xp
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from coterie.compute.devices import Device, using_device
from coterie.neighbors import device, find_approximate_neighbors, find_nearest_points


@pytest.fixture(autouse=True)
def use_strict_device(monkeypatch):
    monkeypatch.setattr(device, "TILE_CELLS", 20_000)
    with using_device(Device(xp, xp.Device("device1"))):
        yield


@pytest.mark.parametrize("seed", range(20))
def test_search_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    n_others, n_features = int(2000 ** rng.random()), rng.integers(1, 20)
    k = int(min(n_others, 40) ** rng.random())
    rows, others = (rng.normal(1e6, size=(size, n_features)) for size in (50, n_others))
    indices, distances = find_nearest_points(rows, others, k)
    expected = cdist(rows, others)
    np.testing.assert_array_equal(indices, expected.argsort(axis=1)[:, :k])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :k], rtol=1e-12)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_compact_rows_have_exact_distances(dtype):
    rows = np.random.default_rng(0).integers(-100, 100, (300, 12)).astype(dtype)
    expected = np.sort(cdist(rows, rows), axis=1)[:, :5]
    np.testing.assert_array_equal(find_nearest_points(rows, rows, 5).distances, expected)


def test_a_tie_goes_to_the_lowest_index():
    others = np.arange(200.0)[::-1, None]
    indices = find_nearest_points(others[1:] + 0.5, others, 1).indices[:, 0]
    np.testing.assert_array_equal(indices, np.arange(199))


def test_no_queries_give_no_neighbors():
    assert find_nearest_points(np.empty((0, 3)), np.eye(3), 2).indices.shape == (0, 2)


def test_the_approximate_search_is_exact_on_a_device(monkeypatch):
    monkeypatch.setattr("coterie.neighbors.self_search.MAX_EXACT_ROWS", 100)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 20))
    neighbors = find_approximate_neighbors(rows, 5, 0.5, rng)
    np.testing.assert_array_equal(neighbors.indices, cdist(rows, rows).argsort(axis=1)[:, 1:6])
