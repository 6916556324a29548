"""The defaults of `auto` and `uniforce` on long tails, redundant columns and mixed units."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.tables import Preparation, TableClusterer
from tests.auto.numeric.datasets import blank_cells, make_gaussians

CENTERS = [(100, 100), (200, 100), (100, 200)]

for_each_algorithm = pytest.mark.parametrize("name", ["auto", "uniforce"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def cluster(name, rows, **params):
    return coterie.make(name, **params).fit_predict(rows)


@for_each_algorithm
def test_long_tails_make_no_clusters(name, rng):
    assert not cluster(name, rng.lognormal(0, 1.5, (1000, 4))).any()


@for_each_algorithm
def test_clusters_of_amounts_are_found_on_a_logarithmic_scale(name, rng):
    rows, true_labels = make_gaussians(rng, 200, [(3, 3), (6, 3), (6, 6), (9, 7)], 0.35)
    assert adjusted_rand_score(true_labels, cluster(name, np.exp(rows))) > 0.97


@for_each_algorithm
@pytest.mark.parametrize("unit", [1e-4, 0.2, 5, 9, 11, 1e4])
def test_the_unit_of_a_noise_column_hides_no_clusters(name, unit, rng):
    rows, true_labels = make_gaussians(rng, 100, [(0, 0, 0), (9, 0, 9), (0, 9, 9)])
    rows = np.column_stack([rows, rng.normal(0, 3 * unit, 300)])
    assert adjusted_rand_score(true_labels, cluster(name, rows)) > 0.97


@for_each_algorithm
def test_constant_and_copied_columns_change_nothing(name, rng):
    for minutes in rng.normal(180, 50, (600, 3)), make_gaussians(rng, 200, CENTERS, 9)[0]:
        rows = np.column_stack([(0.17 * minutes).round(2), np.full(600, 7), minutes])
        assert adjusted_rand_score(cluster(name, minutes), cluster(name, rows)) == 1


@for_each_algorithm
def test_column_order_changes_nothing(name, rng):
    rows, _ = make_gaussians(rng, 120, rng.normal(0, 3, (5, 4)))
    rows = blank_cells(rng, rows.round() * [1, 1, 30, 1], 0.02)
    first, second = (TableClusterer(name).fit(x).labels_ for x in (rows, rows[:, ::-1]))
    assert first.any()
    assert adjusted_rand_score(first, second) == 1


@pytest.mark.parametrize("name", ["auto", "uniforce", "forest"])
@pytest.mark.parametrize("points", [[[0, 0], [5, 5], [9, 0]], [[1, 2, 3], [4, 4, 4]]])
def test_a_few_repeated_points_are_clusters(name, points):
    true_labels = np.arange(40 * len(points)) % len(points)
    assert (
        adjusted_rand_score(true_labels, cluster(name, np.array(points, float)[true_labels])) == 1
    )


def test_the_seed_changes_nothing_in_continuous_rows(rng):
    rows, _ = make_gaussians(rng, 300, 3.5 * np.argwhere(np.ones((2, 3))))
    first, second = (cluster("auto", rows, random_state=seed) for seed in (0, 1))
    assert first.any()
    assert np.array_equal(first, second)


@for_each_algorithm
@pytest.mark.parametrize("n_features", [2, 8])
@pytest.mark.parametrize("degrees_of_freedom", [3, 100])
def test_requested_clusters_are_usable_without_valleys(name, n_features, degrees_of_freedom, rng):
    labels = cluster(name, rng.standard_t(degrees_of_freedom, (800, n_features)), n_clusters=4)
    fractions = np.sort(np.bincount(labels)) / len(labels)
    assert len(fractions) == 4
    assert fractions[-1] < 0.7
    assert fractions[1] > 0.05


def test_an_extreme_value_stays_finite_in_the_preparation(rng):
    rows = rng.normal(size=(300, 2)) * [1e-3, 1]
    rows[0] = -1.797e308
    assert np.isfinite(Preparation().fit_transform(rows)).all(axis=None)


@pytest.mark.parametrize("scale", ["auto", "log"])
def test_wholesale_spending_reveals_the_channel(shared_data, scale):
    table = pd.read_csv(shared_data / "customers" / "wholesale.csv")
    model = TableClusterer(preparation=Preparation(scale=scale)).fit(table.loc[:, "Fresh":])
    assert adjusted_rand_score(table["Channel"], model.labels_) >= 0.45


@pytest.mark.parametrize(("name", "age_unit"), [("auto", 1), ("kmeans", 0.5), ("kmeans", 12)])
def test_survey_segments_follow_the_answers_rather_than_age(shared_data, name, age_unit):
    table = pd.read_csv(shared_data / "customers" / "bfi.csv")
    table["age"] *= age_unit
    labels = TableClusterer({"name": name, "n_clusters": 4}).fit(table).labels_
    explained = table.groupby(labels).transform("mean").var() / table.var()
    assert explained[["age", "gender"]].max() < 0.1
    assert (explained.loc[:"O5"] > 0.15).sum() >= 8
    assert np.bincount(labels).max() < 0.5 * len(labels)
