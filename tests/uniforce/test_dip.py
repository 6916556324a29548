import runpy
from pathlib import Path

import diptest
import numpy as np
import pytest

from coterie.errors import ParameterError
from coterie_uniforce import Dip
from coterie_uniforce.dip import TABLE_PATH
from coterie_uniforce.dip_statistic import compute_dip


def generate_samples(n_samples, min_size=4):
    rng = np.random.default_rng(0)
    for _ in range(n_samples):
        n = rng.integers(min_size, 400)
        yield np.sort(rng.normal(size=n) + rng.integers(0, 3, n) * rng.uniform(0, 4))


@pytest.mark.parametrize("decimals", [12, 1, 0])
def test_statistic_matches_diptest_with_and_without_ties(decimals):
    for values in generate_samples(300):
        values = values.round(decimals)
        assert compute_dip(values) == pytest.approx(diptest.dipstat(values, allow_zero=False))


def test_dip_attains_its_lower_and_upper_bounds():
    assert compute_dip(np.ones(10)) == 1 / 20
    assert compute_dip(np.repeat([0.0, 1.0], 50)) == 1 / 4


def test_p_values_match_diptest():
    for values in generate_samples(300, min_size=10):
        actual, expected = Dip().evaluate_sample(values).p_value, diptest.diptest(values)[1]
        assert actual == pytest.approx(expected, abs=0.015)
        if 1e-3 < expected < 0.1:
            assert actual == pytest.approx(expected, rel=0.15)


def test_passes_if_p_value_is_at_least_alpha():
    results = [Dip(alpha=0.05).evaluate_sample(values) for values in generate_samples(100)]
    assert {evidence.joins for evidence in results} == {True, False}
    assert all(evidence.joins == (evidence.p_value >= 0.05) for evidence in results)


def test_p_value_below_table_is_a_bound_and_score_still_decreases():
    near, far = (Dip().evaluate_sample(np.r_[0:1:50j, gap : gap + 1 : 50j]) for gap in (3, 30))
    assert (near.p_value, near.is_bound) == (far.p_value, far.is_bound) == (1e-4, True)
    assert far.score < near.score < 0


def test_alpha_below_table_raises():
    with pytest.raises(ParameterError, match=r"alpha must be .*>= 0\.0001"):
        Dip(alpha=1e-6)


def test_table_matches_simulation_script():
    script = runpy.run_path(Path(__file__).parents[2] / "scripts" / "simulate_dip_table.py")
    table = np.genfromtxt(TABLE_PATH.read_text().splitlines(), delimiter=",")
    assert table[0, 1:].tolist() == script["P_VALUES"]
    assert table[1:, 0].tolist() == script["SIZES"]
    row = table[1 + script["SIZES"].index(50), 1:]
    assert script["simulate_quantiles"](50, 5000)[2:14] == pytest.approx(row[2:14], rel=0.03)


def test_balanced_sampling_detects_small_group():
    rng = np.random.default_rng(0)
    large, small = rng.normal(size=(3000, 2)), rng.normal(size=(25, 2)) + 10
    assert Dip().evaluate_sample(np.sort(np.vstack([large, small])[:, 0])).joins
    evidence = Dip().compare(large, small, rng)
    assert not evidence.joins
    assert len(evidence.values) == 50


@pytest.mark.parametrize(("n_passes", "joins"), [(5, False), (6, True)])
def test_majority_of_votes_decides(n_passes, joins):
    uniform, bimodal = np.linspace(0, 1, 50), np.repeat([0.0, 1.0], 25)
    samples = iter([uniform] * n_passes + [bimodal] * (11 - n_passes))

    class StubDip(Dip):
        def evaluate_sample(self, values):
            return super().evaluate_sample(next(samples))

    rng = np.random.default_rng(0)
    assert StubDip().compare(rng.random((9, 2)), rng.random((5, 2)), rng).joins == joins
