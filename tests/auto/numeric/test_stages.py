import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn import mixture
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.stages.similarities import Euclidean
from coterie_auto.numeric import (
    Contact,
    DensityModes,
    GaussianMixture,
    LogConcave,
    Plateaus,
    Saddle,
)
from coterie_auto.numeric.gaussian_em import CovarianceType, compute_moments, fit_mixture
from coterie_auto.numeric.neighborhoods import get_neighborhoods
from tests.auto.numeric.datasets import SHAPES, make_gaussians, sample_ring, stack_clusters


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def split_at_median(rows):
    return rows[rows[:, 0] < np.median(rows[:, 0])], rows[rows[:, 0] >= np.median(rows[:, 0])]


def test_neighborhoods_follow_in_place_changes(rng):
    rows = rng.normal(size=(50, 2))
    get_neighborhoods(rows)
    rows[:] = rng.normal(size=(50, 2))
    assert np.array_equal(get_neighborhoods(rows).indices, cdist(rows, rows).argsort()[:, 1:17])


def test_density_modes_are_small_and_within_one_spiral_arm(rng):
    rows, true_labels = SHAPES["spirals"](rng)
    groups = DensityModes().partition(rows, rng)
    assert 10 < groups.max() < len(rows) / 3
    assert len(set(zip(groups, true_labels, strict=True))) == groups.max() + 1


def test_contact_connects_only_adjacent_groups(rng):
    rows, groups = make_gaussians(rng, 100, [(0, 0), (2.5, 0), (0, 2.5), (50, 50)])
    unpruned, pruned = (Contact(flag).edges(rows, groups, Euclidean()) for flag in (False, True))
    assert list(zip(*unpruned[:2], strict=True)) == [(0, 1), (0, 2), (1, 2)]
    assert sorted(pruned.weights) == sorted(unpruned.weights)[1:]


@pytest.mark.parametrize(("gap", "joins"), [(0, True), (0.12, False), (5, False)])
def test_saddle_rejects_gap_and_accepts_uniform_density(gap, joins, rng):
    rows, groups = stack_clusters(
        sample_ring(rng, 1000, 0, 1), sample_ring(rng, 3000, 1 + gap, 2 + gap)
    )
    test_pair = Saddle().prepare(rows, groups, rng)
    evidence = test_pair(np.array([0]), np.array([1]))
    assert evidence.joins == joins
    assert test_pair(np.array([1]), np.array([0])).score == pytest.approx(evidence.score)


def test_saddle_rejects_valley_below_threshold(rng):
    rows, _ = make_gaussians(rng, 300, [(0, 0), (5.5, 0)])
    groups, sides = (rows[:, 0] > 2.75).astype(np.int64), np.array([[0], [1]])
    assert not Saddle().prepare(rows, groups, rng)(*sides).joins
    assert Saddle(threshold=10).prepare(rows, groups, rng)(*sides).joins


@pytest.mark.parametrize("distribution", ["normal", "uniform", "exponential", "lognormal"])
def test_log_concave_accepts_halves_of_unimodal_sample(distribution, rng):
    assert (
        LogConcave()
        .compare(*split_at_median(getattr(rng, distribution)(size=(1000, 2))), rng)
        .joins
    )


def test_log_concave_rejects_gaussians_that_overlap_along_their_mean_difference(rng):
    first, second = (rng.normal(mean, (5, 0.2), (200, 2)) for mean in [(0, 0), (4, 1)])
    assert not LogConcave().compare(first, second, rng).joins


def test_log_concave_accepts_single_points(rng):
    point = np.ones((1, 3))
    assert LogConcave().compare(point, point, rng).joins
    assert np.isfinite(LogConcave().compare(point, 2 * point, rng).score)


def test_bic_gain_is_zero_for_full_covariances(rng):
    rows, true_labels = make_gaussians(rng, 200, [(0, 0), (5, 0), (0, 5), (5, 5)])
    groups, bic_gain = GaussianMixture().fit_components(rows)
    assert adjusted_rand_score(true_labels, groups) > 0.93
    assert bic_gain > 50
    rows, true_labels = SHAPES["unequal"](rng)
    groups, bic_gain = GaussianMixture().fit_components(rows)
    assert adjusted_rand_score(true_labels, groups) > 0.98
    assert bic_gain == 0


def test_uniform_cube_has_components_but_no_bic_gain(rng):
    groups, bic_gain = GaussianMixture().fit_components(rng.uniform(size=(1500, 3)))
    assert groups.max() > 1
    assert bic_gain == 0


def test_correlated_gaussian_is_one_component_by_default(rng):
    rows = rng.normal(size=(500, 4)) @ rng.normal(size=(4, 4))
    assert GaussianMixture().partition(rows, rng).max() == 0
    assert GaussianMixture(3).partition(rows, rng).max() == 2


def test_plateaus_split_density_step_but_not_gradient(rng):
    rows, true_labels = SHAPES["density step"](rng)
    assert adjusted_rand_score(true_labels, Plateaus().partition(rows, rng)) > 0.8
    assert not Plateaus().partition(rng.normal(size=rows.shape), rng).any()


@pytest.mark.parametrize("seed", range(3))
def test_plateaus_do_not_split_a_band_from_its_margins(seed, rng):
    rows, moons = make_moons(10_000, noise=0.07, random_state=seed)
    assert not Plateaus().partition(rows[moons == 0], rng).any()


@pytest.mark.parametrize("n_rows", [130, 200, 400])
def test_plateaus_split_no_small_gaussian_sample(n_rows, rng):
    assert not any(Plateaus().partition(x, rng).any() for x in rng.normal(size=(40, n_rows, 2)))


@pytest.mark.parametrize(
    "stages",
    [
        {"partitioner": "density-modes", "graph": "contact", "test": "saddle", "pool": "trees"},
        {"partitioner": "kmeans", "graph": "contact", "test": "saddle", "pool": "trees"},
        {"partitioner": "gaussian-mixture", "test": "log-concave", "pool": None},
    ],
    ids=lambda stages: f"{stages['partitioner']} and {stages['test']}",
)
def test_stages_compose_with_core_stages(stages, rng):
    rows, true_labels = make_gaussians(rng, 150, [(0, 0), (10, 0), (0, 10)])
    assert adjusted_rand_score(true_labels, coterie.make("forest", **stages).fit_predict(rows)) == 1


def test_tied_em_reaches_the_likelihood_of_scikit_learn(rng):
    rows, labels = make_gaussians(rng, 200, [(0, 0), (3, 0), (0, 4)])
    fit = fit_mixture(compute_moments(rows), labels, [CovarianceType.TIED])
    reference = mixture.GaussianMixture(3, covariance_type="tied", tol=1e-6, random_state=0)
    assert fit.log_likelihood / 600 == pytest.approx(reference.fit(rows).score(rows), abs=1e-3)


@pytest.mark.parametrize("covariance_type", CovarianceType)
def test_em_density_of_one_component_matches_scipy(covariance_type, rng):
    rows = rng.normal(1, 1, (200, 3)) @ rng.normal(size=(3, 3))
    covariance = np.cov(rows.T, bias=True)
    if covariance_type == CovarianceType.SPHERICAL:
        covariance = covariance.trace() / 3
    fit = fit_mixture(compute_moments(rows), np.zeros(200, np.int64), [covariance_type])
    expected = multivariate_normal(rows.mean(axis=0), covariance).logpdf(rows)
    assert fit.compute_log_densities(rows)[0] == pytest.approx(expected, abs=1e-4)
