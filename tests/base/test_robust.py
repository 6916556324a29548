"""Extreme values, rare clusters and many clusters, with default parameters."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.base.isolation import find_isolated_groups
from coterie.preprocessing import find_extreme_rows
from coterie.tables import TableClusterer

BLOBS, BLOB_LABELS = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
FAR_ROWS = np.random.default_rng(0).normal(1e6, 1, (40, 2))
EXTREME_ROWS = {
    "sentinel cell": [[-9999, 1]],
    "5 far rows": FAR_ROWS[:5],
    "40 far rows": FAR_ROWS,
    "lowest float": [[-1.797e308, -1.797e308]],
}
NULL_SAMPLERS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "lognormal": lambda rng, shape: rng.lognormal(0, 1.5, shape),
    "counts": lambda rng, shape: rng.geometric(0.05, shape).astype(float),
    "stripes": lambda rng, shape: np.c_[rng.integers(0, 20, shape[0]), rng.normal(0, 0.1, shape)],
}

with_numeric_algorithms = pytest.mark.parametrize("name", ["auto", "uniforce", "subtractive"])


@with_numeric_algorithms
@pytest.mark.parametrize("extremes", EXTREME_ROWS.values(), ids=EXTREME_ROWS)
def test_extreme_rows_change_nothing_for_the_others(name, extremes):
    model = coterie.make(name).fit(np.vstack([extremes, BLOBS]))
    assert adjusted_rand_score(BLOB_LABELS, model.labels_[len(extremes) :]) == 1
    assert model.n_clusters_ == 3 + (len(extremes) == 40)
    assert any("with extreme values" in note for note in model.notes_)


@with_numeric_algorithms
def test_extreme_rows_take_none_of_the_requested_clusters(name):
    labels = coterie.make(name, n_clusters=3).fit_predict(np.vstack([BLOBS, FAR_ROWS]))
    assert adjusted_rand_score(BLOB_LABELS, labels[: len(BLOBS)]) == 1


@with_numeric_algorithms
@pytest.mark.parametrize(
    "X",
    [BLOBS * 1e200, BLOBS * 1e-200, BLOBS * 1e307, np.vstack([BLOBS, [[-1.797e308, 0]]])],
    ids=["1e200", "1e-200", "1e307", "lowest float"],
)
def test_any_finite_magnitude_is_clustered_through_the_preparation(name, X, tmp_path):
    table = pd.DataFrame(X, columns=["x", "y"])
    model = TableClusterer(name).fit(table)
    assert adjusted_rand_score(BLOB_LABELS, model.labels_[: len(BLOBS)]) == 1
    coterie.save(model, tmp_path / "model")
    np.testing.assert_array_equal(coterie.load(tmp_path / "model").predict(table), model.labels_)


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).lognormal(0, 1.5, 1000),
        np.append(np.zeros(990), np.ones(10)),
        np.append(np.linspace(0, 1, 960), np.linspace(50, 51, 40)),
    ],
    ids=["long tail", "rare flag", "small cluster"],
)
def test_ordinary_structure_is_not_extreme(values):
    assert not find_extreme_rows(values[:, None]).any()


@with_numeric_algorithms
def test_a_group_that_the_sample_misses_is_a_cluster(name, tmp_path):
    centers = [[0, 0], [14, 0], [0, 14], [30, 30]]
    X, expected = make_blobs([20_000] * 3 + [20], centers=centers, random_state=0)
    model = coterie.make(name, sample_size=600).fit(X)
    assert model.n_clusters_ == 4
    assert adjusted_rand_score(expected, model.labels_) == 1
    coterie.save(model, tmp_path / "model")
    np.testing.assert_array_equal(coterie.load(tmp_path / "model").predict(X), model.labels_)


@with_numeric_algorithms
def test_a_group_that_the_sample_misses_is_one_of_the_requested_clusters(name):
    centers = [[0, 0], [14, 0], [0, 14], [30, 30]]
    X, expected = make_blobs([20_000] * 3 + [40], centers=centers, random_state=0)
    labels = coterie.make(name, n_clusters=4, sample_size=600).fit_predict(X)
    assert adjusted_rand_score(expected, labels) == 1


def test_a_group_that_the_sample_misses_is_found_in_many_dimensions():
    X, expected = make_blobs([4000] * 3 + [20], 60, random_state=0)
    assert (
        adjusted_rand_score(expected, coterie.make("uniforce", sample_size=300).fit_predict(X)) == 1
    )


@with_numeric_algorithms
def test_more_clusters_than_the_sample_resolves(name):
    X, expected = make_blobs(10_500, 8, centers=300, center_box=(-50, 50), random_state=0)
    training, new = X[:9000], X[9000:]
    model = coterie.make(name, sample_size=400).fit(training)
    labels = np.append(model.labels_, model.predict(new))
    assert adjusted_rand_score(expected, labels) > 0.99
    repeated = coterie.make(coterie.recipe(model)).fit(training)
    np.testing.assert_array_equal(repeated.labels_, model.labels_)


def test_touching_groups_in_one_component_are_split():
    X, expected = make_blobs([1500, 500, 500], centers=[[0, 0], [90, 0], [95.5, 0]], random_state=0)
    groups = find_isolated_groups(X, np.zeros(len(X), int), np.random.default_rng(0))
    assert adjusted_rand_score(expected, groups.assign(X)) > 0.99


@pytest.mark.parametrize("sampler", NULL_SAMPLERS.values(), ids=NULL_SAMPLERS)
@pytest.mark.parametrize("shape", [(100, 1), (3000, 1), (12_000, 2), (500, 8)])
def test_unimodal_data_has_no_isolated_group(sampler, shape):
    rng = np.random.default_rng(0)
    assert find_isolated_groups(sampler(rng, shape), np.zeros(shape[0], int), rng) is None


@pytest.mark.parametrize("name", ["auto-numeric", "uniforce", "subtractive"])
def test_a_sparse_matrix_has_the_labels_of_the_dense_array(name):
    expected = coterie.make(name).fit_predict(BLOBS)
    np.testing.assert_array_equal(coterie.make(name).fit_predict(csr_array(BLOBS)), expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_tails_in_a_subset_are_no_groups(seed):
    X, labels = make_blobs(300_000, centers=3, center_box=(-60, 60), random_state=seed)
    assert find_isolated_groups(X, labels, np.random.default_rng(seed)) is None
