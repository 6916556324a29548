"""G-means, X-means and dip-means, and their tests against independent formulas."""

import diptest
import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.metrics import compute_bic
from coterie.report import write_report
from coterie_classic import AndersonDarling
from coterie_classic.g_means import compute_statistic
from coterie_uniforce import DipDist

NAMES = ["g-means", "x-means", "dip-means"]
POINTS, TRUE_LABELS = make_blobs(400, n_features=4, centers=5, random_state=0)


@pytest.mark.parametrize("name", NAMES)
def test_blobs_are_found_and_are_a_kmeans_solution(name):
    model = coterie.make(name).fit(POINTS)
    assert model.n_clusters_ == 5
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) > 0.98
    centers = [POINTS[model.labels_ == label].mean(axis=0) for label in range(5)]
    assert np.array_equal(cdist(POINTS, centers).argmin(axis=1), model.labels_)


@pytest.mark.parametrize("name", NAMES)
def test_a_gaussian_is_one_cluster_unless_n_clusters_is_set(name):
    points = np.random.default_rng(0).normal(size=(300, 3))
    assert coterie.make(name).fit(points).n_clusters_ == 1
    assert coterie.make(name, n_clusters=4).fit(points).n_clusters_ == 4


@pytest.mark.parametrize("name", [*NAMES, "divisive"])
@pytest.mark.parametrize("points", [[[1.0, 2.0]], np.ones((30, 2))], ids=["single", "equal"])
def test_data_without_variance_is_one_cluster(name, points):
    assert coterie.make(name).fit(points).n_clusters_ == 1


def test_only_g_means_splits_a_uniform_cluster():
    points = np.random.default_rng(0).random((600, 2))
    assert coterie.make("g-means").fit(points).n_clusters_ > 1
    assert coterie.make("dip-means").fit(points).n_clusters_ == 1


def test_the_models_are_explained_reported_and_compared(tmp_path):
    comparison = coterie.compare(NAMES, {"blobs": (POINTS, TRUE_LABELS)}, isolate=False)
    assert (comparison.scores("ari") > 0.98).all(axis=None)
    model = coterie.make("x-means").fit(POINTS)
    assert coterie.explain(model, POINTS).clusters["size"].tolist() == [80] * 5
    write_report(tmp_path / "report.html", model, POINTS)
    assert "The dendrogram" in (tmp_path / "report.html").read_text("utf-8")


def test_the_anderson_darling_statistic_equals_scipys():
    values = np.sort(np.random.default_rng(0).exponential(size=50))
    expected = stats.anderson(values, method="interpolate").statistic * (1 + 4 / 50 - 25 / 50**2)
    assert compute_statistic(values) == pytest.approx(expected)


def test_anderson_darling_rejects_gaussian_samples_at_the_rate_alpha():
    rng, test = np.random.default_rng(0), AndersonDarling(alpha=0.05)
    samples = np.sort(rng.normal(size=(1000, 200, 1)), axis=1)
    joins = [test.compare(sample[:100], sample[100:], rng).joins for sample in samples]
    assert 1 - np.mean(joins) == pytest.approx(0.05, abs=0.02)


def test_the_bic_equals_the_penalized_log_likelihood():
    centers = np.array([POINTS[label == TRUE_LABELS].mean(axis=0) for label in range(5)])
    residuals = POINTS - centers[TRUE_LABELS]
    deviation = np.sqrt(np.square(residuals).sum() / (4 * (400 - 5)))
    log_likelihood = stats.norm.logpdf(residuals, scale=deviation).sum() + 400 * np.log(1 / 5)
    n_parameters = (5 - 1) + 5 * 4 + 1
    with_constant_column = np.column_stack([POINTS, np.ones(400)])
    expected = log_likelihood - n_parameters / 2 * np.log(400)
    assert compute_bic(with_constant_column, TRUE_LABELS) == pytest.approx(expected)


def test_the_dip_dist_score_is_the_mean_dip_of_the_split_viewers():
    points, _ = make_blobs(100, centers=[[0, 0], [30, 0]], random_state=0)
    dips = [diptest.dipstat(np.sort(distances)[1:]) for distances in cdist(points, points)]
    evidence = DipDist().compare(points[:10], points[10:], np.random.default_rng(0))
    assert evidence.score == pytest.approx(-np.mean(dips))
