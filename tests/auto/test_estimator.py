import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from coterie.data import DataKind
from coterie.errors import ClusteringWarning, DataError
from coterie.testing.samples import TRUE_LABELS, make_sample_data
from coterie_auto import AutoClustering, LatentClasses
from tests.rock.planted import make_planted_baskets
from tests.sklearn_checks import CLASSIFIER_CHECKS

POINTS, FLAGS = make_sample_data(DataKind.NUMERIC), make_sample_data(DataKind.SETS)
RNG = np.random.default_rng(0)
ANSWERS = pd.DataFrame(np.where(FLAGS, "yes", "no")).add_prefix("q")
NUMBERS = pd.DataFrame(POINTS).add_prefix("x")
FORMS = {
    "numbers": (POINTS, "auto-numeric"),
    "dates": (NUMBERS.apply(pd.to_datetime, unit="D"), "auto-numeric"),
    "numbers and an independent category": (
        NUMBERS.assign(day=RNG.choice(list("abc"), 180)),
        "auto-numeric",
    ),
    "flags": (FLAGS, "latent-class"),
    "sparse": (csr_array(FLAGS), "latent-class"),
    "baskets": ([set(np.flatnonzero(row).tolist()) for row in FLAGS], "latent-class"),
    "categories": (ANSWERS.mask(RNG.random(ANSWERS.shape) < 0.1), "latent-class"),
    "nested lists": (ANSWERS.to_numpy().tolist(), "latent-class"),
    "mixed": (ANSWERS.iloc[:, :5].join(NUMBERS.mask(np.eye(180, 3, dtype=bool))), "latent-class"),
    "an empty column": (ANSWERS.assign(blank=None), "latent-class"),
}


@pytest.mark.parametrize(("data", "method"), FORMS.values(), ids=FORMS)
def test_each_form_of_data_selects_its_method_and_finds_the_clusters(data, method):
    model = AutoClustering().fit(data)
    assert (model.method_, model.n_clusters_) == (method, 3)
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) > 0.95
    assert np.array_equal(model.predict(data), model.labels_)


def test_imputation_creates_no_clusters():
    points = POINTS.copy()
    points[::3, 1] = np.nan
    model = AutoClustering().fit(points)
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) == 1
    assert "Imputed missing cells (60)" in model.notes_[0]


@pytest.mark.parametrize("seed", range(5))
def test_independent_columns_are_one_cluster_with_a_note(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice(list("abcd"), (400, 6), p=[0.5, 0.3, 0.1, 0.1]))
    for data in (table, table.assign(spend=rng.uniform(size=400)).rename(columns=str)):
        model = AutoClustering().fit(data)
        assert model.n_clusters_ == 1
        assert any("no clusters" in note for note in model.notes_)


def test_many_planted_classes_of_unequal_size_are_counted():
    rng = np.random.default_rng(1)
    true_labels = rng.choice(9, 1500, p=np.arange(2, 11) / 54)
    modes = rng.integers(5, size=(9, 16))[true_labels]
    cells = np.where(rng.random(modes.shape) < 0.8, modes, rng.integers(5, size=modes.shape))
    model = LatentClasses().fit(cells.astype(str))
    assert model.n_clusters_ == 9
    assert adjusted_rand_score(true_labels, model.labels_) > 0.98


def make_planted_table(rng, true_labels, n_columns):
    modes = rng.permuted(np.tile(np.arange(true_labels.max() + 1), (n_columns, 1)), axis=1).T[
        true_labels
    ]
    cells = np.where(rng.random(modes.shape) < 0.85, modes, rng.permutation(modes))
    return pd.DataFrame(cells).astype(str).add_prefix("q")


def test_the_finest_separable_classes_are_selected():
    rng = np.random.default_rng(0)
    true_labels = rng.choice(4, 1000, p=[0.45, 0.3, 0.17, 0.08])
    table = make_planted_table(rng, true_labels, 4).assign(
        size=rng.normal(np.take([0, 4, 8, 40], true_labels))
    )
    model = AutoClustering().fit(table)
    assert model.n_clusters_ == 4
    assert adjusted_rand_score(true_labels, model.labels_) > 0.97


@pytest.mark.parametrize("zero_fraction", [0, 0.5])
def test_independent_skewed_columns_do_not_determine_the_classes(zero_fraction):
    rng = np.random.default_rng(0)
    true_labels = rng.integers(4, size=1000)
    amounts = rng.lognormal(3, 1.3, (1000, 3)) * (rng.random((1000, 3)) >= zero_fraction)
    categories = make_planted_table(rng, true_labels, 5)
    model = AutoClustering().fit(categories.join(pd.DataFrame(amounts).add_prefix("spend")))
    expected_ari = adjusted_rand_score(true_labels, LatentClasses().fit_predict(categories))
    assert model.n_clusters_ == 4
    assert adjusted_rand_score(true_labels, model.labels_) > expected_ari - 0.02 > 0.9


@pytest.mark.parametrize("n_clusters", [None, 10])
def test_small_basket_clusters_are_found_among_large_ones(n_clusters):
    baskets, true_labels = make_planted_baskets(1500)
    baskets, true_labels = np.array(baskets)[true_labels >= 0], true_labels[true_labels >= 0]
    assert adjusted_rand_score(true_labels, AutoClustering(n_clusters).fit_predict(baskets)) > 0.99


def test_a_row_without_known_items_is_noise():
    model = AutoClustering().fit([*FORMS["baskets"][0], set()])
    assert model.labels_[-1] == -1
    assert model.predict([{"unseen"}, {0, 1, "unseen"}]).tolist() == [-1, model.labels_[0]]
    with pytest.raises(DataError, match="Every row is empty"):
        AutoClustering().fit([set(), set()])


def test_too_few_distinct_rows_for_n_clusters_warns():
    with pytest.warns(ClusteringWarning, match="Only 2 of n_clusters=3"):
        AutoClustering(n_clusters=3).fit([["a", "x"], ["b", "y"]] * 10)


@pytest.mark.parametrize(("name", "min_ari"), [("vote", 0.5), ("zoo", 0.7), ("splice", 0.8)])
def test_ari_on_public_categorical_data_with_true_n_clusters(shared_data, name, min_ari):
    table = pd.read_csv(shared_data / "categorical" / f"{name}.csv")
    true_labels = table.pop("class")
    assert (
        adjusted_rand_score(true_labels, AutoClustering(true_labels.nunique()).fit_predict(table))
        > min_ari
    )


@pytest.mark.filterwarnings("ignore::coterie.errors.ClusteringWarning")
@pytest.mark.parametrize("estimator", [AutoClustering(), LatentClasses()], ids=repr)
def test_scikit_learns_checks_pass(estimator):
    check_estimator(estimator, expected_failed_checks=CLASSIFIER_CHECKS, on_skip=None)
