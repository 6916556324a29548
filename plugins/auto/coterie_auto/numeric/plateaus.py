"""A partitioner for adjacent regions of different, uniform densities."""

import math

import numpy as np
from attrs import frozen
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from coterie.arrays import Bools, Floats, Ints
from coterie.data import DataKind
from coterie.stages.base import Stage
from coterie_auto.numeric.neighborhoods import K_LOCAL, assign_to_nearest, get_neighborhoods

N_SMOOTHING_STEPS = 2  # each step averages the log density over the neighbors
MIN_ROWS = 60  # a smoothed estimate spans about 30 rows, so uniformity can't be tested on fewer
MIN_FRACTION = 0.05  # a smaller region is usually the low-density margin of a cluster
MIN_LOG_RATIO = math.log(2)  # edge bias alone halves the estimated density of a uniform sample
MAX_IQR = 0.4  # of the log density within a plateau; sampling noise alone produces 0.25
MIN_SEPARATION = 2  # of two levels, in interquartile ranges; a smooth gradient has about this
SEPARATION_NOISE = 20  # added over sqrt(rows of the smaller level), as few rows look flat by chance


@frozen
class Plateaus(Stage):
    """Separates regions of two uniform densities, such as a dense disk inside a sparse ring.

    Such regions have no valley between them. Data without two density levels is one group.
    """

    accepts = frozenset({DataKind.NUMERIC})

    def partition(self, rows: Floats, rng: np.random.Generator) -> Ints:
        if len(rows) < 2 * MIN_ROWS:
            return np.zeros(len(rows), np.int64)
        graph = get_neighborhoods(rows)
        log_density = graph.smooth_log_density
        for _ in range(N_SMOOTHING_STEPS):
            log_density = log_density[graph.indices].mean(axis=1)
        if (step := _find_step(log_density)) is None:
            return np.zeros(len(rows), np.int64)
        return _label_regions(rows, graph.indices[:, :K_LOCAL], log_density > step)


def _find_step(log_density: Floats) -> float | None:
    """Return the midpoint between the two levels of `log_density`, or None if it has no step."""
    values, n_rows = np.sort(log_density), len(log_density)
    min_size = max(MIN_ROWS, round(MIN_FRACTION * n_rows))
    n_below = np.arange(min_size, n_rows - min_size + 1)
    lower, upper = (
        values[(start + np.outer([0.25, 0.5, 0.75], size)).astype(np.int64)]
        for start, size in ((0, n_below), (n_below, n_rows - n_below))
    )
    heights, iqrs = upper[1] - lower[1], np.maximum(lower[2] - lower[0], upper[2] - upper[0])
    separations = MIN_SEPARATION + SEPARATION_NOISE / np.sqrt(np.minimum(n_below, n_rows - n_below))
    margins = heights - np.maximum(separations * iqrs, MIN_LOG_RATIO)
    margins[iqrs > MAX_IQR] = -1
    best = margins.argmax()
    return float(lower[1, best] + upper[1, best]) / 2 if margins[best] > 0 else None


def _label_regions(points: Floats, neighbors: Ints, is_dense: Bools) -> Ints:
    """Label the connected components of each level, and reassign the rows of the small ones."""
    sources, ranks = np.nonzero(is_dense[neighbors] == is_dense[:, None])
    adjacency = coo_array(
        (np.ones(len(ranks)), (sources, neighbors[sources, ranks])), (len(points),) * 2
    )
    regions = connected_components(adjacency, directed=False)[1].astype(np.int64)
    sizes = np.bincount(regions)
    is_kept = sizes[regions] >= min(int(sizes.max()), max(MIN_ROWS, MIN_FRACTION * len(points)))
    return assign_to_nearest(points, regions, is_kept)
