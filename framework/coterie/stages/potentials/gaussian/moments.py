"""Upper bounds for compact cells in any dimension, from their first two moments.

Take a cell's mode as the origin. For its points v of weight w and any point x, let k = w exp(-|v|²)
and t = |x|. The cell contributes exp(-t²) sum k exp(2 x.v) to the potential at x. Because
f(s) = (exp(s) - 1 - s) / s² is increasing, and x.v <= t |v|,

    sum k exp(2 x.v) <= sum k + 2 t |sum k v| + 4 sum k (x.v)² f(2 t |v|).

Each term k (x.v)² / t² is at most k |v|², and their sum is at most the largest eigenvalue of
sum k v v'. The last sum is therefore maximal when that eigenvalue is allocated to the outermost
points. The result is a convex function G(t), so linear interpolation in a table bounds it from
above. A cell beyond the cutoff contributes less than exp(-SQUARED_CUTOFF) per unit of weight.

At the mode, sum k v is nearly 0, so the overestimate is due to third moments and to anisotropy.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from coterie.arrays import Floats
from coterie.compute import map_items
from coterie.stages.potentials.gaussian.cells import Cells
from coterie.stages.potentials.gaussian.sums import SQUARED_CUTOFF, sum_profiles

N_MEAN_SHIFTS = 2  # each iteration gains about one digit where the bound is tight
MIN_SHIFT = 3e-4  # a shorter step would tighten the bound by less than its other errors
N_SHELLS = 32  # distances from the mode are rounded up to this many levels
N_KNOTS = 256  # the interpolation error is then far below that of the moment bound
MAX_EXTENT = 7.0  # a farther point adds its full weight to every bound, which avoids underflow
CHUNK_SIZE = 2**13  # points per task


class Profile(NamedTuple):
    """The table of G at distances `step` apart from a cell's mode, and its outliers' weight."""

    mode: Floats
    table: Floats
    step: float
    outlier_weight: float


def compute_moment_bounds(cells: Cells) -> Floats:
    """Return an upper bound on the potential of each point, in the order of `cells`."""
    diameter = cdist(cells.anchors, cells.anchors).max() + 2 * cells.extents.max()
    spans = list(zip(cells.starts[:-1].tolist(), cells.starts[1:].tolist(), strict=True))
    profiles = map_items(lambda span: _build_profile(cells, slice(*span), diameter), spans)
    modes, tables, steps, outlier_weights = map(np.array, zip(*profiles, strict=True))
    is_near = cdist(cells.anchors, modes) - cells.extents[:, None] <= steps * N_KNOTS
    chunks = [
        ((first, min(first + CHUNK_SIZE, stop)), np.flatnonzero(near))
        for (start, stop), near in zip(spans, is_near, strict=True)
        for first in range(start, stop, CHUNK_SIZE)
    ]
    sums = map_items(
        lambda chunk: sum_profiles(cells.columns, chunk[0], modes, tables, steps, chunk[1]),
        chunks,
        "Bounding potentials",
    )
    cutoff_error = cells.weights.sum() * np.exp(-SQUARED_CUTOFF)
    bounds: Floats = np.concatenate(sums) + outlier_weights.sum() + cutoff_error
    return bounds


def _build_profile(cells: Cells, members: slice, diameter: float) -> Profile:
    """Find the mode of one cell by mean shift, and tabulate G up to the distance `diameter`."""
    columns, weights = cells.columns[:, members], cells.weights[members]
    mode = columns @ weights / weights.sum()
    offsets = columns - mode[:, None]
    for n_remaining in range(N_MEAN_SHIFTS, -1, -1):
        squared = np.einsum("ij,ij->j", offsets, offsets)
        is_outlier = squared > MAX_EXTENT**2
        squared[is_outlier] = 0
        terms = np.where(is_outlier, 0, weights * np.exp(-squared))
        first_moment = offsets @ terms
        if not n_remaining or np.linalg.norm(first_moment) <= MIN_SHIFT * terms.sum():
            break
        mode += first_moment / terms.sum()
        np.subtract(columns, mode[:, None], out=offsets)

    offsets *= np.sqrt(terms)
    eigenvalue = np.linalg.eigvalsh(offsets @ offsets.T)[-1]
    extent = np.sqrt(squared.max()) or 1.0
    shells = np.minimum(np.sqrt(squared) * (N_SHELLS / extent), N_SHELLS - 1).astype(np.int64)
    shell_moments = np.bincount(shells, terms * squared, N_SHELLS)[::-1]  # outermost first
    allocation = np.diff(np.minimum(np.cumsum(shell_moments), eigenvalue), prepend=0)
    radii = np.arange(N_SHELLS, 0, -1) * (extent / N_SHELLS)

    step = min(diameter or 1.0, extent + np.sqrt(SQUARED_CUTOFF)) / N_KNOTS
    distances = np.arange(N_KNOTS + 2) * step
    exponents = 2 * np.outer(distances, radii)
    remainders = (np.expm1(exponents) - exponents) @ (allocation / radii**2)
    table = terms.sum() + 2 * np.linalg.norm(first_moment) * distances + remainders
    return Profile(mode, table, step, weights[is_outlier].sum())
