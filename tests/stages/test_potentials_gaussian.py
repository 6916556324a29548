"""Each fast path of the Gaussian potential, forced on small inputs and compared with the oracle."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from coterie.engines.peaks import lazy_potentials
from coterie.stages.potentials import Bound
from coterie.stages.potentials.gaussian import binning, field, grid, local, moments, pairs, stage
from coterie.stages.potentials.gaussian.cells import split_into_cells
from coterie.stages.potentials.gaussian.field import EuclideanField
from coterie_subtractive import SubtractiveClustering
from tests.subtractive.oracle import (
    assert_agrees,
    cluster_distances,
    cluster_points,
    make_random_points,
    scale_min_max,
)


def set_cell_count(monkeypatch, n_cells):
    monkeypatch.setattr("coterie.stages.potentials.gaussian.cells.N_CELLS", n_cells)


def compute_grid_bounds(compute, cells):
    layout = grid.build_grid(cells)
    return compute(cells, layout) if layout else np.full(len(cells.weights), cells.weights.sum())


def compute_local_bounds(cells):
    return np.minimum(local.compute_local_bounds(cells, cells.columns.T, 1), cells.weights.sum())


BOUNDS = {
    "local": compute_local_bounds,
    "grid": partial(compute_grid_bounds, grid.compute_grid_bounds),
    "binned-grid": partial(compute_grid_bounds, binning.compute_binned_bounds),
    "moments": moments.compute_moment_bounds,
    "pairs": pairs.compute_pair_bounds,
}


def compute_bounds_and_potentials(name, points, weights, radius):
    cells = split_into_cells(points, weights, radius / 2)
    exact = np.exp(-4 * cdist(points, points, "sqeuclidean") / radius**2) @ weights
    return BOUNDS[name](cells) * (1 + field.RELATIVE_ERROR), exact[cells.order]


def make_random_case(rng, name):
    n_features = rng.integers(1, 4) if "grid" in name else rng.choice([1, 2, 3, 5, 8, 33])
    points = make_random_points(rng, rng.integers(1, 300), n_features)
    if rng.random() < 0.2:
        points[0] += 30
    return points, np.exp(rng.uniform(-2.3 if "grid" in name else -7, 1.5))


@pytest.mark.parametrize("name", BOUNDS)
def test_bound_is_never_below_the_potential(name, monkeypatch):
    rng = np.random.default_rng(0)
    for _ in range(60):
        set_cell_count(monkeypatch, rng.integers(1, 12))
        points, radius = make_random_case(rng, name)
        weights = np.exp(rng.normal(size=len(points)) * rng.choice([0, 1, 30]))
        bounds, exact = compute_bounds_and_potentials(name, scale_min_max(points), weights, radius)
        assert (bounds >= exact).all()


@pytest.mark.parametrize("name", BOUNDS)
def test_bound_holds_for_large_cells_with_outliers(name, monkeypatch):
    set_cell_count(monkeypatch, 2)
    rng = np.random.default_rng(0)
    for n_features, radius in [(1, 0.5), (2, 3), (3, 10), (4, 30)]:
        points = rng.standard_t(3, (1900, n_features)) + 1e6
        bounds, exact = compute_bounds_and_potentials(name, points, rng.random(1900), radius)
        assert (bounds >= exact).all()


@pytest.mark.parametrize(
    ("name", "n_features", "radius", "max_excess"),
    [
        ("grid", 2, 0.2, 1e-4),
        ("grid", 3, 0.4, 3e-3),
        ("binned-grid", 3, 1, 2e-2),
        ("moments", 8, 1, 4e-2),
        ("local", 8, 2, 1e-2),
        ("pairs", 8, 0.3, 3e-4),
    ],
)
def test_bound_is_tight_on_its_intended_data(name, n_features, radius, max_excess):
    points = scale_min_max(make_blobs(1500, n_features, centers=6, random_state=0)[0])
    bounds, exact = compute_bounds_and_potentials(name, points, np.ones(1500), radius)
    assert (bounds - exact).max() < max_excess * exact.max()


@pytest.mark.parametrize(
    "names",
    [["grid"], ["binned-grid", "grid"], ["moments"], ["pairs"], ["moments", "pairs"]],
    ids=str,
)
def test_each_forced_path_selects_the_centers_of_the_oracle(names, monkeypatch):
    def list_bounds(self):
        return [
            Bound(8, partial(self._compute_row_bounds, partial(BOUNDS[n], self._cells)))
            for n in names
        ]

    monkeypatch.setattr(stage, "MAX_BRUTE_FORCE_ROWS", 0)
    monkeypatch.setattr(lazy_potentials, "REFINEMENT_COST", 1)
    monkeypatch.setattr(field, "EXPANSION_COST", 3)
    monkeypatch.setattr(field, "CHUNK_WORK", 2000)
    monkeypatch.setattr(EuclideanField, "bounds", list_bounds)
    set_cell_count(monkeypatch, 5)
    rng = np.random.default_rng(1)
    for _ in range(50):
        points, radius = make_random_case(rng, names[0])
        weights, reject = rng.integers(1, rng.choice([2, 5]), len(points)), rng.choice([0.01, 0.15])
        repeated = points.repeat(weights, axis=0)
        expected = cluster_points(repeated, radius, reject=reject)
        model = SubtractiveClustering(radius, reject_ratio=reject)
        model.fit(points, sample_weight=weights)
        np.testing.assert_array_equal(model.cluster_centers_, repeated[expected.centers])
        np.testing.assert_allclose(model.center_potentials_, expected.potentials, rtol=1e-10)


@pytest.mark.parametrize(
    ("n_features", "radius", "n_clusters"),
    [(1, 0.05, None), (2, 0.1, None), (2, 0.003, 200), (3, [0.2, 0.3, 0.1], None), (40, 0.3, 8)],
)
def test_larger_inputs_match_the_oracle_for_any_n_jobs(n_features, radius, n_clusters):
    points = make_blobs(1500, n_features, centers=8, random_state=0)[0]
    expected = cluster_points(points, radius, n_clusters=n_clusters)
    serial, parallel = (
        SubtractiveClustering(radius, n_clusters=n_clusters, n_jobs=n).fit(points) for n in (1, 2)
    )
    assert_agrees(serial, expected)
    np.testing.assert_array_equal(serial.center_potentials_, parallel.center_potentials_)
    np.testing.assert_allclose(serial.initial_potentials_, expected.initial, rtol=1e-12)
    np.testing.assert_allclose(serial.final_potentials_, expected.final, atol=1e-9)


@pytest.mark.parametrize(("n_features", "radius"), [(2, 0.2), (3, 0.2), (5, 0.5), (16, 0.6)])
def test_many_rows_need_few_exact_potentials_and_no_pass_over_pairs(
    n_features, radius, monkeypatch
):
    evaluated, potentials = [], EuclideanField.potentials
    monkeypatch.setattr(
        EuclideanField,
        "potentials",
        lambda self, rows: evaluated.extend(rows) or potentials(self, rows),
    )
    monkeypatch.setattr(
        pairs, "compute_pair_bounds", lambda cells: pytest.fail("compared all pairs")
    )
    SubtractiveClustering(radius).fit(make_blobs(100_000, n_features, centers=5, random_state=0)[0])
    assert 0 < len(evaluated) < 200


def test_bound_for_any_similarity_selects_the_centers_of_the_oracle(monkeypatch):
    monkeypatch.setattr(stage, "MAX_BRUTE_FORCE_ROWS", 0)
    rng = np.random.default_rng(2)
    for _ in range(50):
        points, radius = make_random_case(rng, "blocks")
        distances = cdist(scale_min_max(points), scale_min_max(points), "cityblock")
        model = SubtractiveClustering(radius, similarity="cityblock")
        assert_agrees(model.fit(points), cluster_distances(distances / radius))


@pytest.mark.parametrize("n_features", [2, 6])
def test_extreme_outlier_does_not_affect_other_rows(n_features):
    points = make_blobs(1200, n_features, random_state=0)[0]
    points[0] = 1e30
    model = SubtractiveClustering(3, normalize=False).fit(points)
    assert_agrees(model, cluster_distances(cdist(points, points) / 3))
