"""Upper bounds for a compact group of points, from a second-order Taylor expansion.

Take the group's mean as the origin. For a point x of the group and any point v of weight w, let
k = w exp(-|v|²). The potential at x is exp(-|x|²) sum k exp(2 x.v). Comparing power series,
exp(s) <= 1 + s + s² (2 + exp(a)) / 6 for |s| <= a. If |x| <= T, this holds with a = 2 T |v|, which
yields a quadratic in x whose coefficients take one pass over the points. The bound exceeds the
potential by O(T |x|²).
"""

import numpy as np
from scipy.spatial.distance import cdist

from coterie.arrays import Floats
from coterie.compute import block_rows, map_chunks
from coterie.stages.potentials.gaussian.cells import Cells
from coterie.stages.potentials.gaussian.sums import expand_around

# The group radius grows with the number of features, because the rows of a peak are farther apart
# and each direction contributes less.
N_FEATURES, GROUP_RADII = (8, 32), (0.5, 1.3)
MAX_GROUPS = 16  # about one per peak
N_TEMPORARIES = 4  # the arrays of a block's size that must fit in the cache together


def compute_local_bounds(cells: Cells, points: Floats, min_group_size: float) -> Floats:
    """Group `points` by leader clustering, and bound the potentials in each large group.

    Parameters
    ----------
    cells : Cells
        All the weighted points.
    points : matrix of shape (n_points, n_features)
        The points to bound. The first ungrouped point leads the next group.
    min_group_size : float
        The size below which exact evaluation is cheaper than an expansion.

    Returns
    -------
    bounds : float array of shape (n_points,)
        Infinite for points that are in no large group.
    """
    bounds, ungrouped = np.full(len(points), np.inf), np.arange(len(points))
    radius = np.interp(points.shape[1], N_FEATURES, GROUP_RADII)
    for _ in range(MAX_GROUPS):
        if len(ungrouped) < min_group_size:
            break
        is_near = cdist(points[ungrouped[:1]], points[ungrouped])[0] <= radius
        group, ungrouped = ungrouped[is_near], ungrouped[~is_near]
        if len(group) >= min_group_size:
            bounds[group] = _evaluate_expansion(cells, points[group])
    return bounds


def _evaluate_expansion(cells: Cells, points: Floats) -> Floats:
    origin = points.mean(axis=0)
    x = points - origin
    x_squared = np.einsum("ij,ij->i", x, x)
    extent = np.sqrt(x_squared.max())

    def compute_coefficients(start: int, stop: int) -> tuple[float, Floats, Floats]:
        constant, gradient, factors = expand_around(origin, extent, cells, start, stop)
        return constant, gradient, factors @ factors.T

    block_size = block_rows(N_TEMPORARIES * len(origin))
    blocks = map_chunks(compute_coefficients, len(cells.weights), block_size)
    constant, gradient, quadratic = (np.sum(terms, axis=0) for terms in zip(*blocks, strict=True))
    polynomial = constant + np.einsum("ij,ij->i", gradient + x @ quadratic, x)
    bounds: Floats = np.exp(-x_squared) * polynomial
    return bounds
