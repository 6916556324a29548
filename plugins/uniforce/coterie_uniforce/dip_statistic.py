"""The dip of Hartigan and Hartigan (Annals of Statistics 13, 1985)."""

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import kernel


@kernel
def compute_dip(values: Floats) -> float:
    """Compute the dip: the sup-norm distance from the ECDF to the nearest unimodal CDF.

    In counts, the ECDF steps from i to i + 1 at ``values[i]``. A unimodal CDF is convex and then
    concave, so the best one follows the greatest convex minorant below the modal interval and the
    least concave majorant above it. The interval shrinks to where the two hulls are furthest apart,
    until `max_error` outside it, which is twice the dip, is at least the gap inside.

    Parameters
    ----------
    values : float array of shape (n,)
        In increasing order.

    Returns
    -------
    float
        The dip, between 1 / (2 n) and 1 / 4.
    """
    n = len(values)
    minorant, majorant = np.empty(n), np.empty(n)
    lower, upper = np.empty(n, np.int64), np.empty(n, np.int64)
    low, high, max_error = n - n, n - 1, 1.0  # a literal 0 would compile the hull twice
    while low < high:
        n_lower = _build_hull(values, low, high, 1.0, lower, minorant)
        n_upper = _build_hull(values, low, high, -1.0, upper, majorant)
        max_gap, new_low, new_high = 0.0, low, high
        i = j = 0
        while i < n_lower and j < n_upper:
            # The largest gap is between a vertex of one hull and a segment of the other.
            vertex = min(lower[i], upper[j])
            gap = majorant[vertex] + 1 - minorant[vertex]
            if gap > max_gap:
                max_gap, new_low, new_high = gap, lower[i - (lower[i] > vertex)], upper[j]
            i, j = i + (lower[i] == vertex), j + (upper[j] == vertex)
        if max_gap <= max_error:
            break
        for step in range(low, new_low + 1):
            max_error = max(max_error, step + 1 - minorant[step])
        for step in range(new_high, high + 1):
            max_error = max(max_error, majorant[step] + 1 - step)
        if new_low == low and new_high == high:
            break
        low, high = new_low, new_high
    return max_error / (2 * n)


@kernel
def _build_hull(
    values: Floats, low: int, high: int, sign: float, vertices: Ints, heights: Floats
) -> int:
    """Compute a convex hull of the points (values[i], i) by Andrew's monotone chain algorithm.

    It is the lower hull for `sign` 1 and the upper hull for -1, over low <= i <= high. Fill
    `vertices` and the hull's `heights` at each point, and return the number of vertices.
    """
    count = 0
    for point in range(low, high + 1):
        while count >= 2:
            a, b = vertices[count - 2], vertices[count - 1]
            cross = (values[b] - values[a]) * (point - b) - (values[point] - values[b]) * (b - a)
            if sign * cross > 0:
                break
            count -= 1
        vertices[count] = point
        count += 1
    for segment in range(count - 1):
        a, b = vertices[segment], vertices[segment + 1]
        span = values[b] - values[a]
        for point in range(a, b):
            heights[point] = a + (b - a) * (values[point] - values[a]) / span if span else point
    heights[high] = high
    return count
