"""Fitted attributes are checked on load, and migrations update the objects of older formats."""

import numpy as np
import pytest
from attrs import frozen

import coterie
from coterie.errors import PluginError
from coterie.registry import records
from coterie.storage import archive

X = np.array([[0.0], [1.0], [9.0], [10.0]])

pytestmark = pytest.mark.usefixtures("fresh_registry")


class Threshold(coterie.Clusterer):
    threshold_: float

    def __init__(self, n_clusters=None, random_state=0, n_jobs=None):
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.n_jobs = n_jobs

    def find_clusters(self, context):
        self.threshold_ = float(context.rows.mean())
        return self.label_rows(context.rows)

    def label_rows(self, rows):
        return (rows[:, 0] > self.threshold_).astype(np.int64)


class DerivedThreshold(Threshold):
    pass


@pytest.fixture(autouse=True)
def isolated_migrations():
    original = list(records.MIGRATIONS)
    yield
    records.MIGRATIONS[:] = original


@pytest.fixture
def model():
    coterie.register("algorithm", "threshold", DerivedThreshold)
    return DerivedThreshold().fit(X)


@pytest.fixture
def path_with_old_attribute(model, tmp_path):
    model.cutoff_ = vars(model).pop("threshold_")
    coterie.save(model, tmp_path / "model")
    return tmp_path / "model"


def rename_cutoff(saved):
    saved.state["threshold_"] = saved.state.pop("cutoff_")


def test_missing_fitted_attribute_is_named_on_load(path_with_old_attribute):
    with pytest.raises(PluginError, match="'threshold' lacks threshold_"):
        coterie.load(path_with_old_attribute)


def test_migration_of_a_base_class_applies_to_subclasses(path_with_old_attribute):
    coterie.migration(Threshold, from_format=archive.FORMAT_VERSION)(rename_cutoff)
    assert coterie.load(path_with_old_attribute).predict(X).tolist() == [0, 0, 1, 1]


def test_migration_from_an_older_format_skips_newer_files(model, tmp_path):
    coterie.migration(Threshold, from_format=archive.FORMAT_VERSION - 1)(rename_cutoff)
    coterie.save(model, tmp_path / "model")
    assert coterie.load(tmp_path / "model").threshold_ == 5


def test_retired_name_is_migrated_to_another_class(model, tmp_path):
    @coterie.stored("retired-interval")
    @frozen
    class Interval:
        low: int
        length: int

    model.interval_ = Interval(2, 3)
    coterie.save(model, tmp_path / "model")
    del records.RECORDS["retired-interval"]

    @coterie.migration("retired-interval", from_format=archive.FORMAT_VERSION)
    def convert_to_dict(saved):
        saved.factory, saved.params = dict, {"high": saved.params["low"] + saved.params["length"]}

    assert coterie.load(tmp_path / "model").interval_ == {"high": 5}
