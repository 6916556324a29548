"""Sums of Gaussians over cells of points, to float64 precision."""

import math

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import kernel
from coterie.stages.potentials.gaussian.cells import Cells
from coterie.stages.potentials.protocol import Suppression

SQUARED_CUTOFF = 45.0  # exp(-45) = 3e-20 is below the rounding error of a sum
BLOCK_SIZE = 512  # the squared distances of this many points fit the L1 cache
NEGLIGIBLE_TERM = 2e-5  # per unit of weight; below the error of a local expansion

MAX_EXPONENT = 600.0  # avoids slow subnormal numbers
LN2_HIGH, LN2_LOW = 0.693359375, -2.1219444005469058e-4  # ln 2, split so that n * high is exact
# Adding this to an integer leaves its biased exponent in the low mantissa bits.
EXPONENT_SHIFT = 2.0**52 + 1023
TAYLOR_COEFFICIENTS = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@kernel(fastmath={"contract"})
def _compute_decay(x: float) -> float:
    """Compute exp(-x) for x >= -700 by Cody-Waite range reduction, which vectorizes.

    exp(-x) = 2^n exp(f) with |f| <= ln(2) / 2, so the Taylor remainder is below 0.35^13 / 13! =
    2e-16.
    """
    x = min(x, MAX_EXPONENT)
    n = np.rint(x * (-1 / math.log(2)))
    fraction = -x - n * LN2_HIGH - n * LN2_LOW
    series = 0.0
    for coefficient in TAYLOR_COEFFICIENTS:
        series = series * fraction + coefficient
    bits = np.float64(n + EXPONENT_SHIFT).view(np.int64) << 52
    return series * float(np.int64(bits).view(np.float64))


@kernel(fastmath={"contract"})
def _fill_squared_distances(point: Floats, columns: Floats, start: int, squared: Floats) -> None:
    """Fill `squared` with the squared distances from `point` to ``columns[:, start:]``."""
    # Processing two features per pass halves the memory traffic to `squared`.
    is_odd, first = len(point) % 2, columns[0, start:]
    x = point[0]
    for other in range(len(squared)):
        squared[other] = (first[other] - x) ** 2 if is_odd else 0.0
    for feature in range(is_odd, len(point), 2):
        x, xs = point[feature], columns[feature, start:]
        y, ys = point[feature + 1], columns[feature + 1, start:]
        for other in range(len(squared)):
            squared[other] += (xs[other] - x) ** 2 + (ys[other] - y) ** 2


@kernel(fastmath={"contract", "reassoc"})
def _compute_distance(point: Floats, anchor: Floats) -> float:
    """Return the Euclidean distance from `point` to `anchor`."""
    squared = 0.0
    for feature in range(len(point)):
        squared += (point[feature] - anchor[feature]) ** 2
    return math.sqrt(squared)


@kernel(fastmath={"contract", "reassoc"})
def sum_gaussians(points: Floats, cells: Cells, start: int, stop: int) -> Floats:
    """Compute the direct Gauss transform at `points`, over the sources from `start` to `stop`.

    Cells beyond the cutoff are pruned by the triangle inequality, which omits less than
    exp(-SQUARED_CUTOFF) per unit of weight. A point's sum is independent of the other `points`.
    """
    sums, is_near, buffer = np.zeros(len(points)), np.zeros(len(points)), np.zeros(BLOCK_SIZE)
    for cell in range(len(cells.extents)):
        first, last = max(start, cells.starts[cell]), min(stop, cells.starts[cell + 1])
        for point in range(len(points) if first < last else 0):
            distance = _compute_distance(points[point], cells.anchors[cell])
            is_near[point] = distance - cells.extents[cell] <= math.sqrt(SQUARED_CUTOFF)
        for block in range(first, last, BLOCK_SIZE):
            squared, weights = buffer[: min(BLOCK_SIZE, last - block)], cells.weights[block:]
            for point in range(len(points)):
                if is_near[point]:
                    _fill_squared_distances(points[point], cells.columns, block, squared)
                    total = 0.0
                    for other in range(len(squared)):
                        total += weights[other] * _compute_decay(squared[other])
                    sums[point] += total
    return sums


@kernel(fastmath={"contract"})
def suppress_around(
    center: Floats,
    height: float,
    squash: float,
    cells: Cells,
    span: tuple[int, int],
    totals: Suppression,
) -> None:
    """Apply Chiu's suppression around `center` to the rows whose indices are within `span`.

    A radius is 2 units of `cells`. A skipped row would lose less than ``height *
    exp(-SQUARED_CUTOFF)``. Row indices increase within each cell, so binary search finds the span,
    whose `totals` stay in the cache across cells.
    """
    buffer, losses, distances = np.zeros(BLOCK_SIZE), np.zeros(BLOCK_SIZE), np.zeros(BLOCK_SIZE)
    rate = 1 / squash**2
    for cell in range(len(cells.extents)):
        distance = _compute_distance(center, cells.anchors[cell])
        if distance - cells.extents[cell] > squash * math.sqrt(SQUARED_CUTOFF):
            continue
        start = cells.starts[cell]
        members = cells.order[start : cells.starts[cell + 1]]
        last = start + np.searchsorted(members, span[1])
        for block in range(start + np.searchsorted(members, span[0]), last, BLOCK_SIZE):
            squared, rows = buffer[: min(BLOCK_SIZE, last - block)], cells.order[block:]
            _fill_squared_distances(center, cells.columns, block, squared)
            n_near = 0
            for point in range(len(squared)):
                n_near += squared[point] * rate <= SQUARED_CUTOFF
            if n_near == 0:
                continue
            for point in range(len(squared)):
                losses[point] = height * _compute_decay(squared[point] * rate)
                distances[point] = math.sqrt(squared[point]) / 2
            for point in range(len(squared)):
                row = np.uint64(rows[point])
                totals.losses[row] += losses[point]
                totals.distances[row] = min(totals.distances[row], distances[point])


@kernel(fastmath={"contract", "reassoc"})
def expand_around(
    origin: Floats, extent: float, cells: Cells, start: int, stop: int
) -> tuple[float, Floats, Floats]:
    """Return the terms of the expansion in `local`, over the sources from `start` to `stop`.

    They are the constant, the gradient, and F for the quadratic form F F'. A remote block of
    sources adds only a constant: its largest contribution within `extent` of `origin`.
    """
    constant, gradient, n_filled = 0.0, np.zeros(len(origin)), 0
    factors = np.empty((len(origin), stop - start))
    buffer, terms, scales = np.zeros(BLOCK_SIZE), np.zeros(BLOCK_SIZE), np.zeros(BLOCK_SIZE)
    for first in range(start, stop, BLOCK_SIZE):
        squared, weights = buffer[: min(BLOCK_SIZE, stop - first)], cells.weights[first:]
        _fill_squared_distances(origin, cells.columns, first, squared)
        ceiling, total_weight = 0.0, 0.0
        for point in range(len(squared)):
            exponent = squared[point] - 2 * extent * math.sqrt(squared[point])
            scales[point] = weights[point] * _compute_decay(exponent)
            ceiling += scales[point]
            total_weight += weights[point]
        if ceiling <= NEGLIGIBLE_TERM * total_weight:
            constant += ceiling
            continue
        for point in range(len(squared)):
            terms[point] = weights[point] * _compute_decay(squared[point])
            scales[point] = math.sqrt((2 * terms[point] + scales[point]) * (4 / 6))
            constant += terms[point]
        for feature, value in enumerate(origin):
            sources, out, total = cells.columns[feature, first:], factors[feature, n_filled:], 0.0
            for point in range(len(squared)):
                total += terms[point] * (sources[point] - value)
                out[point] = scales[point] * (sources[point] - value)
            gradient[feature] += 2 * total
        n_filled += len(squared)
    return constant, gradient, factors[:, :n_filled]


@kernel(fastmath={"contract"})
def sum_profiles(
    columns: Floats, span: tuple[int, int], modes: Floats, tables: Floats, steps: Floats, near: Ints
) -> Floats:
    """Sum exp(-t²) G(t) over the `near` modes, for each point within `span`.

    t is the distance to the mode, clipped to the end of that mode's table. G is interpolated
    linearly between entries `steps` apart, which is an upper bound because G is convex.
    """
    sums, buffer, decays = np.zeros(span[1] - span[0]), np.zeros(BLOCK_SIZE), np.zeros(BLOCK_SIZE)
    n_intervals = tables.shape[1] - 2
    for block in range(0, len(sums), BLOCK_SIZE):
        knots, out = buffer[: min(BLOCK_SIZE, len(sums) - block)], sums[block:]
        for mode in near:
            table, step = tables[mode], steps[mode]
            _fill_squared_distances(modes[mode], columns, span[0] + block, knots)
            for point in range(len(knots)):
                distance = min(math.sqrt(knots[point]), step * n_intervals)
                knots[point], decays[point] = distance / step, _compute_decay(distance * distance)
            for point in range(len(knots)):
                knot = np.uint32(knots[point])
                increment = (knots[point] - knot) * (table[knot + 1] - table[knot])
                out[point] += decays[point] * (table[knot] + increment)
    return sums
