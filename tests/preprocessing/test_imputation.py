import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.preprocessing import ImputationMixture
from coterie.tables import MixtureImputer, TableClusterer
from tests.auto.numeric.datasets import UNIMODAL_SAMPLERS, blank_cells, make_gaussians


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def impute(points):
    return MixtureImputer().fit_transform(points)


@pytest.mark.parametrize("algorithm", ["auto", "uniforce"])
@pytest.mark.parametrize(("n_features", "fraction"), [(2, 0.2), (4, 0.3), (10, 0.3)])
def test_missing_cells_make_no_clusters(algorithm, n_features, fraction, rng):
    rows = blank_cells(rng, rng.normal(size=(1000, n_features)), fraction)
    assert TableClusterer(algorithm).fit(rows).n_clusters_ == 1


def test_only_clustered_data_gets_several_components(rng):
    unimodal = blank_cells(rng, rng.normal(size=(600, 3)), 0.3)
    clustered = blank_cells(rng, make_gaussians(rng, 200, 10 * np.eye(3))[0], 0.3)
    assert len(ImputationMixture.from_data(unimodal).components.weights) == 1
    assert len(ImputationMixture.from_data(clustered).components.weights) >= 3


@pytest.mark.parametrize("algorithm", ["auto", "uniforce"])
def test_incomplete_rows_join_their_clusters(algorithm, rng):
    rows, true_labels = make_gaussians(rng, 200, rng.uniform(-20, 20, (4, 5)))
    rows = blank_cells(rng, rows, 0.15)
    model = TableClusterer(algorithm).fit(rows)
    assert model.n_clusters_ == 4
    assert adjusted_rand_score(true_labels, model.labels_) > 0.97
    assert np.array_equal(model.predict(rows), model.labels_)


def test_draws_preserve_observed_cells_spread_and_correlation(rng):
    complete = rng.multivariate_normal([5, -5], [[1, 0.9], [0.9, 1]], 3000)
    rows = blank_cells(rng, complete, 0.3)
    imputed = impute(rows)
    assert np.array_equal(imputed[~np.isnan(rows)], rows[~np.isnan(rows)])
    np.testing.assert_allclose(np.cov(imputed.T), np.cov(complete.T), atol=0.08)


def test_draws_keep_the_levels_and_the_sign_of_a_column(rng):
    ratings = UNIMODAL_SAMPLERS["1-to-5 ratings"](rng, (500, 1))
    imputed = impute(blank_cells(rng, np.hstack([ratings, rng.exponential(size=(500, 1))]), 0.3))
    assert np.unique(imputed[:, 0]).tolist() == [1, 2, 3, 4, 5]
    assert imputed[:, 1].min() >= 0


@pytest.mark.parametrize("n_rows", [300, 6000])
def test_order_of_rows_and_columns_changes_no_draw(n_rows, rng):
    rows = blank_cells(rng, rng.normal(size=(n_rows, 8)), 0.15)
    order = np.ix_(rng.permutation(n_rows), rng.permutation(8))
    np.testing.assert_allclose(impute(rows[order]), impute(rows)[order])


@pytest.mark.parametrize("outlier", [-9999, -1.797e308])
def test_an_outlier_affects_no_draw_of_other_rows(outlier, rng):
    rows = blank_cells(rng, rng.normal(size=(400, 3)), 0.2)
    rows[:2] = [[outlier] * 3, [outlier, 0, np.nan]]
    assert abs(impute(rows)[2:]).max() < 5


@pytest.mark.parametrize("n_copies", [1, 3, 20])
def test_no_training_row_is_stored(n_copies, rng):
    rows = np.vstack([rng.normal(size=(100, 3)), [50, 60, 70]])
    mixture = ImputationMixture.from_data(np.tile(rows, (n_copies, 1)))
    offsets = mixture.components.means[:, None] - mixture.scaling.transform(rows)
    assert abs(offsets).max(axis=2).min() > 1e-3
    assert not any(map(len, mixture.levels))


@pytest.mark.parametrize("rows", [[[np.nan, 1]], [[np.nan, np.nan]] * 3, [[1, 2], [np.nan, 2]]])
def test_degenerate_columns_are_filled(rows):
    assert np.isfinite(impute(np.array(rows))).all()


def test_saved_imputer_draws_the_same_values(rng, tmp_path):
    rows = blank_cells(rng, rng.normal(size=(200, 3)).round(), 0.2)
    model = TableClusterer("uniforce").fit(rows)
    coterie.save(model, tmp_path / "model")
    assert np.array_equal(coterie.load(tmp_path / "model").prepare(rows), model.prepare(rows))
