"""Extreme values: rows that would distort a fit, and magnitudes whose squares would overflow."""

import math

import numpy as np
from attrs import frozen

from coterie.arrays import Bools, Floats
from coterie.compute.ordering import compute_column_bounds
from coterie.registry.records import stored

MAX_EXTREME_FRACTION = 0.15  # more rows than this are part of the data's structure
MIN_COUNT_LIMIT = 50  # the limit is 1% of the rows, or this many if that is more
RATIO_PER_ROW = 20  # the more rows are far away, the more likely they are a cluster
MAX_RATIO = 300  # no scaling resolves the other rows beside one that is this many times as far
MIN_GAP_RATIO = 3  # between consecutive deviations, so that no tail or group is cut in two
N_SCREENED_ROWS = 1000  # estimate the spread of a column to about 10%
MAX_MAGNITUDE = 1e30  # products of up to ten such values are finite and nonzero in float64


@stored("magnitude-limit")
@frozen
class MagnitudeLimit:
    """Clips values to [-`bound`, `bound`], and multiplies them by 2^`exponent`, which is exact."""

    bound: float
    exponent: int

    def transform(self, rows: Floats) -> Floats:
        """Return the clipped and rescaled `rows`."""
        return np.asarray(np.ldexp(rows.clip(-self.bound, self.bound), self.exponent))


def fit_magnitude_limit(rows: Floats, is_regular: Bools) -> MagnitudeLimit | None:
    """Return the limit that makes arithmetic on `rows` safe, or None if it already is.

    Parameters
    ----------
    rows : float array of shape (n_rows, n_features)
    is_regular : bool array of shape (n_rows,)
        These rows determine the scale. Only the others may be clipped.

    Returns
    -------
    MagnitudeLimit or None
    """
    regular_rows = rows if is_regular.all() else rows[is_regular]
    magnitude = float(max(regular_rows.max(), -regular_rows.min())) or 1.0
    bound = min(magnitude * MAX_MAGNITUDE, float(np.finfo(float).max))
    if not 1 / MAX_MAGNITUDE < magnitude < MAX_MAGNITUDE:
        return MagnitudeLimit(bound, -math.frexp(magnitude)[1])
    return MagnitudeLimit(bound, 0) if (np.abs(rows[~is_regular]) > bound).any() else None


def find_extreme_rows(rows: Floats) -> Bools:
    """Find the few rows that are many times as far from a column's median as all the others.

    Parameters
    ----------
    rows : float array of shape (n_rows, n_features)

    Returns
    -------
    is_extreme : bool array of shape (n_rows,)
        True for at most 15% of the rows.

    Examples
    --------
    >>> np.flatnonzero(find_extreme_rows(np.append(np.arange(20.0), -9999)[:, None]))
    array([20])
    """
    # An extreme value is beyond RATIO_PER_ROW half interquartile ranges, which a sample estimates.
    sample = np.sort(rows[:: len(rows) // N_SCREENED_ROWS + 1], axis=0) / 2
    half_ranges = sample[3 * len(sample) // 4] - sample[len(sample) // 4]
    low, high = compute_column_bounds(rows) / RATIO_PER_ROW
    is_extreme = np.zeros(len(rows), bool)
    for column in np.flatnonzero(high - low > half_ranges):
        is_extreme |= _find_extreme_values(rows[:, column])
    return is_extreme & (is_extreme.mean() <= MAX_EXTREME_FRACTION)


def _find_extreme_values(values: Floats) -> Bools:
    """Flag the most values whose deviations lie beyond a gap, and far beyond the bulk."""
    deviations = np.abs(values / 2 - np.quantile(values, 0.5, method="lower") / 2)
    descending = np.sort(deviations[deviations > 0])[::-1]
    max_count = max(MIN_COUNT_LIMIT, len(values) // 100)
    max_count = min(max_count, int(MAX_EXTREME_FRACTION * len(descending)))
    largest, following = descending[:max_count], descending[1 : max_count + 1]
    min_ratios = np.minimum(RATIO_PER_ROW * np.arange(1, max_count + 1), MAX_RATIO)
    is_cut = (largest / min_ratios > following[-1:]) & (largest / MIN_GAP_RATIO > following)
    return np.asarray(deviations >= largest[is_cut].min(initial=np.inf))
