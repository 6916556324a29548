"""Upper bounds for any data, from one float32 evaluation of each pair within a cutoff.

One matrix product computes the exponents 2 x.y - |x|² - |y|². With d features and unit roundoff u,
its error is below (d + 5) u (|x| + |y|)² <= 2 (d + 5) u (|x|² + |y|²). Reducing each squared norm
by that fraction makes every exponent an upper bound. The polynomial exponential and the sums lose
less than `RELATIVE_ERROR`, and each pair beyond the cutoff contributes at most
exp(-SQUARED_CUTOFF) per unit of weight.
"""

import math
import threading
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from coterie.arrays import Floats
from coterie.compute import kernel, map_chunks, map_items
from coterie.stages.potentials.gaussian.cells import Cells, find_near_cells

Floats32 = NDArray[np.float32]

SQUARED_CUTOFF = 20.0  # a million points beyond it contribute at most 0.002
TILE_ROWS, TILE_COLUMNS = 256, 768  # large enough for a fast product, small enough for the cache
STRIP_ROWS = 4 * TILE_ROWS  # the rows that share one copy of the points within the cutoff
UNIT_ROUNDOFF = 2.0**-24
RELATIVE_ERROR = 1.4e-4  # up to 8e-5 from the cubic, and 768 u = 5e-5 from a tile's sums
MAX_COORDINATE = 1e15  # its square is finite in float32, and clipping only reduces distances
MIN_WEIGHT = 2.0**-60  # relative to the largest; keeps products above the subnormal range

MIN_POWER = np.float32(-60)
# Adding this rounds to an integer, and leaves its biased exponent in the low mantissa bits.
EXPONENT_SHIFT = np.float32(2**23 + 127)
# The minimax cubic for 2^f on |f| <= 1/2, whose relative error is 7.5e-5.
C3, C2, C1, C0 = map(np.float32, [0.05517167, 0.24261113, 0.69326099, 0.99992807])


def compute_pair_bounds(cells: Cells) -> Floats:
    """Return an upper bound on the potential of each point, in the order of `cells`."""
    n_points = len(cells.weights)
    factors = np.vstack(map_chunks(partial(_build_factors, cells.columns), n_points, STRIP_ROWS))
    max_weight = cells.weights.max()
    weights = np.maximum(cells.weights / max_weight, MIN_WEIGHT).astype(np.float32)
    is_near, sizes = find_near_cells(cells, SQUARED_CUTOFF), np.diff(cells.starts)
    totals, lock = np.zeros(n_points), threading.Lock()

    def add_strip(strip: tuple[int, int, int]) -> None:
        cell, start, stop = strip
        is_included = is_near[cell].repeat(sizes)[start:]
        others = slice(start, None) if is_included.all() else start + np.flatnonzero(is_included)
        sums = _sum_strip(stop - start, factors[others], weights[others])
        with lock:
            totals[others] += sums

    strips = [
        (cell, *span)
        for cell, (start, stop) in enumerate(pairwise(cells.starts.tolist()))
        for span in _split_range(start, stop, STRIP_ROWS)
    ]
    map_items(add_strip, strips, "Bounding potentials")
    cutoff_error = cells.weights.sum() * math.exp(-SQUARED_CUTOFF)
    bounds: Floats = totals * (max_weight * (1 + RELATIVE_ERROR)) + cutoff_error
    return bounds


def _build_factors(columns: Floats, start: int, stop: int) -> Floats32:
    """Return one row of factors for each point from `start` to `stop`.

    The dot product of two rows, with the last two entries of one swapped, is an upper bound on the
    base-2 exponent of that pair.
    """
    columns = columns[:, start:stop].clip(-MAX_COORDINATE, MAX_COORDINATE)
    n_features, n_points = columns.shape
    norm_factor = 1 - 2 * (n_features + 5) * UNIT_ROUNDOFF
    factors = np.ones((n_features + 2, n_points), np.float32)
    factors[:-2] = columns * math.sqrt(2 / math.log(2))
    factors[-1] = np.einsum("ij,ij->j", columns, columns) * (-norm_factor / math.log(2))
    return np.ascontiguousarray(factors.T)


def _split_range(start: int, stop: int, max_length: int) -> list[tuple[int, int]]:
    """Split a range into nearly equal spans, because a short span makes a slow product."""
    n_spans = math.ceil((stop - start) / max_length)
    cuts = (start + (stop - start) * cut // n_spans for cut in range(n_spans))
    return list(pairwise([*cuts, stop]))


def _sum_strip(n_rows: int, factors: Floats32, weights: Floats32) -> Floats:
    """Return each point's sum over the pairs that include one of the first `n_rows` points."""
    sums, buffer = np.zeros(len(factors)), np.empty(TILE_ROWS * TILE_COLUMNS, np.float32)
    for top, bottom in _split_range(0, n_rows, TILE_ROWS):
        tile = np.hstack([factors[top:bottom, :-2], factors[top:bottom, :-3:-1]])
        for start, stop in [(top, bottom), *_split_range(bottom, len(factors), TILE_COLUMNS)]:
            powers = buffer[: len(tile) * (stop - start)].reshape(len(tile), -1)
            _add_tile(np.matmul(tile, factors[start:stop].T, out=powers), top, start, weights, sums)
    return sums


@kernel(fastmath={"contract"})
def _compute_exp2(x: np.float32) -> np.float32:
    """Approximate 2^x for x in [-60, 0] by range reduction, with relative error below 8e-5.

    2^x = 2^n 2^f for an integer n and |f| <= 1/2, and 2^f is a minimax cubic. Other x are clipped.
    """
    x = min(max(x, MIN_POWER), np.float32(0))
    rounded = np.float32(x + EXPONENT_SHIFT)
    f = x - (rounded - EXPONENT_SHIFT)
    integer_power = np.int32(rounded.view(np.int32) << 23).view(np.float32)
    return (((C3 * f + C2) * f + C1) * f + C0) * integer_power


@kernel(fastmath={"contract", "reassoc"})
def _add_tile(powers: Floats32, top: int, start: int, weights: Floats32, sums: Floats) -> None:
    """Accumulate the symmetric matrix-vector product of ``2 ** powers`` and `weights`.

    Each pair is added once to both of its points. A diagonal tile contains both orders of a pair,
    so only its row sums are added.
    """
    n_rows, n_columns = powers.shape
    column_weights, column_sums = weights[start:], np.zeros(n_columns, np.float32)
    for row in range(n_rows):
        weight, total = weights[top + row], np.float32(0)
        for column in range(n_columns):
            value = _compute_exp2(powers[row, column])
            total += value * column_weights[column]
            column_sums[column] += value * weight
        sums[top + row] += total
    if start != top:
        for column in range(n_columns):
            sums[start + column] += column_sums[column]
