import numpy as np
import pytest
from sklearn.preprocessing import minmax_scale

from coterie.preprocessing import ColumnScaling, compare_units, fit_scaling
from coterie.tables import Preparation


@pytest.mark.parametrize("shape", [(5, 3), (2049, 3), (7, 1500)])
def test_range_scaling_equals_scikit_learns_and_is_invertible(shape):
    points = np.random.default_rng(0).normal(50, 10, shape)
    scaling = ColumnScaling.from_range(points)
    np.testing.assert_allclose(scaling.transform(points), minmax_scale(points), atol=1e-12)
    np.testing.assert_allclose(scaling.inverse_transform(scaling.transform(points)), points)


def test_constant_column_is_zero_for_new_values_too():
    scaling = ColumnScaling.from_range(np.array([[0.0, 7], [4, 7]]))
    assert scaling.transform(np.array([[1.0, 9]])).tolist() == [[0.25, 0]]


@pytest.mark.parametrize(("unit", "expected"), [(1, 1), (2, 2), (7, 1), (11, 1), (1e6, 1)])
def test_a_column_in_another_unit_gets_the_spread_of_the_others(unit, expected):
    points = np.random.default_rng(0).uniform(size=(500, 3)) * [1, 1, unit]
    spreads = (points / compare_units(points).divisors).std(axis=0)
    assert spreads[2] / spreads[0] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("exponents", [[0, 0, 0, 1], [0, 1, 1, 1], [0, 1 / 3, 2 / 3, 1]])
def test_scaling_has_no_jump_at_any_ratio_of_units(exponents):
    points, scaled = np.random.default_rng(0).normal(size=(200, 4)), []
    for ratio in 1.03 ** np.arange(120):
        rows = points * ratio ** np.array(exponents)
        deviations = (rows / compare_units(rows).divisors).std(axis=0)
        scaled.append(np.log(deviations / deviations[0]))
    assert abs(np.diff(scaled, axis=0)).max() < np.log(1.15)
    assert abs(scaled[-1]).max() < 0.05


def test_spread_between_clusters_is_no_unit():
    points = np.random.default_rng(0).normal(size=(1200, 4))
    points[:, 0] += np.arange(1200) // 60 * 15
    assert not compare_units(points).units_differ


def test_logarithms_are_taken_only_of_long_tailed_amounts():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(3, 1.2, (1000, 3))
    columns = {
        "amount": amounts[:, 0],
        "count": amounts[:, 1] // 10,
        "often zero": amounts[:, 2] * (rng.random(1000) < 0.4),
        "age": rng.uniform(18, 90, 1000),
        "rare cluster": rng.normal(np.where(np.arange(1000) < 60, 500, 10)),
        "signed": rng.standard_t(3, 1000),
    }
    points = np.column_stack(list(columns.values()))
    scaling, _, setting, notes = fit_scaling(points, names=list(columns))
    assert (scaling.cofactors > 0).tolist() == [True] * 3 + [False] * 3
    assert setting == "auto"
    assert "logarithms of 3 columns ('amount'" in notes[0]
    restored = scaling.inverse_transform(scaling.transform(points))
    np.testing.assert_allclose(restored, points, atol=1e-9)


def test_requested_logarithm_takes_zeros_negative_values_and_missing_cells():
    points = np.array([[0, -1e6], [10, -10], [1e3, 10], [1e5, np.nan], [1e7, 1e6]])
    scaled = Preparation(scale="log", impute=False).fit_transform(points).to_numpy()
    assert np.diff(scaled[2:, 0]) == pytest.approx(scaled[4, 0] - scaled[3, 0], rel=0.05)
    assert np.isnan(scaled).sum() == 1
    assert (np.diff(scaled[[0, 1, 2, 4], 1]) > 0).all()


def test_rounded_copies_are_dropped_but_columns_of_distant_clusters_are_not():
    rng = np.random.default_rng(0)
    minutes = rng.normal(180, 50, (500, 2)).round(1)
    copies = np.column_stack([(0.17 * minutes[:, 0]).round(), minutes, 1 - 60 * minutes[:, 1]])
    assert sorted(fit_scaling(copies).columns) == [1, 2]
    clusters = rng.normal(size=(500, 2)) + 1000 * rng.integers(2, size=(500, 1))
    assert len(fit_scaling(clusters).columns) == 2


def test_outliers_missing_cells_and_constant_columns_do_not_make_units_differ():
    points = np.random.default_rng(0).uniform(size=(500, 4)) * [1, 1, 0, 0]
    points[0, 0], points[1, 1] = 1e9, np.nan
    assert not compare_units(points).units_differ
    assert not compare_units(points[:, 2:]).units_differ
