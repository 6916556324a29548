"""Experiments and partitioned data on a real cluster of processes."""

import logging

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import coterie
from coterie.registry.discovery import get_registry
from tests.experiments.doubles import Halves, read_logged_seeds
from tests.partitioned.cluster import start_loopback_client

PLUGIN = """
import attrs
from scipy.spatial.distance import cdist

import coterie
from coterie.stages.similarities import Distance

@attrs.frozen
class CityBlock(Distance):
    def distances(self, rows, others):
        return cdist(rows, others, "cityblock")

@coterie.hookimpl
def coterie_similarities():
    return {"city-block": CityBlock}
"""
PEAKS = {"name": "peaks", "similarity": "city-block", "n_clusters": 3}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    plugin = tmp_path_factory.mktemp("plugin") / "city.py"
    plugin.write_text(PLUGIN)
    get_registry.cache_clear()
    coterie.load_plugin(plugin)
    with start_loopback_client(silence_logs=logging.CRITICAL) as client:
        yield client
    get_registry.cache_clear()


def test_experiment_results_are_unchanged_when_a_dask_worker_is_killed(client, tmp_path):
    log = str(tmp_path / "log")
    algorithms = [Halves("kill_parent_once", log), PEAKS, "subtractive", Halves("raise_error")]
    remote = coterie.compare(algorithms, "iris", seeds=3, client=client).results
    assert sorted(read_logged_seeds(log)) == [0, 1, 2, 2]
    local = coterie.compare(algorithms, "iris", seeds=3, isolate=False).results
    assert remote["status"].tolist() == ["ok"] * 9 + ["error"] * 3
    costs = ["seconds", "peak_mb"]
    pd.testing.assert_frame_equal(remote.drop(columns=costs), local.drop(columns=costs))


def test_workers_label_partitions_with_a_plugin_stage(client):
    X = make_blobs(2000, random_state=0)[0]
    with client.as_current():
        model = coterie.make(PEAKS, sample_size=300).fit(da.from_array(X, 500))
    assert np.array_equal(client.compute(model.labels_).result(), model.predict(X))
