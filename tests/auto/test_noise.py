"""The rows that auto labels -1: far rows, empty rows and, on request, background noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, f1_score

import coterie
from coterie_auto.limits import ClusterLimits

METHODS = ["auto-numeric", "auto-graph", "latent-class"]


def make_customers(seed, n_rows=600):
    rng = np.random.default_rng(seed)
    segments = np.arange(n_rows) % 3
    spend = rng.lognormal(np.log([30, 120, 600])[segments], 0.25)
    return pd.DataFrame({"spend": spend, "age": rng.normal(np.array([25, 60, 42])[segments], 3)})


@pytest.mark.parametrize("method", METHODS)
def test_far_and_empty_rows_get_no_cluster(method):
    model = coterie.make("auto", method=method, n_clusters=3).fit(make_customers(0))
    rows = pd.DataFrame({"spend": [1e9, 30, np.nan, np.nan], "age": [40, -1e9, np.nan, 25]})
    assert (model.predict(rows) < 0).tolist() == [True, True, True, False]
    assert (model.predict_levels(rows)[:, :3] == -1).all()
    np.testing.assert_allclose(model.predict_proba(rows)[:3], 1 / 3)
    fresh = make_customers(1, 5000)
    assert model.predict(fresh).min() >= 0
    assert model.score_samples(rows)[:3].max() < model.score_samples(fresh).min()
    assert np.mean(model.predict(fresh.assign(spend=100 * fresh["spend"])) < 0) > 0.7


def test_row_in_a_wide_gap_gets_no_cluster():
    X, _ = make_blobs(400, centers=[[0, 0], [100, 100]], random_state=0)
    assert coterie.make("auto").fit(X).predict([[50, 50]]).tolist() == [-1]


@pytest.mark.parametrize("distribution", ["lognormal", "exponential", "standard_normal"])
def test_ordinary_tails_keep_their_cluster(distribution):
    X = getattr(np.random.default_rng(0), distribution)(size=(11_000, 3))
    model = coterie.make("auto").fit(X[:1000])
    assert model.labels_.min() >= 0
    assert np.mean(model.predict(X) < 0) < 0.001


def test_far_training_row_gets_no_cluster():
    X = np.vstack([make_blobs(300, random_state=1)[0], [[1e9, 0], [np.nan, np.nan]]])
    model = coterie.make("auto").fit(X)
    assert np.flatnonzero(model.labels_ < 0).tolist() == [300, 301]
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("method", ["auto", "auto-graph"])
def test_background_noise_is_marked(method, tmp_path):
    moons, y = make_moons(1000, noise=0.05, random_state=0)
    X = np.vstack([moons, np.random.default_rng(0).uniform([-2, -1.5], [3, 2], (200, 2))])
    model = coterie.make("auto", method=method, detect_noise=True).fit(X)
    assert f1_score(np.arange(len(X)) >= len(moons), model.labels_ < 0) > 0.85
    assert method != "auto" or adjusted_rand_score(y, model.labels_[: len(y)]) > 0.97
    coterie.save(model, tmp_path / "model.coterie")
    loaded = coterie.load(tmp_path / "model.coterie")
    np.testing.assert_array_equal(loaded.predict(X), model.labels_)
    np.testing.assert_array_equal(loaded.predict_levels(X), model.labels_by_level_)


@pytest.mark.parametrize(
    "X",
    [
        make_blobs(1500, centers=4, random_state=2)[0],
        make_blobs(600, 10, random_state=2)[0],
        np.random.default_rng(0).random((1000, 2)),
    ],
    ids=["blobs", "wide blobs", "uniform"],
)
def test_clean_data_has_almost_no_noise(X):
    assert np.mean(coterie.make("auto", detect_noise=True).fit_predict(X) < 0) < 0.01


def test_categories_have_no_background_noise():
    model = coterie.make("auto", detect_noise=True).fit([["a", "x"]] * 30 + [["b", "y"]] * 20)
    assert model.labels_.min() == 0
    assert any("detect_noise needs" in note for note in model.notes_)


def test_rare_values_of_mostly_zero_columns_keep_their_cluster():
    rng = np.random.default_rng(0)
    pixels = np.where(rng.random((3000, 300)) < 0.004, rng.choice([1, 255], (3000, 300)), 0)
    table, labels = pd.DataFrame(pixels), np.zeros(3000, np.int64)
    limits = ClusterLimits.from_data(table, labels, list(range(300)), requires_number=True)
    assert limits.mask_labels(table, labels).min() == 0
