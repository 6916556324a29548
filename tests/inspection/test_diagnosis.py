import re

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import coterie
from coterie.tables import Preparation, TableClusterer
from tests.inspection.models import (
    CASES,
    fit_case,
    fit_without_warnings,
    load_example,
    make_baskets,
)


def diagnose_by_name(model, data):
    return {finding.name: finding for finding in coterie.diagnose(model, data)}


def make_blobs(sizes, centers, spread=0.5):
    rng = np.random.default_rng(0)
    return rng.normal(np.repeat(centers, sizes, axis=0), spread)


@pytest.mark.parametrize("case", CASES)
def test_a_correct_fit_has_no_findings(case):
    assert coterie.diagnose(*fit_case(case)) == []


@pytest.mark.parametrize(
    ("name", "params", "points"),
    [
        ("auto", {}, make_blobs([300], [[0, 0]])),
        ("subtractive", {"influence_radius": 0.5}, np.ones((130, 2))),
        ("subtractive", {"influence_radius": 0.2}, np.repeat([[0.0], [1], [2]], 50, axis=0)),
        ("subtractive", {"influence_radius": 0.5}, [[0], [0.1], [0.9], [1]]),
        ("kmeans", {"n_clusters": 1}, make_blobs([50, 50], [[0, 0], [9, 0]])),
        ("kmeans", {"n_clusters": 2}, make_blobs([980, 20], [[0, 0], [9, 9]])),
        ("kmeans", {"n_clusters": 2}, make_blobs([50, 50], [[0, 0], [900, 0]])),
    ],
    ids=["no groups", "equal rows", "repeats", "tiny", "n_clusters=1", "minority", "far apart"],
)
def test_an_imbalanced_but_correct_fit_has_no_findings(name, params, points):
    assert coterie.diagnose(fit_without_warnings(name, points, **params), points) == []


def test_too_many_centers_suppresses_other_size_findings():
    wine, _ = load_example("wine")
    result = diagnose_by_name(fit_without_warnings("subtractive", wine, influence_radius=0.5), wine)
    assert list(result) == ["too-many-centres"]
    assert "81 of the 178 rows" in result["too-many-centres"].problem
    assert "Increase influence_radius from 0.5" in result["too-many-centres"].next_step


def test_advice_for_an_engine_names_the_nested_parameter():
    wine, _ = load_example("wine")
    model = fit_without_warnings("peaks", wine, potential={"name": "gaussian", "radius": 0.2})
    assert (
        "Increase potential__radius" in diagnose_by_name(model, wine)["too-many-centres"].next_step
    )


def test_one_giant_cluster():
    rows = [basket | {"bag"} for basket in make_baskets()] + [{"soap"}]
    result = diagnose_by_name(fit_without_warnings("rock", rows, theta=0.1, n_clusters=2), rows)
    assert list(result) == ["giant-cluster"]
    assert "99% of the rows" in result["giant-cluster"].problem
    assert "Increase theta from 0.1" in result["giant-cluster"].next_step


def test_giant_cluster_advice_names_the_dbscan_radius():
    points = make_blobs([50, 50], [[0, 0], [9, 0]])
    result = diagnose_by_name(fit_without_warnings("dbscan", points, eps=20), points)
    assert "Decrease eps from 20" in result["giant-cluster"].next_step


def test_the_suggested_theta_resolves_mostly_singletons():
    genes, _ = load_example("genes")
    result = diagnose_by_name(fit_without_warnings("rock", genes, theta=0.9), genes)
    assert list(result) == ["mostly-singletons"]
    theta = float(re.search(r"Decrease theta from 0.9: at ([\d.]+),", str(*result.values()))[1])
    assert diagnose_by_name(fit_without_warnings("rock", genes, theta=theta), genes) == {}


def test_links_exhausted():
    genes, _ = load_example("genes")
    result = diagnose_by_name(fit_without_warnings("rock", genes, theta=0.45, n_clusters=2), genes)
    assert list(result) == ["links-exhausted"]
    assert "at 3 clusters instead of n_clusters=2" in result["links-exhausted"].problem
    assert "Decrease theta" in result["links-exhausted"].next_step


def test_a_dominant_feature_is_named_and_scaling_resolves_it():
    wine, _ = load_example("wine")
    kmeans = coterie.make("kmeans", n_clusters=3)
    assert "'proline'" in diagnose_by_name(kmeans.fit(wine), wine)["dominant-feature"].problem
    assert diagnose_by_name(make_pipeline(StandardScaler(), kmeans).fit(wine), wine) == {}
    unscaled = fit_without_warnings("subtractive", wine, normalize=False)
    assert "normalize=True" in diagnose_by_name(unscaled, wine)["dominant-feature"].next_step


@pytest.mark.parametrize("name", ["rock", "auto"])
def test_empty_baskets_do_not_count_as_singletons(name):
    rows = make_baskets() + [set()] * 120
    result = diagnose_by_name(fit_without_warnings(name, rows, n_clusters=2), rows)
    assert list(result) == ["empty-baskets"]
    assert result["empty-baskets"].problem.startswith("120 rows (60%) have no items")


def test_baskets_emptied_by_preparation_are_reported():
    rows = [*make_baskets(), {"soap"}]
    algorithm = {"name": "rock", "theta": 0.5}
    model = TableClusterer(algorithm, preparation=Preparation(drop_rare=0.05)).fit(rows)
    assert diagnose_by_name(model, rows)["empty-baskets"].problem.startswith(
        "1 row (1%) has no items"
    )


@pytest.mark.parametrize("scale", [1, 20], ids=["all rows", "a sample"])
def test_the_suggested_reject_ratio_recovers_a_minority_peak(scale):
    points = make_blobs(np.array([500, 200, 50]) * scale, [[0, 0], [6, 6], [-6, 6]])
    model = fit_without_warnings("subtractive", points, influence_radius=0.3)
    finding = diagnose_by_name(model, points)["minority-peak"]
    assert "about 7% of the rows" in finding.problem
    model.set_params(reject_ratio=float(re.search(r"reject_ratio=([\d.]+)", finding.next_step)[1]))
    assert np.bincount(model.fit_predict(points)).tolist() == [500 * scale, 200 * scale, 50 * scale]
    assert diagnose_by_name(model, points) == {}


def test_uniform_noise_is_not_a_minority_peak():
    noise = np.random.default_rng(1).uniform(-9, 9, (40, 2))
    points = np.vstack([make_blobs([300, 200], [[0, 0], [6, 6]]), noise])
    assert (
        diagnose_by_name(fit_without_warnings("subtractive", points, influence_radius=0.3), points)
        == {}
    )
