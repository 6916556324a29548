import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import coterie
from coterie.compute.devices import Device, get_current_device
from coterie.stages.potentials.gaussian import device, pairs
from coterie_subtractive import SubtractiveClustering
from tests.subtractive.oracle import make_random_points

xp = pytest.importorskip("array_api_strict")

X = make_blobs(1500, 32, centers=6, cluster_std=5, random_state=0)[0]


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(device, "TILE_SIZE", 400)


def compute_exact_sums(points, weights):
    return np.exp(-cdist(points, points, "sqeuclidean")) @ weights


@pytest.mark.parametrize("name", ["CPU_DEVICE", "device1"])
def test_bounds_run_on_the_input_device_and_preserve_centers(name, monkeypatch):
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    expected = SubtractiveClustering(0.9).fit(X, sample_weight=weights)
    used_devices, exp = set(), xp.exp
    monkeypatch.setattr(xp, "exp", lambda values: used_devices.add(values.device) or exp(values))
    monkeypatch.setattr(
        pairs, "compute_pair_bounds", lambda _: pytest.fail("the host summed all pairs")
    )
    data, weights = (xp.asarray(values, device=xp.Device(name)) for values in (X, weights))
    model = SubtractiveClustering(0.9).fit(data, sample_weight=weights)
    assert used_devices == {xp.Device(name)}
    np.testing.assert_array_equal(model.center_indices_, expected.center_indices_)
    np.testing.assert_array_equal(model.predict(data), expected.labels_)


@pytest.mark.parametrize("radius", [1e-4, 0.3])
def test_ties_and_radii_below_float32_precision_preserve_centers(radius):
    lattice = np.indices([4] * 5, dtype=np.float32).reshape(5, -1).T
    model = SubtractiveClustering(radius, n_clusters=6)
    expected = model.fit(lattice).center_indices_
    model.fit(xp.asarray(lattice, device=xp.Device("device1")))
    np.testing.assert_array_equal(model.center_indices_, expected)


def test_few_features_need_no_pass_over_the_pairs(monkeypatch):
    monkeypatch.setattr(
        device, "compute_device_bounds", lambda *_: pytest.fail("all pairs were summed")
    )
    points = make_blobs(5000, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)[0]
    assert SubtractiveClustering(0.5).fit(xp.asarray(points)).n_clusters_ == 3


def test_fitted_model_is_device_independent(tmp_path):
    model = SubtractiveClustering().fit(xp.asarray(X, device=xp.Device("device1")))
    assert model.influence_radius_ == SubtractiveClustering().fit(X).influence_radius_
    coterie.save(model, tmp_path / "model")
    np.testing.assert_array_equal(coterie.load(tmp_path / "model").predict(X), model.labels_)
    assert get_current_device() is None


def test_bounds_hold_and_are_tight():
    rng = np.random.default_rng(0)
    for _ in range(20):
        points = make_random_points(rng, rng.integers(1, 900), rng.integers(1, 9)) * rng.uniform(
            0.1, 2
        )
        weights = 10.0 ** rng.uniform(-3, 3, len(points))
        bounds = device.compute_device_bounds(Device(xp, None), points.T, weights)
        ratios = bounds / compute_exact_sums(points, weights)
        assert 1 <= ratios.min() <= ratios.max() < 1.02


class HalfPrecisionArray(np.ndarray):
    """Rounds the factors of a product as a GPU's tensor cores may."""

    def __matmul__(self, other):
        first, second = (np.float32(np.float16(np.asarray(factor))) for factor in (self, other))
        return first @ second


class HalfPrecisionDevice(Device):
    def upload(self, values):
        return super().upload(values).view(HalfPrecisionArray)


def test_bounds_hold_where_products_are_in_reduced_precision():
    points, weights = X / 15, np.ones(len(X))
    bounds = device.compute_device_bounds(HalfPrecisionDevice(np, "cpu"), points.T, weights)
    assert (bounds >= compute_exact_sums(points, weights)).all()
