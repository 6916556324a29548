import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie
from coterie_uniforce import UniForCE
from tests.auto.numeric.datasets import UNIMODAL_SAMPLERS
from tests.sklearn_checks import CLASSIFIER_CHECKS

ROWS, TRUE_LABELS = make_blobs(600, 3, centers=4, random_state=0)


@parametrize_with_checks([UniForCE()], expected_failed_checks=lambda _: CLASSIFIER_CHECKS)
def test_sklearn_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "data",
    [
        make_moons(1000, noise=0.06, random_state=0),
        make_circles(1000, noise=0.04, factor=0.5, random_state=0),
        make_blobs([900, 60, 40], centers=[[0, 0], [9, 0], [0, 9]], random_state=0),
        make_blobs(100, 500, centers=3, random_state=0),
    ],
    ids=["moons", "circles", "unequal sizes", "500 features"],
)
def test_finds_clusters_and_their_number(data):
    X, true_labels = data
    model = UniForCE().fit(X)
    assert model.n_clusters_ == true_labels.max() + 1
    assert adjusted_rand_score(true_labels, model.labels_) > 0.98


def test_six_rows_form_two_clusters():
    rows = [[0, 0], [0, 1], [1, 0], [10, 10], [10, 11], [11, 10]]
    assert UniForCE().fit_predict(rows).tolist() == [0, 0, 0, 1, 1, 1]


def test_unimodal_sample_is_one_cluster():
    rng = np.random.default_rng(0)
    shapes = [(n, d) for n in (50, 300, 1500) for d in (1, 2, 3, 8, 20)]
    counts = [
        UniForCE().fit(sample(rng, shape)).n_clusters_
        for sample in UNIMODAL_SAMPLERS.values()
        for shape in shapes
    ]
    assert np.mean(np.array(counts) == 1) >= 0.95


@pytest.mark.parametrize("n_features", [2, 3])
def test_large_unimodal_rating_sample_is_one_cluster(n_features):
    X = UNIMODAL_SAMPLERS["1-to-5 ratings"](np.random.default_rng(0), (10_000, n_features))
    assert UniForCE().fit(X).n_clusters_ == 1


def test_jitter_prevents_splits_of_rounded_values():
    X = UNIMODAL_SAMPLERS["rounded Gaussian"](np.random.default_rng(0), (2000, 2))
    model = UniForCE().fit(X)
    assert model.n_clusters_ == 1 < UniForCE(jitter=False).fit(X).n_clusters_
    assert "rounded" in " ".join(model.notes_)
    assert "Found no clusters" in model.notes_[-1]


@pytest.mark.parametrize("X", [np.ones((130, 3)), [[1.0, 2.0]], [[1.0], [2.0]]])
def test_equal_rows_and_one_or_two_rows_are_one_cluster(X):
    model = UniForCE().fit(X)
    assert model.n_clusters_ == 1
    assert np.isfinite(model.forest_.scores).all()


@pytest.mark.parametrize(
    "transform",
    [
        lambda X: X + 1e9,
        lambda X: X * 1e-12,
        lambda X: X.astype(np.float32),
        np.asfortranarray,
        lambda X: np.column_stack([X, np.full(len(X), 7)]),
    ],
    ids=["shifted", "scaled", "float32", "Fortran order", "constant column"],
)
def test_labels_are_invariant_to_units_and_layout(transform):
    assert (UniForCE().fit_predict(transform(ROWS)) == UniForCE().fit_predict(ROWS)).all()


@pytest.mark.parametrize("n_copies", [3, 40])
def test_duplicate_rows_do_not_change_labels(n_copies):
    expected = UniForCE(jitter=False).fit_predict(ROWS[:240])
    model = UniForCE().fit(np.tile(ROWS[:240], (n_copies, 1)))
    assert (model.labels_ == np.tile(expected, n_copies)).all()
    assert model.n_clusters_ > 1


def test_missing_value_error_names_the_column():
    table = pd.DataFrame(ROWS, columns=["a", "height", "c"])
    table.loc[5, "height"] = np.nan
    with pytest.raises(ValueError, match="height"):
        UniForCE().fit(table)


def test_large_data_is_subsampled_with_a_note():
    X, true_labels = make_blobs(40_000, 4, centers=10, cluster_std=0.5, random_state=0)
    model = UniForCE().fit(X)
    assert model.n_clusters_ == 10
    assert adjusted_rand_score(true_labels, model.labels_) > 0.999
    assert "10,000 of the 40,000" in model.notes_[0]
    assert (UniForCE(n_jobs=1).fit_predict(X) == model.labels_).all()


def test_recipe_has_resolved_values_and_reproduces_the_fit():
    model = UniForCE().fit(ROWS)
    recipe = coterie.recipe(model)
    assert recipe["n_subclusters"] == 73
    assert "auto" not in recipe.values()
    assert (coterie.make(recipe).fit(ROWS).forest_.scores == model.forest_.scores).all()


@pytest.mark.parametrize(
    ("name", "min_ami"), [("optdigits", 0.87), ("emnist_digits_embedding", 0.85)]
)
def test_ami_on_digits(shared_data, name, min_ami):
    table = pd.read_csv(shared_data / "real" / f"{name}.csv")
    true_labels = table.pop("class")
    assert adjusted_mutual_info_score(true_labels, UniForCE().fit_predict(table)) >= min_ami


def test_sparse_binary_features_are_not_jittered():
    rng = np.random.default_rng(0)
    true_labels = np.repeat(np.arange(3), 160)
    flags = rng.random((480, 36)) < np.where(np.arange(36) // 12 == true_labels[:, None], 0.5, 0.01)
    assert adjusted_rand_score(true_labels, UniForCE().fit_predict(flags)) > 0.9
    assert UniForCE().fit(rng.random((480, 36)) < 0.15).n_clusters_ == 1
