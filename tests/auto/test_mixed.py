"""Tables with both numbers and categories."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import coterie
from tests.auto.tables import make_class_table

N_ROWS = 600


def cluster_table(table, **params):
    return coterie.make("auto", **params).fit_predict(table)


def make_blob_table():
    corners = [[0, 0], [0, 10], [10, 0], [10, 10]]
    points, labels = make_blobs(N_ROWS, centers=corners, random_state=0)
    return pd.DataFrame(points, columns=["x", "y"]), labels


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_an_unrelated_city_and_its_country_do_not_split_blobs(n_clusters):
    table, labels = make_blob_table()
    city = pd.Series(np.random.default_rng(0).integers(8, size=N_ROWS))
    table = table.assign(city=city.map("city {}".format), country=(city // 2).map("#{}".format))
    assert adjusted_rand_score(labels, cluster_table(table, n_clusters=n_clusters)) == 1


@pytest.mark.parametrize(("n_categories", "n_clusters"), [(1, None), (1, 2), (4, None)])
def test_categories_that_partly_agree_do_not_cut_moons(n_categories, n_clusters):
    points, labels = make_moons(N_ROWS, noise=0.05, random_state=0)
    agrees = np.random.default_rng(0).random((N_ROWS, n_categories)) < 0.7
    categories = pd.DataFrame(np.where(agrees == labels[:, None], "a", "b")).add_prefix("q")
    table = categories.assign(x=points[:, 0], y=points[:, 1])
    assert adjusted_rand_score(labels, cluster_table(table, n_clusters=n_clusters)) == 1


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_categorical_classes_are_found_beside_noise_numbers(noise, correlation):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=N_ROWS)
    covariance = correlation + (1 - correlation) * np.eye(6)
    numbers = pd.DataFrame(rng.multivariate_normal(np.zeros(6), covariance, N_ROWS))
    table = make_class_table(rng, labels, 6, 20, noise).join(numbers.add_prefix("x"))
    assert adjusted_rand_score(labels, cluster_table(table)) > 0.99


def test_independent_classes_of_numbers_and_of_categories_are_crossed():
    table, blobs = make_blob_table()
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=N_ROWS)
    table = table.join(make_class_table(rng, classes, 8))
    assert adjusted_rand_score(2 * blobs + classes, cluster_table(table)) > 0.99


def test_redundant_columns_and_column_order_change_nothing():
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=N_ROWS)
    table = make_class_table(rng, labels, 6, 6, noise=0.4).assign(x=rng.normal(labels))
    extended = table.assign(
        constant="yes",
        copy="#" + table["q0"],
        group=np.where(table["q1"] < "v3", "low", "high"),
        rescaled=60 * table["x"],
        band=np.where(table["x"] < 1, "low", "high"),
    )
    expected = cluster_table(table)
    assert expected.max() > 0
    assert adjusted_rand_score(expected, cluster_table(extended)) == 1
    assert adjusted_rand_score(expected, cluster_table(table.iloc[:, ::-1])) == 1


def test_a_constant_text_column_changes_neither_the_method_nor_the_clusters():
    rng = np.random.default_rng(0)
    frequency = rng.poisson(rng.gamma(0.6, 4, N_ROWS))
    table = pd.DataFrame({"frequency": frequency, "spend": frequency * rng.lognormal(size=N_ROWS)})
    plain, extended = (coterie.make("auto").fit(each) for each in (table, table.assign(shop="a")))
    assert plain.method_ == extended.method_
    assert np.array_equal(plain.labels_, extended.labels_)


def test_missing_cells_and_long_tails_make_no_classes():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(0, 1.5, (N_ROWS, 3))).add_prefix("x")
    table = table.join(pd.DataFrame(rng.choice(list("abc"), (N_ROWS, 3))).add_prefix("q"))
    assert cluster_table(table.mask(rng.random(table.shape) < 0.25)).max() == 0


def test_an_independent_category_does_not_split_correlated_numbers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(rng.normal(0, 3, (N_ROWS, 1)), size=(N_ROWS, 4)))
    assert cluster_table(table.add_prefix("x").assign(q=rng.choice(["a", "b"], N_ROWS))).max() == 0


@pytest.mark.filterwarnings("error")
def test_fewer_categories_than_requested_clusters_cause_no_warning():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(N_ROWS, 2))).add_prefix("x")
    assert cluster_table(table.assign(q=rng.choice(["a", "b"], N_ROWS)), n_clusters=4).max() == 3


def test_categorical_classes_are_found_beside_wide_noise(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(150) % 3
    numbers = pd.DataFrame(rng.normal(size=(150, 200))).add_prefix("x")
    table = make_class_table(rng, labels, 8, 20).join(numbers)
    model = coterie.make("auto").fit(table)
    assert adjusted_rand_score(labels, model.labels_) == 1
    coterie.save(model, tmp_path / "model.coterie")
    assert np.array_equal(coterie.load(tmp_path / "model.coterie").predict(table), model.labels_)
    assert coterie.explain(model, table)
