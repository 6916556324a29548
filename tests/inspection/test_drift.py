from copy import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import coterie
from coterie.data.summary import DataSummary
from coterie.errors import DataError
from coterie.tables import TableClusterer
from tests.inspection.models import CASES, fit_case, make_baskets, make_sequences


def draw_table(n_rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "centered": rng.normal(size=n_rows),
            "spend": rng.lognormal(3, 1, n_rows).round(2),
            "visits": rng.poisson(3, n_rows).astype(float),
            "flag": (rng.random(n_rows) < 0.4).astype(float),
            "latitude": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(40.7, 0.01, n_rows)),
            "plan": rng.choice(["Basic", "Pro", "Team"], n_rows),
            "city": [f"city {number}" for number in rng.zipf(1.6, n_rows) % 60],
        }
    )


class Summarized(BaseEstimator):
    """A model that has a summary and no clusters, so that many fits are fast."""

    def fit(self, X):
        self.summary_ = DataSummary.from_data(X)
        return self


@pytest.fixture(scope="module")
def model():
    return TableClusterer({"name": "kmeans", "n_clusters": 3}).fit(draw_table(500, 0))


@pytest.mark.parametrize(("n_training", "n_new"), [(40, 1000), (300, 300), (3000, 20)])
def test_fresh_samples_rarely_have_drift(n_training, n_new):
    results = [
        coterie.detect_drift(
            Summarized().fit(draw_table(n_training, seed)), draw_table(n_new, seed + 99)
        )
        for seed in range(41)
    ]
    assert np.mean([drift.has_drift for drift in results]) < 0.05


def test_many_columns_do_not_increase_false_alarms():
    samples = np.random.default_rng(0).normal(size=(21, 2, 50, 300))
    assert sum(bool(coterie.detect_drift(Summarized().fit(old), new)) for old, new in samples) <= 1


@pytest.mark.parametrize("column", ["centered", "spend", "visits", "flag", "latitude"])
@pytest.mark.parametrize("n_rows", [30, 3000])
def test_a_column_multiplied_by_10_is_named(model, column, n_rows):
    table = draw_table(n_rows, 1)
    drift = coterie.detect_drift(model, table.assign(**{column: 10 * table[column]}))
    assert drift
    assert list(drift.columns) == [column]


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("plan", "Max", "50% of the rows have a new or rare value ('Max'), against 0%"),
        ("plan", "Pro", "of the rows have 'Pro'"),
        ("spend", np.nan, "50% of the rows have no value, against 0%"),
        ("visits", 3.0, "has changed"),
    ],
)
def test_the_change_is_described(model, column, value, expected):
    table = draw_table(400, 1)
    table.loc[:199, column] = value
    assert expected in coterie.detect_drift(model, table).columns[column]


def test_a_saved_model_compares_columns_and_shares(model, tmp_path):
    coterie.save(model, tmp_path / "model.coterie")
    table = draw_table(400, 1).eval("spend = 100 * spend")
    drift = coterie.detect_drift(coterie.load(tmp_path / "model.coterie"), table)
    assert "changed scale" in drift.columns["spend"]
    for name, labels in ("training", model.labels_), ("new", model.predict(table)):
        assert np.allclose(drift.shares[name], np.bincount(labels, minlength=3) / len(labels))
    assert drift.shares["changed"].any()


def test_a_model_without_a_summary_compares_only_shares(model):
    legacy_model = copy(model)
    del legacy_model.summary_
    drift = coterie.detect_drift(legacy_model, draw_table(400, 1).eval("spend = 100 * spend"))
    assert drift.has_drift
    assert not drift.columns
    assert "only the clusters' shares" in drift.notes[0]


@pytest.mark.parametrize("case", CASES)
def test_the_training_data_has_no_drift(case):
    assert not coterie.detect_drift(*fit_case(case))


@pytest.mark.parametrize("case", ["rock", "table of baskets"])
def test_new_items_are_named(case):
    drift = coterie.detect_drift(fit_case(case)[0], [basket | {"gin"} for basket in make_baskets()])
    assert "'gin'" in drift.columns["items"]


def test_the_summary_has_no_exact_measurement_rare_category_or_sequence():
    table = draw_table(200, 0).assign(contact=[f"user{n}@example.com" for n in range(200)])
    summary = DataSummary.from_data(table)
    assert not np.isin(summary.numbers.quantiles, table["centered"]).any()
    assert "@" not in repr(summary.categories)
    genes = pd.DataFrame({"gene": make_sequences() * 3})
    model = TableClusterer({"name": "rock", "n_clusters": 2}, roles={"gene": "sequence"})
    assert not model.fit(genes).summary_.categories


def test_empty_data_is_rejected():
    with pytest.raises(DataError, match="no rows"):
        coterie.detect_drift(fit_case("k-means")[0], np.empty((0, 3)))
