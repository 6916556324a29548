"""Robust statistics of each column's distribution, computed from its quantiles."""

import math

import numpy as np

from coterie.arrays import Floats

N_QUANTILES = 2000  # resolves the gaps between 100 clusters
TAIL_FRACTION = 0.01  # winsorized at each end, so that no outlier determines a statistic
N_FLANK_VALUES, MIN_GAP_RATIO = 12, 1.5  # a unimodal column has a gap with probability about 0.002
COFACTOR_QUANTILE = 0.25  # a lower one stretches the small amounts into a second long tail
MIN_LOG_GAIN = 0.25  # per row; a lognormal reaches it at sigma = 0.65, an exponential just does
MIN_LOG_RANGE = 5  # the largest value over the cofactor; within less, a logarithm is nearly linear
MIN_POSITIVE_VALUES = 30  # the gain of fewer is mostly sampling noise
MIN_POSITIVE_FRACTION = 0.25  # a sparser column, such as a border pixel, is no amount


def compute_quantiles(points: Floats) -> Floats:
    """Return up to `N_QUANTILES` evenly spaced order statistics of each column, winsorized.

    NaN values are ignored, and a column of only NaN has zeros. The result has a column for each
    column of `points`, and doesn't depend on the order of the rows.
    """
    ordered = np.sort(np.ascontiguousarray(points.T)).T
    last = np.count_nonzero(~np.isnan(ordered), axis=0) - 1
    ranks = np.linspace(0, last, min(len(points), N_QUANTILES)).round()
    n_clipped = np.round(TAIL_FRACTION * last)
    extremes, winsorized = (
        np.nan_to_num(np.take_along_axis(ordered, indices.astype(np.int64), axis=0))
        for indices in (ranks, ranks.clip(n_clipped, last - n_clipped))
    )
    return np.where(winsorized[-1] > winsorized[0], winsorized, extremes)


def compute_deviations(quantiles: Floats) -> tuple[Floats, Floats]:
    """Return each column's standard deviation, in total and within the segments between its gaps.

    A gap is a spacing that is wider than `MIN_GAP_RATIO` times the range of the `N_FLANK_VALUES`
    values on each side. Neither range may be 0, so the steps of a discrete column are no gaps.
    """
    n_values, n_columns = quantiles.shape
    ranges = quantiles[-1] - quantiles[0]
    values = (quantiles - quantiles[0]) / np.where(ranges > 0, ranges, 1)
    is_start = np.zeros(values.shape, bool)
    is_start[0], k = True, N_FLANK_VALUES
    if n_values >= 2 * k + 2:
        spans = values[k:] - values[:-k]
        below, above = spans[: -k - 1], spans[k + 1 :]
        is_wide = np.diff(values[k:-k], axis=0) > MIN_GAP_RATIO * np.maximum(below, above)
        is_start[k + 1 : -k] = is_wide & (below > 0) & (above > 0)
    segments, flat = is_start.T.cumsum() - 1, values.T.ravel()
    residuals = flat - (np.bincount(segments, flat) / np.bincount(segments))[segments]
    return ranges * values.std(axis=0), ranges * residuals.reshape(n_columns, n_values).std(axis=1)


def choose_cofactors(points: Floats, force: bool = False) -> Floats:
    """Return the cofactor of each long-tailed column, as in `ColumnScaling`, and 0 for the others.

    The criterion is that of Box and Cox, for columns without negative values: on the logarithmic
    scale, a Gaussian must have a log-likelihood that is higher by `MIN_LOG_GAIN` a row, and so must
    a Gaussian for each segment between gaps. Zeros are left out. With `force`, every column has a
    cofactor.
    """
    n_positive, n_negative = (np.count_nonzero(mask, axis=0) for mask in (points > 0, points < 0))
    is_amount = n_positive >= max(MIN_POSITIVE_VALUES, MIN_POSITIVE_FRACTION * len(points))
    is_amount &= n_negative <= TAIL_FRACTION * n_positive
    columns, cofactors = np.flatnonzero(is_amount | force), np.zeros(points.shape[1])
    magnitudes = abs(points[:, columns])
    quantiles = compute_quantiles(np.where(magnitudes > 0, magnitudes, np.nan))
    candidates = quantiles[math.floor(COFACTOR_QUANTILE * len(quantiles))]
    with np.errstate(all="ignore"):  # a constant column has a gain of NaN
        ratios = quantiles / candidates
        linear, logarithmic = compute_deviations(ratios), compute_deviations(np.arcsinh(ratios))
        log_jacobians = np.log(np.hypot(1, ratios)).mean(axis=0)
        gains = np.log(np.divide(linear, logarithmic)).min(axis=0) - log_jacobians
    is_long_tailed = (gains > MIN_LOG_GAIN) & (ratios[-1] >= MIN_LOG_RANGE)
    cofactors[columns] = np.where(is_long_tailed | force, candidates, 0)
    return cofactors
