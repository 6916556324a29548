"""Every numeric algorithm on a device whose arrays refuse an implicit conversion to NumPy."""

import array_api_strict as xp
import numpy as np
import pytest
from sklearn.datasets import make_blobs

import coterie
from coterie.compute import map_items, using_threads
from coterie.compute.devices import find_device, get_current_device, using_device
from coterie.neighbors import euclidean

DEVICE = xp.Device("device1")
X = make_blobs(400, 10, centers=4, random_state=0)[0]
ALGORITHMS = [
    ("auto", {}),
    ("auto", {"detect_noise": True}),
    ("auto-numeric", {"sample_size": 200}),
    ("auto-graph", {}),
    ("uniforce", {}),
    ("uniforce-paper", {}),
    ("forest", {}),
    ("agglomeration", {"n_clusters": 4}),
    ("divisive", {}),
    ("genie", {"n_clusters": 4}),
    ("cure", {"n_clusters": 4}),
    ("g-means", {}),
    ("x-means", {}),
    ("dip-means", {}),
    ("peaks", {"n_clusters": 4}),
    ("subtractive", {}),
    ("subtractive", {"potential": "knn"}),
    ("subtractive", {"similarity": "geodesic", "n_clusters": 4}),
    ("fuzzy-c-means", {}),
]


@pytest.fixture
def search_devices(monkeypatch):
    """Return the list to which each neighbor search appends its device, or None for the host."""
    devices, search_on_device = [], euclidean.search_on_device

    def record_device_search(device, *arguments):
        devices.append(device.device)
        return search_on_device(device, *arguments)

    def record_host_search(*arguments, map_chunks=euclidean.map_chunks):
        devices.append(None)
        return map_chunks(*arguments)

    monkeypatch.setattr(euclidean, "search_on_device", record_device_search)
    monkeypatch.setattr(euclidean, "map_chunks", record_host_search)
    return devices


@pytest.mark.parametrize(("name", "params"), ALGORITHMS, ids=str)
def test_searches_run_on_the_device_and_preserve_labels(name, params, search_devices):
    expected = coterie.make(name, **params).fit(X)
    data = xp.asarray(X, device=DEVICE)
    search_devices.clear()
    model = coterie.make(name, **params).fit(data)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    methods = [name for name in ("predict", "predict_proba") if hasattr(model, name)]
    results = [getattr(model, method)(data) for method in methods]
    assert set(search_devices) == {DEVICE}
    for method, result in zip(methods, results, strict=True):
        np.testing.assert_allclose(result, getattr(expected, method)(X), atol=1e-9)
    assert get_current_device() is None


def test_a_model_of_host_data_predicts_on_the_device(search_devices):
    model = coterie.make("auto").fit(X)
    search_devices.clear()
    np.testing.assert_array_equal(model.predict(xp.asarray(X, device=DEVICE)), model.labels_)
    assert set(search_devices) == {DEVICE}


def test_a_device_without_float64_leaves_float64_searches_to_the_host(search_devices):
    data = xp.asarray(X, dtype=xp.float32, device=xp.Device("no_float64"))
    assert coterie.make("uniforce").fit(data).n_clusters_ == 4
    assert set(search_devices) == {None}


def test_worker_threads_inherit_the_device():
    device = find_device(xp.asarray(X, device=DEVICE))
    with using_threads(2), using_device(device):
        assert set(map_items(lambda _: get_current_device(), range(20_000))) == {device}
    assert set(map_items(lambda _: get_current_device(), range(20_000))) == {None}
