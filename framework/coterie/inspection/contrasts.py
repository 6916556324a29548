"""The effect sizes by which each stratum of a sample differs from the other rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.data import match_dtypes
from coterie.inspection.sampling import StratifiedSample

CENTRAL_QUANTILES = (0.1, 0.9)  # the bounds of a cluster's central range
BLOCK_CELLS = 100_000  # the temporary arrays of one block fit in the processor's cache


class Contrasts(NamedTuple):
    """Arrays of shape (n_columns, n_strata). An effect is NaN if it lacks values to compare.

    Attributes
    ----------
    deltas : float array
        Cliff's delta of the stratum against the other rows.
    concentrations : float array
        The fraction of the stratum within its central range, minus that of the other rows.
    counts : int array
        The number of sampled rows that have a value.
    """

    deltas: Floats
    concentrations: Floats
    counts: Ints


def as_numbers(column: pd.Series) -> Floats:
    """Return a measurement as floats. A date is the number of seconds after the earliest one."""
    if column.dtype.kind == "M":
        column = (column - column.min()).dt.total_seconds()
    return column.to_numpy(float, na_value=np.nan)


def compare_measurements(sample: StratifiedSample, measurements: pd.DataFrame) -> Contrasts:
    """Compare each stratum with the other rows, in each column of `measurements`."""
    numbers = measurements.copy(deep=False)
    for name in measurements.columns[match_dtypes(measurements, "M")]:
        numbers[name] = as_numbers(measurements[name])
    values = numbers.to_numpy(float, na_value=np.nan).T
    n_blocks = max(1, min(len(values), values.size // BLOCK_CELLS))
    blocks = [_compare_block(sample, block) for block in np.array_split(values, n_blocks)]
    return Contrasts(*map(np.concatenate, zip(*blocks, strict=True)))


def compare_frequencies(sample: StratifiedSample, counts: Floats) -> tuple[Floats, Floats]:
    """Return the frequencies inside and outside each stratum, from its row of weighted `counts`."""
    sizes = sample.sizes[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):  # for an empty stratum, or the only one
        return counts / sizes, (counts.sum(axis=0) - counts) / (sizes.sum() - sizes)


def _compare_block(sample: StratifiedSample, values: Floats) -> Contrasts:
    """Return the contrasts of the columns that are the rows of `values`, from weighted ranks."""
    n_strata, order = len(sample.clusters) + 1, np.argsort(values)
    columns = np.arange(len(values))[:, None]
    values, strata = values[columns, order], sample.strata[order]
    is_present = ~np.isnan(values)
    weights, bins = sample.weights[order] * is_present, (columns * n_strata + strata).ravel()

    def sum_by_stratum(cells: Floats) -> Floats:
        sums = np.bincount(bins, cells.ravel(), len(values) * n_strata)
        return sums.reshape(-1, n_strata).astype(float)

    counts, sizes = sum_by_stratum(is_present).astype(np.int64), sum_by_stratum(weights)
    below, at_or_below = _sum_preceding_weights(values, weights)
    by_stratum = np.argsort(np.where(is_present, strata, n_strata).astype(np.int16), kind="stable")
    offsets = np.rint(np.multiply.outer(CENTRAL_QUANTILES, counts - 1)).astype(np.int64)
    ends = (counts.cumsum(axis=1) - counts + offsets).clip(0, values.shape[1] - 1)
    low, high = by_stratum[columns, ends]
    is_central = values >= values[columns, low][columns, strata]
    is_central &= values <= values[columns, high][columns, strata]
    central = sum_by_stratum(weights * is_central)
    other_central = at_or_below[columns, high] - below[columns, low] - central
    has_others = counts < counts.sum(axis=1, keepdims=True)
    other_sizes = np.where(has_others, sizes.sum(axis=1, keepdims=True) - sizes, np.nan)
    with np.errstate(invalid="ignore"):  # for a stratum with no values
        deltas = (sum_by_stratum(weights * (below + at_or_below)) / sizes - sizes) / other_sizes - 1
        return Contrasts(deltas, central / sizes - other_central / other_sizes, counts)


def _sum_preceding_weights(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weight below each cell of the sorted rows `values`, and that at or below it."""
    cumulative = weights.cumsum(axis=1)
    differs = np.pad(values[:, 1:] != values[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    below = np.maximum.accumulate(np.where(differs[:, :-1], cumulative - weights, 0), axis=1)
    run_ends = np.where(differs[:, 1:], cumulative, np.inf)
    return below, np.minimum.accumulate(run_ends[:, ::-1], axis=1)[:, ::-1]
