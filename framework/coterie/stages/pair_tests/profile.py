"""The density of two sets of rows along the line through their means."""

import math

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute.kernels import inner_kernel, kernel

HALF_WIDTH = 5 / 8  # of the window around 1/2, which includes the top of each mode
MEAN_COSINE = -math.sin(2 * math.pi * HALF_WIDTH) / (2 * math.pi * HALF_WIDTH)  # in that window
MODE_RADIUS, MIDDLE_RADIUS = 1 / 4, 3 / 16  # of the windows whose kNN densities are compared


@kernel
def measure_profile(
    rows: Floats, log_density: Floats, first: Ints, second: Ints
) -> tuple[Floats, float, float]:
    """Project two sets of rows so that their means are at 0 and 1, and measure the valley at 1/2.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)
    log_density : float array of shape (n_samples,)
    first, second : int arrays
        The indices of each set.

    Returns
    -------
    values : float array
        The coordinates of both sets.
    z : float
        The score statistic for a term cos(2 pi x) in the log density of `values`. Its weights are
        symmetric and have a mean of 0, so its expectation is 0 where that density is linear.
    drop : float
        The mean `log_density` around 0 or 1, whichever is higher, minus that around 1/2.
    """
    indices = np.concatenate((first, second))
    values = _project_leave_one_out(rows, indices, len(first))
    score, variance = 0.0, 1.0
    for value in values:
        if abs(value - 0.5) < HALF_WIDTH:
            weight = math.cos(2 * math.pi * value) - MEAN_COSINE
            score += weight
            variance += weight * weight
    mode = max(
        _average_window(values, indices, log_density, 0.0, MODE_RADIUS),
        _average_window(values, indices, log_density, 1.0, MODE_RADIUS),
    )
    middle = _average_window(values, indices, log_density, 0.5, MIDDLE_RADIUS)
    return values, score / math.sqrt(variance), mode - middle if middle > -math.inf else math.inf


@kernel(fastmath={"contract", "reassoc"})
def _project_leave_one_out(rows: Floats, indices: Ints, n_first: int) -> Floats:
    """Project ``rows[indices]`` with a first-order leave-one-out correction.

    The mean of the first `n_first` rows is at 0, and the mean of the others is at 1. Each row
    biases the direction towards itself, which in high dimensions separates any two sets. The bias
    that is removed is the row's squared distance from the line, divided by the number of other rows
    in its set and by the squared distance between the means.
    """
    n_rows, n_features = len(indices), rows.shape[1]
    means, norm_squared = np.zeros((2, n_features)), 0.0
    for row in range(n_rows):
        side, weight = (0, 1 / n_first) if row < n_first else (1, 1 / (n_rows - n_first))
        for feature in range(n_features):
            means[side, feature] += weight * rows[indices[row], feature]
    for feature in range(n_features):
        norm_squared += (means[1, feature] - means[0, feature]) ** 2
    values = np.empty(n_rows)
    for row in range(n_rows):
        side, size = (0, n_first) if row < n_first else (1, n_rows - n_first)
        dot = squared = 0.0
        for feature in range(n_features):
            offset = rows[indices[row], feature] - means[side, feature]
            dot += offset * (means[1, feature] - means[0, feature])
            squared += offset * offset
        bias = (squared - dot * dot / norm_squared) / max(size - 1, 1)
        corrected = dot - bias if side else dot + bias
        values[row] = side + corrected / norm_squared if norm_squared else 0.0
    return values


@inner_kernel
def _average_window(
    values: Floats, indices: Ints, log_density: Floats, center: float, radius: float
) -> float:
    """Return the mean log density of the rows within `radius` of `center`, or -inf if none is."""
    total, count = 0.0, 0
    for row in range(len(values)):
        is_inside = abs(values[row] - center) < radius
        total += is_inside * log_density[indices[row]]
        count += is_inside
    return total / count if count else -math.inf
