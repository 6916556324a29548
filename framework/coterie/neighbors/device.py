"""Exhaustive Euclidean search on an Array API device."""

import math
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import report_progress
from coterie.compute.devices import Device, to_host

TILE_CELLS = 2**25  # 256 MB of float64 fits any GPU, and amortizes the overhead of a call
N_EXTRA_CANDIDATES = 3  # the rounding of a product may swap the k-th neighbor with the next ones


def search_on_device(
    device: Device, rows: Floats, others: Floats, k: int, origin: Floats
) -> tuple[Ints, Floats]:
    """Find the `k` nearest of `others` to each row.

    One matrix product ranks the points by |y|² - 2 x.y. The distances to the best are then computed
    from differences, so that equal rows are at 0.

    Parameters
    ----------
    device : Device
    rows : array of shape (n_samples, n_features)
    others : array of shape (n_others, n_features)
    k : int
        At most n_others.
    origin : float array of shape (n_features,)
        A point near `others`, which avoids cancellation. Its dtype is that of the computation.

    Returns
    -------
    indices, distances : arrays of shape (n_samples, k)
        Sorted by (distance, index).
    """
    xp, dtype, (n_others, n_features) = device.xp, origin.dtype, others.shape
    points, center = device.upload(others, dtype), device.upload(origin, dtype)
    offsets = points - center
    factors = xp.concat([-2 * offsets, xp.sum(offsets * offsets, axis=1, keepdims=True)], axis=1)
    n_candidates = min(k + N_EXTRA_CANDIDATES, n_others)
    tile_size = max(1, TILE_CELLS // max(n_others, n_candidates * n_features))
    indices, squared = np.empty((len(rows), k), np.int64), np.empty((len(rows), k))
    for start in range(0, len(rows), tile_size):
        tile = slice(start, start + tile_size)
        queries = device.upload(rows[tile], dtype)
        keys = xp.concat([queries - center, xp.ones_like(queries[:, :1])], axis=1) @ factors.T
        candidates = xp.sort(_select_smallest(device, keys, n_candidates), axis=1)
        neighbors = xp.take(points, xp.reshape(candidates, (-1,)), axis=0)
        differences = xp.reshape(neighbors, (-1, n_candidates, n_features)) - queries[:, None, :]
        exact = xp.sum(differences * differences, axis=2)
        ranks = xp.argsort(exact, axis=1, stable=True)[:, :k]
        indices[tile] = to_host(xp.take_along_axis(candidates, ranks, axis=1))
        squared[tile] = to_host(xp.take_along_axis(exact, ranks, axis=1))
        report_progress("Finding neighbors", min(tile.stop, len(rows)), len(rows))
    return indices, np.sqrt(squared, out=squared)


def _select_smallest(device: Device, keys: Any, k: int) -> Any:
    """Return the columns of the `k` smallest keys of each row, which the Array API lacks.

    The columns form strided groups. The k smallest keys lie in the k groups of smallest minimum, or
    in the remainder, so two sorts of about sqrt(k n_columns) keys replace a sort of all.
    """
    xp, (n_rows, n_columns) = device.xp, keys.shape
    group_size = math.isqrt(n_columns // k)
    if group_size <= 2:  # the two sorts would be as long as one
        return xp.argsort(keys, axis=1, stable=True)[:, :k]
    n_groups = n_columns // group_size
    n_grouped, columns = n_groups * group_size, xp.arange(n_columns, device=device.device)
    minima = xp.min(xp.reshape(keys[:, :n_grouped], (n_rows, group_size, n_groups)), axis=1)
    groups = xp.argsort(minima, axis=1, stable=True)[:, None, :k]
    members = xp.reshape(groups + columns[:n_grouped:n_groups][:, None], (n_rows, -1))
    remainder = xp.broadcast_to(columns, keys.shape)[:, n_grouped:]
    candidates = xp.concat([members, remainder], axis=1)
    ranks = xp.argsort(xp.take_along_axis(keys, candidates, axis=1), axis=1, stable=True)
    return xp.take_along_axis(candidates, ranks[:, :k], axis=1)
