import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

import coterie
from coterie.errors import ClusteringWarning
from coterie_auto.numeric import AutoNumeric
from tests.auto.numeric.datasets import (
    SHAPES,
    UNIMODAL_SAMPLERS,
    make_gaussians,
    sample_ring,
    stack_clusters,
)
from tests.sklearn_checks import CLASSIFIER_CHECKS

CORNERS = [(0, 0), (10, 0), (0, 10)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def three_gaussians(rng):
    return make_gaussians(rng, 80, CORNERS)


def compute_ari(rows, true_labels, **params):
    return adjusted_rand_score(true_labels, AutoNumeric(**params).fit_predict(rows))


@pytest.mark.parametrize(
    ("shape", "min_ari", "note"),
    [
        ("moons", 0.98, "gaps and valleys"),
        ("spirals", 1, "gaps and valleys"),
        ("narrow gap", 0.98, "gaps and valleys"),
        ("density step", 0.8, "Density steps"),
        ("overlapping", 0.8, "Gaussian components"),
        ("unequal", 0.98, "gaps and valleys"),
        ("one Gaussian", 1, "Found no clusters"),
    ],
)
def test_finds_clusters_and_notes_the_step(shape, min_ari, note, rng):
    rows, true_labels = SHAPES[shape](rng)
    model = AutoNumeric().fit(rows)
    assert model.n_clusters_ == true_labels.max() + 1
    assert adjusted_rand_score(true_labels, model.labels_) >= min_ari
    assert note in " ".join(model.notes_)
    assert np.array_equal(model.predict(rows), model.labels_)


def test_separates_rings_within_neighbor_distance():
    assert compute_ari(*make_circles(480, noise=0.01, factor=0.85, random_state=0)) == 1


def test_finds_gaussians_in_high_dimensions(rng):
    assert compute_ari(*make_gaussians(rng, 40, rng.normal(0, 0.7, (5, 200)))) > 0.95


def test_ari_on_digits():
    assert compute_ari(*load_digits(return_X_y=True)) > 0.75


@pytest.mark.parametrize("kind", UNIMODAL_SAMPLERS)
def test_unimodal_sample_is_one_cluster(kind, rng):
    shapes = [(n_rows, n_features) for n_rows in (50, 200, 600) for n_features in (1, 2, 5, 20)]
    counts = [
        AutoNumeric().fit(UNIMODAL_SAMPLERS[kind](rng, shape)).n_clusters_ for shape in shapes
    ]
    assert counts.count(1) >= len(shapes) - 1


@pytest.mark.parametrize("kind", ["uniform", "1-to-5 ratings"])
@pytest.mark.parametrize("n_features", [1, 2])
def test_large_low_dimensional_sample_is_one_cluster(kind, n_features, rng):
    assert AutoNumeric().fit(UNIMODAL_SAMPLERS[kind](rng, (10_000, n_features))).n_clusters_ == 1


def test_finds_many_clusters_in_one_dimension(rng):
    assert compute_ari(*make_gaussians(rng, 60, 10 * np.arange(30)[:, None])) == 1


def test_scales_wine_and_finds_its_cultivars():
    rows, true_labels = load_wine(return_X_y=True)
    model = AutoNumeric().fit(rows)
    assert (model.scale_, model.n_clusters_) == (True, 3)
    assert adjusted_rand_score(true_labels, model.labels_) > 0.8
    assert compute_ari(rows, true_labels, scale=False) < 0.5


def test_outlier_does_not_trigger_scaling_of_map_coordinates(rng):
    rows, _ = make_gaussians(rng, 100, [(48, 2), (52, 13), (50, 30)], 0.3)
    rows[0, 0] = 4800
    model = AutoNumeric().fit(rows)
    assert (model.scale_, model.n_clusters_) == (False, 3)


@pytest.mark.parametrize(
    "transform",
    [
        lambda rows: rows + 1e9,
        lambda rows: rows * 1e-12,
        lambda rows: rows * 1e200,
        lambda rows: rows.astype(np.float32),
        lambda rows: np.column_stack([rows, np.full(len(rows), 7.0)]),
    ],
    ids=["shifted", "tiny", "huge", "float32", "constant column"],
)
def test_labels_are_invariant_to_units(transform, rng):
    rows, _ = make_gaussians(rng, 100, [(0, 0), (4, 0), (0, 9)])
    labels = AutoNumeric().fit_predict(rows)
    assert labels.max() == 2
    assert np.array_equal(AutoNumeric().fit_predict(transform(rows)), labels)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[1, 2]], [0]),
        ([[1, 2], [3, 5]], [0, 0]),
        ([[1, 2]] * 130, [0] * 130),
        ([[0, 0], [0, 1], [1, 0], [10, 10], [10, 11], [11, 10]], [0, 0, 0, 1, 1, 1]),
        ([[0, 0], [10, 3], [4, 9]] * 40, [0, 1, 2] * 40),
    ],
    ids=["one row", "two rows", "equal rows", "two triples", "three rows, repeated"],
)
def test_few_distinct_rows(rows, labels):
    assert adjusted_rand_score(labels, AutoNumeric().fit_predict(rows)) == 1


@pytest.mark.parametrize("n_features", [1, 2])
def test_duplicate_rows_are_not_clusters(n_features, rng):
    rows, true_labels = make_gaussians(rng, 80, 12 * np.arange(3)[:, None] * np.ones(n_features))
    assert compute_ari(np.repeat(rows, 20, axis=0), np.repeat(true_labels, 20)) == 1


def test_ties_from_rounding_are_not_deduplicated(rng):
    rows, true_labels = make_gaussians(rng, 1000, [(0, 0), (5, 0)])
    assert compute_ari(rows.round(), true_labels) > 0.9


@pytest.mark.parametrize("n_clusters", [1, 2, 3, 5, 40, 240])
def test_returns_requested_n_clusters(n_clusters, three_gaussians):
    labels = AutoNumeric(n_clusters).fit_predict(three_gaussians[0])
    assert np.array_equal(np.unique(labels), range(n_clusters))


def test_lower_n_clusters_merges_the_closest(rng):
    rows, true_labels = make_gaussians(rng, 150, [(0, 0), (5, 0), (30, 0)])
    assert compute_ari(rows, true_labels == 2, n_clusters=2) == 1


def test_lower_n_clusters_ignores_small_distant_clusters(rng):
    rows, true_labels = stack_clusters(
        sample_ring(rng, 300, 0, 1), sample_ring(rng, 600, 3, 4), rng.normal(40, 0.1, (15, 2))
    )
    labels = AutoNumeric(2).fit_predict(rows)
    assert adjusted_rand_score(true_labels[:900], labels[:900]) == 1


def test_higher_n_clusters_splits_gaussians_without_a_valley(rng):
    rows, true_labels = make_gaussians(rng, 300, [(0, 0), (2, 0), (20, 0)])
    assert AutoNumeric().fit(rows).n_clusters_ == 2
    assert compute_ari(rows, true_labels, n_clusters=3) > 0.65


def test_warns_if_too_few_distinct_rows():
    with pytest.warns(ClusteringWarning, match="Found 1 of n_clusters=2"):
        assert not AutoNumeric(2).fit_predict(np.ones((30, 2))).any()


def test_labels_rows_outside_the_sample(rng):
    rows, true_labels = stack_clusters(
        sample_ring(rng, 5000, 0, 1), sample_ring(rng, 15_000, 1.5, 2)
    )
    model = AutoNumeric(sample_size=1500).fit(rows)
    assert adjusted_rand_score(true_labels, model.labels_) > 0.99
    assert "sample of 1,500" in model.notes_[0]


def test_labels_are_independent_of_n_jobs(rng):
    rows, _ = SHAPES["overlapping"](rng)
    assert np.array_equal(*(AutoNumeric(n_jobs=n).fit_predict(rows.round(1)) for n in (1, 2)))


def test_save_and_recipe_round_trip(three_gaussians, tmp_path):
    table = pd.DataFrame(three_gaussians[0] * [1, 100], columns=["a", "b"])
    model = AutoNumeric().fit(table)
    coterie.save(model, tmp_path / "model")
    assert np.array_equal(
        coterie.load(tmp_path / "model").predict(table[["b", "a"]]), three_gaussians[1]
    )
    assert coterie.recipe(model)["scale"] is True
    assert np.array_equal(
        coterie.make(coterie.recipe(model)).fit_predict(table), three_gaussians[1]
    )


@pytest.mark.parametrize(
    ("slot", "name"),
    [
        ("search", "approximate"),
        ("partitioner", "kmeans"),
        ("graph", "adjacency"),
        ("test", "dip"),
        ("component_partitioner", "kmeans"),
        ("component_graph", "centre-distance"),
        ("component_test", "dip"),
    ],
)
def test_recipe_lists_a_swapped_stage_and_reproduces_the_fit(slot, name, three_gaussians):
    rows, true_labels = three_gaussians
    model = coterie.make("auto-numeric", **{slot: name}).fit(rows)
    recipe = coterie.recipe(model)
    assert recipe[slot]["name"] == name
    assert adjusted_rand_score(true_labels, model.labels_) > 0.9
    assert np.array_equal(coterie.make(recipe).fit_predict(rows), model.labels_)


def test_swapped_stages_decide_the_clusters(rng):
    rows, _ = SHAPES["overlapping"](rng)

    def accept(first, second, rng):
        return True

    def split_by_sign(rows, rng):
        return rows[:, 0] > 0

    assert AutoNumeric(component_test=accept).fit(rows).n_clusters_ < 9
    assert AutoNumeric(test=accept, component_test=accept).fit(rows).n_clusters_ == 1
    model = AutoNumeric(test=accept, step_partitioner=split_by_sign, component_test=accept)
    assert model.fit(rows).n_clusters_ == 2


def test_sklearn_estimator_checks():
    check_estimator(AutoNumeric(), expected_failed_checks=CLASSIFIER_CHECKS, on_skip=None)
