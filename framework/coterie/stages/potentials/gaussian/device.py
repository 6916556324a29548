"""Upper bounds from all pairs, computed on the Array API device that holds the data."""

from typing import Any

import numpy as np

from coterie.arrays import Floats
from coterie.compute import report_progress
from coterie.compute.devices import Device, to_host

TILE_SIZE = 4096  # 64 MB of pairs fits any GPU, and amortizes the overhead of a call
FLOAT32 = np.finfo(np.float32)


def compute_device_bounds(device: Device, columns: Floats, weights: Floats) -> Floats:
    """Bound each point's weighted sum of exp(-d²), by float32 matrix products over all pairs.

    With n features, -|x - y|² = 2 x.y - |x|² - |y|² has an error below 2 (n + 3) eps (|x|² + |y|²).
    The squared norms are reduced by that fraction, so no exponent is underestimated.

    Parameters
    ----------
    device : Device
    columns : matrix of shape (n_features, n_points)
        The coordinates. The bounds are tightest if they are centered.
    weights : float array of shape (n_points,)

    Returns
    -------
    bounds : float array of shape (n_points,)
        Infinite if the precision of float32 is insufficient for these points.
    """
    xp, (n_features, n_points), max_weight = device.xp, columns.shape, float(weights.max())
    norm_error = 2 * (n_features + 3) * device.measure_matmul_epsilon()
    with np.errstate(over="ignore"):
        points = device.upload(columns).T
        norms = xp.sum(points * points, axis=1)
    if norm_error * max(float(xp.max(norms)), 1) > 1:
        return np.full(n_points, np.inf)
    sums = _sum_tiles(xp, points, norms * (1 - norm_error), device.upload(weights / max_weight))
    # Allow for rounding in the sums and in both factors of each term, and for underflow.
    error_factor = 1 + (TILE_SIZE + n_points / TILE_SIZE) * float(FLOAT32.eps) + norm_error
    bounds: Floats = (sums + n_points * float(FLOAT32.tiny)) * (error_factor * max_weight)
    return bounds


def _sum_tiles(xp: Any, points: Any, norms: Any, weights: Any) -> Floats:
    """Return the sums by Array API calls on tiles of pairs, each of which serves both its ends."""
    n_points, ones, exponents = points.shape[0], xp.ones_like(norms)[:, None], -norms[:, None]
    left = xp.concat([points, exponents, ones], axis=1)
    right = xp.concat([2 * points, ones, exponents], axis=1)
    tiles = [
        slice(start, min(start + TILE_SIZE, n_points)) for start in range(0, n_points, TILE_SIZE)
    ]
    totals = [xp.zeros_like(weights[tile]) for tile in tiles]
    for row, rows in enumerate(tiles):
        for column, columns in enumerate(tiles[row:], row):
            values = xp.exp(left[rows, :] @ right[columns, :].T)
            totals[row] += values @ weights[columns]
            if column > row:
                totals[column] += weights[rows] @ values
        # Synchronizes with the device, so that Ctrl-C is handled.
        totals[row] = to_host(totals[row])
        report_progress("Bounding potentials", row + 1, len(tiles))
    return np.concatenate(totals, dtype=float)
