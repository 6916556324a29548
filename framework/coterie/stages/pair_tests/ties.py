"""Dequantization and duplicate detection, as ties are spurious modes for any pair test."""

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import find_first_occurrences, order_columns
from coterie.neighbors import find_nearest_points

MIN_TIED_FRACTION = 0.1  # with fewer tied values, the quantization is too fine to affect a test
GRID_TOLERANCE = 0.1  # in steps: the error from writing grid values with few decimals
MAX_STEP_RATIO = 1.9  # of adjacent steps: logarithms of counts reach 1.7, and a missing level 2
MIN_RELATIVE_STEP = 0.2  # of the median distance to the nearest row, which a finer grid can't bias
N_SPACING_QUERIES = 256  # enough for that median
MIN_CLUSTER_FRACTION = 0.05  # a row with this frequency can be a cluster by itself


def grid_steps(rows: Floats) -> Floats:
    """Estimate each feature's quantization step as the median gap between its distinct values.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)

    Returns
    -------
    float array of shape (n_features,)
        The step is 0 for a feature that is constant or has few ties. Every step is 0 for binary
        data with more possible rows than samples, where jitter only adds noise.
    """
    gaps = np.diff(np.sort(rows.T), axis=1)
    steps = np.zeros(rows.shape[1])
    n_gaps = np.count_nonzero(gaps, axis=1)
    if n_gaps.max() == 1 and n_gaps.sum() > np.log2(len(rows)):
        return steps
    is_quantized = (n_gaps > 0) & (n_gaps < (1 - MIN_TIED_FRACTION) * gaps.shape[1])
    for feature in np.flatnonzero(is_quantized):
        steps[feature] = np.quantile(gaps[feature][gaps[feature] > 0], 0.5, method="lower")
    return steps


def spread_ties(rows: Floats, rng: np.random.Generator) -> Floats:
    """Dequantize `rows` by adding triangular jitter of up to one grid step.

    The resulting density interpolates linearly between the counts of adjacent grid values. A grid
    that is much finer than the distance between neighboring rows is harmless, and gets no jitter.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)
    rng : numpy.random.Generator

    Returns
    -------
    float array of shape (n_samples, n_features)
        A new array, or `rows` itself if no feature is quantized.
    """
    steps = grid_steps(rows)
    if not steps.any():
        return rows
    counts = np.bincount(find_first_occurrences(rows), minlength=len(rows))
    is_frequent = counts >= max(2, MIN_CLUSTER_FRACTION * len(rows))
    if counts[is_frequent].sum() == len(rows) and not _is_grid(
        rows, steps, is_frequent, counts > 0
    ):
        return rows  # a few isolated points, each of which is a cluster
    queries = rows[:: len(rows) // N_SPACING_QUERIES + 1]
    spacing = np.median(find_nearest_points(queries, rows, 2).distances[:, 1])
    order = order_columns(rows)
    features = order[steps[order] > MIN_RELATIVE_STEP * spacing]
    points = rows.copy() if len(features) else rows
    for feature in features:
        indices, _, widths = _measure_grid(rows[:, feature], steps[feature])
        below, above = widths.take([indices - 1, indices], mode="clip")
        points[:, feature] += rng.triangular(-below, 0, above)
    return points


def find_originals(rows: Floats) -> Ints:
    """Map each duplicate row to its first occurrence.

    Equal rows are not duplicates if quantization explains them, that is, if the adjacent grid cells
    are occupied too. Nor are rows that each make up at least 5% of the data.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)

    Returns
    -------
    int array of shape (n_samples,)
        The index of the first occurrence of each duplicate, and the own index of any other row.
    """
    indices = np.arange(len(rows))
    steps = grid_steps(rows)
    if not steps.any():
        return indices
    originals = find_first_occurrences(rows)
    counts = np.bincount(originals, minlength=len(rows))
    is_duplicated = (counts > 1) & (counts < MIN_CLUSTER_FRACTION * len(rows))
    if not is_duplicated.any() or _is_grid(rows, steps, is_duplicated, counts > 0):
        return indices
    return np.where(is_duplicated[originals], originals, indices)


def _is_grid(rows: Floats, steps: Floats, is_query: Bools, is_distinct: Bools) -> bool:
    """Return whether most query rows have another distinct row in an adjacent grid cell."""
    grids = (_measure_grid(rows[:, feature], steps[feature]) for feature in np.flatnonzero(steps))
    cells = np.column_stack([np.append(0, np.cumsum(g / widths))[i] for i, g, widths in grids])
    gaps = find_nearest_points(cells[is_query], cells[is_distinct], 2).distances[:, 1]
    return bool(np.median(np.abs(gaps - 1)) < GRID_TOLERANCE)


def _measure_grid(column: Floats, step: float) -> tuple[Ints, Floats, Floats]:
    """Return each value's index among the distinct ones, their gaps, and the step in each gap.

    The local step exceeds `step` where the grid widens gradually, as on a logarithmic scale.
    """
    values, indices, counts = np.unique(column, return_inverse=True, return_counts=True)
    gaps = np.diff(values)
    padded = np.pad(gaps, 1, constant_values=np.inf)
    is_gradual = gaps < MAX_STEP_RATIO * np.minimum(padded[:-2], padded[2:])
    is_gradual &= np.minimum(counts[:-1], counts[1:]) > 1
    return indices, gaps, np.where(is_gradual, np.maximum(gaps, step), step)
