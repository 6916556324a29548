import numpy as np
import pytest

from coterie.errors import ParameterError
from coterie.stages.pair_tests import (
    Evidence,
    FunctionTest,
    Valley,
    find_originals,
    grid_steps,
    project,
    spread_ties,
)
from coterie.stages.pair_tests.profile import measure_profile


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def compare_halves(test, rows, rng):
    groups = (rows[:, 0] > 0).astype(np.int64)
    return test.prepare(rows, groups, rng)(np.array([0]), np.array([1]))


def make_two_gaussians(distance, rng):
    return rng.normal(size=(600, 2)) + np.repeat([[-distance / 2, 0], [distance / 2, 0]], 300, 0)


def measure_z_score(rows):
    sides = np.flatnonzero(rows[:, 0] <= 0), np.flatnonzero(rows[:, 0] > 0)
    return measure_profile(rows, np.zeros(len(rows)), *sides)[1]


def test_valley_z_score_is_standard_normal_on_a_flat_density(rng):
    scores = [measure_z_score(rows) for rows in rng.uniform(-1, 1, (400, 500, 1))]
    assert [np.mean(scores), np.std(scores)] == pytest.approx([0, 1], abs=0.15)


def test_valley_score_decreases_with_separation(rng):
    scores = [compare_halves(Valley(), make_two_gaussians(d, rng), rng).score for d in (0, 4, 8)]
    assert scores[0] > 0 > scores[1] > scores[2]


def test_lower_alpha_accepts_more_merges(rng):
    rows = make_two_gaussians(3.5, rng)
    assert not compare_halves(Valley(), rows, rng).joins
    assert compare_halves(Valley(alpha=1e-12), rows, rng).joins


def test_valley_accepts_ring_with_bimodal_projection(rng):
    angles = rng.uniform(0, 2 * np.pi, 2000)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (2000, 2))
    assert measure_z_score(ring) > 4
    assert compare_halves(Valley(), ring, rng).joins


def test_project_maps_means_to_0_and_1(rng):
    first, second = project(rng.normal(size=(9, 3)), rng.normal(size=(4, 3)) + 5)
    assert [first.mean(), second.mean()] == pytest.approx([0, 1])
    assert not np.concatenate(project(np.ones((2, 3)), np.ones((1, 3)))).any()


def test_function_receives_both_sides_and_may_return_evidence(rng):
    rows = np.array([[-1.0], [2], [-3]])
    test = FunctionTest(lambda a, b, rng: Evidence(a.sum() * 10 + b.sum()))
    assert compare_halves(test, rows, rng).score == -38
    assert compare_halves(FunctionTest(lambda a, b, rng: a.sum() < 0), rows, rng).joins


def test_function_returning_float_raises(rng):
    with pytest.raises(ParameterError, match=r"True, False or an Evidence, not 0\.3"):
        compare_halves(FunctionTest(lambda a, b, rng: 0.3), np.array([[-1.0], [1]]), rng)


def test_jitter_affects_only_quantized_features_by_at_most_one_step(rng):
    rows = np.column_stack([rng.normal(size=500).round(1), rng.normal(size=500), np.ones(500)])
    assert grid_steps(rows) == pytest.approx([0.1, 0, 0])
    assert np.abs(spread_ties(rows, rng) - rows).max(axis=0) == pytest.approx(
        [0.095, 0, 0], abs=0.005
    )


def test_equal_rows_are_duplicates_unless_quantized(rng):
    rows = rng.normal(0, 3, (500, 2))
    assert find_originals(np.tile(rows, (3, 1))).tolist() == list(range(500)) * 3
    assert find_originals(rows.round()).tolist() == list(range(500))
