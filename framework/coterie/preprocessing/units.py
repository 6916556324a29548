"""The decision on the units of columns: which are rescaled, logarithmic or redundant."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import order_columns
from coterie.messages import format_count, format_list
from coterie.preprocessing.copies import find_copies
from coterie.preprocessing.marginals import (
    choose_cofactors,
    compute_deviations,
    compute_quantiles,
)
from coterie.preprocessing.scaling import ColumnScaling, compress_tails

# Each limit starts a transition that is complete at twice its value, so no unit is a threshold.
MAX_SPREAD_RATIO = 7  # lengths in one unit, or principal components, rarely differ by more
MAX_SPREAD_STEP = 2  # between consecutive spreads of many columns; it is doubled for two columns

type ScaleSetting = bool | Literal["auto", "log"]


class UnitComparison(NamedTuple):
    """The result of `compare_units`.

    Attributes
    ----------
    spreads : float array
        Each column's range from its 1st to its 99th percentile, or its full range if that is 0.
    deviations : float array
        Each column's standard deviation between its gaps, which standardization divides by.
    divisors : float array
        What to divide each column by. They are all 1 if the columns are in one unit.
    is_standardized : bool
        Whether `divisors` equal `deviations`.
    """

    spreads: Floats
    deviations: Floats
    divisors: Floats
    is_standardized: bool

    @property
    def units_differ(self) -> bool:
        """Whether any column is rescaled."""
        return bool((self.divisors != 1).any())


class ScalingFit(NamedTuple):
    """The result of `fit_scaling`.

    Attributes
    ----------
    scaling : ColumnScaling
        It maps constant and copied columns to 0.
    columns : int array
        The other columns, in an order that depends only on their values.
    setting : bool, "auto" or "log"
        The value of ``scale``, with "auto" replaced if True or False has the same result.
    notes : list of str
        What the scaling changes, and why.
    """

    scaling: ColumnScaling
    columns: Ints
    setting: ScaleSetting
    notes: list[str]

    def reduce(self) -> ColumnScaling:
        """Return the scaling of only `columns`, or of one column if all are constant."""
        return self.scaling.select_columns(self.columns if len(self.columns) else np.arange(1))


def compare_units(points: Floats) -> UnitComparison:
    """Decide from the spreads of the columns how far to rescale each of them.

    The divisors are continuous in the unit of every column. A wide interval between consecutive
    spreads is closed, and a wide range of spreads leads to standardization. Spread that is due to
    the gaps in a column is attributed to clusters, not to its unit.

    Parameters
    ----------
    points : float array of shape (n_samples, n_features)
        NaN values are ignored.

    Returns
    -------
    UnitComparison

    Examples
    --------
    >>> compare_units(np.array([[20, 9e3], [30, 5e4], [70, 7e4]])).units_differ
    True
    """
    return _compare_quantiles(compute_quantiles(points))


def fit_scaling(
    points: Floats, scale: ScaleSetting = "auto", names: Sequence[str] | None = None
) -> ScalingFit:
    """Fit the scaling under which Euclidean distances reflect every column once.

    Parameters
    ----------
    points : float array of shape (n_samples, n_features)
        NaN values are ignored.
    scale : bool, "auto" or "log", default="auto"
        "auto" takes logarithms of long-tailed, non-negative columns, and rescales the others as
        `compare_units` decides. "log" takes logarithms of all columns, and standardizes them. True
        only standardizes, and False keeps the units.
    names : list of str, optional
        The names of the columns, for the notes.

    Returns
    -------
    ScalingFit
    """
    quantiles = compute_quantiles(points)
    spreads = quantiles[-1] - quantiles[0]
    is_copy = find_copies(points, spreads) if spreads.any() else spreads > 0
    is_kept = (spreads > 0) & ~is_copy
    cofactors = np.zeros(len(spreads))
    if isinstance(scale, str):
        cofactors = choose_cofactors(points, force=scale == "log") * is_kept
    is_log = cofactors > 0
    quantiles = compress_tails(quantiles, cofactors)
    linear, logs = (_compare_quantiles(quantiles[:, is_kept & m]) for m in (~is_log, is_log))
    divisors = np.zeros(len(spreads))
    by_setting = {"auto": linear.divisors, False: np.ones(len(linear.spreads))}
    divisors[is_kept & ~is_log] = linear_divisors = by_setting.get(scale, linear.deviations)
    # A logarithm has no unit, so it gets the typical deviation of the other columns.
    typical = np.median(linear.deviations / linear_divisors) if len(linear_divisors) else 1
    divisors[is_kept & is_log] = logs.deviations / typical
    medians = quantiles[len(quantiles) // 2]
    scaling = ColumnScaling(medians, divisors, None, cofactors if is_log.any() else None)
    columns = np.flatnonzero(is_kept)[order_columns(points.compress(is_kept, axis=1))]

    def describe(is_selected: Bools) -> str:
        count = format_count(int(is_selected.sum()), "column")
        if names is None:
            return count
        return f"{count} ({format_list(map(repr, compress(names, is_selected)))})"

    notes = []
    if is_copy.any():
        notes.append(f"Ignored {describe(is_copy)}, as another has the same values in other units.")
    if scale == "auto" and is_log.any():
        notes.append(f"Took logarithms of {describe(is_log)} with a long tail (scale).")
    if scale == "auto" and linear.units_differ:
        action = "Standardized" if linear.is_standardized else "Rescaled"
        ratio = linear.spreads.max() / linear.spreads.min()
        notes.append(f"{action} the columns, as their spreads differ {ratio:,.1f}-fold (scale).")
    if scale == "auto" and not is_log.any() and linear.is_standardized == linear.units_differ:
        scale = linear.is_standardized
    return ScalingFit(scaling, columns, scale, notes)


def _compare_quantiles(quantiles: Floats) -> UnitComparison:
    """Return `compare_units` of the columns with these `quantiles`."""
    spreads, (totals, deviations) = quantiles[-1] - quantiles[0], compute_deviations(quantiles)
    divisors, is_variable = np.ones(len(spreads)), spreads > 0
    if not is_variable.any():
        return UnitComparison(spreads, deviations, divisors, False)
    upper = np.log2(spreads[is_variable])
    lower = upper + np.log2(deviations[is_variable] / totals[is_variable])
    # The quartile ignores a few near-constant columns, such as the corner pixels of images.
    reference = np.quantile(upper, 0.25, method="lower")
    log_units = np.clip(reference, lower, upper)
    order = log_units.argsort()
    steps = np.diff(log_units[order])
    max_step = math.log2(MAX_SPREAD_STEP * (1 + 2 / len(order)))
    excess = np.append(0, np.cumsum(steps * (steps - max_step).clip(0, 1)))
    closing = excess[order.argsort()] - excess[(len(order) - 1) // 2]
    # A flag has no unit, and a wider gap between its two values would split the rows.
    is_flag = ((quantiles == quantiles[0]) | (quantiles == quantiles[-1])).all(axis=0)
    closing[is_flag[is_variable] & (closing < 0)] = 0
    weight = np.clip(log_units.max() - reference - math.log2(MAX_SPREAD_RATIO), 0, 1)
    divisors[is_variable] = 2 ** (closing * (1 - weight)) * deviations[is_variable] ** weight
    return UnitComparison(spreads, deviations, divisors, bool(weight == 1))
