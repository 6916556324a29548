"""A pair test for a density valley between two sets of points."""

import math
from typing import ClassVar

import numpy as np
from attrs import field, frozen
from scipy.special import ndtri

from coterie.arrays import Floats, Ints
from coterie.compute import kernel
from coterie.data import DataKind
from coterie.neighbors import NeighborGraph
from coterie.parameters import Number
from coterie.stages.base import Stage
from coterie.stages.pair_tests.profile import measure_profile
from coterie.stages.pair_tests.protocol import Evidence, Judge
from coterie.stages.pair_tests.scales import doubling_scales
from coterie.stages.partitioners import split_rows
from coterie.stages.searches import find_neighbors

N_DENSITY_NEIGHBORS = 10  # more would smooth out the valleys between small clusters
N_EDGE_NEIGHBORS = 8  # with fewer, random gaps disconnect a curve
MIN_NEIGHBORHOODS = 5  # small data gets fewer neighbors, so that they lie in a row's own cluster

# These weights were fitted jointly, on benchmark data sets and on unimodal samples.
DROP_WEIGHT = 12.0  # a valley in projection counts only as far as the density drops there
SCALE_WEIGHT = 0.5  # of a second penalty, as k-means places its boundaries in small random gaps
MAX_CONTRAST = 1.5  # the contrast of a random gap or a sparse tail is unbounded
SLOPE_PENALTY = 1.5  # keeps the tail of a cluster from being split off its core
DIMENSION_PENALTY = 3.2  # divided by the dimension: random gaps are likelier in few dimensions
OFFSET = 1.7  # calibrates the false split rate on unimodal samples to about alpha


@frozen
class Valley(Stage):
    """Rejects a merge if the projected density and the kNN density both have a valley.

    The statistic is compared with the normal quantile of `alpha`. It is the sum of three terms:

    - The z-score of a valley on the line through the means, maximized over doubling sample sizes.
      A curved cluster also has a valley in projection, so the z-score is capped by the drop in kNN
      density there.
    - The mean log density of the denser side minus that of the boundary rows. It is reduced if
      the other side is sparser than the boundary, which is then a slope rather than a valley.
    - The multiscale penalty -sqrt(2 log(n / m)), as a forest runs about n / m tests on m of n rows
      (Dümbgen and Spokoiny, Annals of Statistics 29, 2001).

    Parameters
    ----------
    alpha : float, default=0.05
        The nominal significance level. At 0.05, a few percent of unimodal samples are split.
    """

    accepts = frozenset({DataKind.NUMERIC})
    reach: ClassVar[int] = 1024  # more rows add time but no statistical power

    alpha: float = field(default=0.05, validator=Number(above=0, below=1))

    def prepare(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Judge:
        n_neighbors = min(N_DENSITY_NEIGHBORS, len(rows) // MIN_NEIGHBORHOODS + 1)
        indices, distances, _ = find_neighbors(rows, n_neighbors)
        graph = NeighborGraph.from_neighbors(indices, distances, rows.shape[1])
        log_density = graph.estimate_log_density(n_neighbors)
        neighbors = graph.indices[:, :N_EDGE_NEIGHBORS].copy()
        members = split_rows(np.arange(len(rows)), groups)
        critical_value = -ndtri(self.alpha) + DIMENSION_PENALTY / graph.dimension - OFFSET

        def test_pair(first: Ints, second: Ints) -> Evidence:
            blocks = [[members[group] for group in side.tolist()] for side in (first, second)]
            indices_a, indices_b = map(np.concatenate, blocks)
            contrast = _compute_contrast(neighbors, log_density, indices_a, indices_b)
            size, max_z, best_values = min(len(indices_a), len(indices_b)), -math.inf, None
            for n_a, n_b in doubling_scales(*(map(len, side) for side in blocks)):
                values, z, drop = measure_profile(
                    rows, log_density, indices_a[:n_a], indices_b[:n_b]
                )
                if contrast < math.inf:  # curvature explains a valley only between adjacent sets
                    z = min(z, DROP_WEIGHT * drop)
                z -= SCALE_WEIGHT * _compute_penalty(min(n_a, n_b), len(rows))
                if z > max_z:
                    max_z, best_values = z, values
            statistic = max_z + min(contrast, MAX_CONTRAST) - _compute_penalty(size, len(rows))
            return Evidence(critical_value - statistic, values=best_values)

        return test_pair


def _compute_penalty(side_size: int, n_rows: int) -> float:
    """Return the expected maximum z-score of the tests of this size, which cover all rows."""
    return math.sqrt(2 * math.log(n_rows / (2 * side_size)))


@kernel
def _compute_contrast(neighbors: Ints, log_density: Floats, first: Ints, second: Ints) -> float:
    """Return the mean log density of the denser of two row sets, minus that of their boundary.

    The boundary consists of the endpoints of the kNN edges between `first` and `second`. The
    contrast is infinite if there is no such edge. Where the sparser set is below the boundary,
    `SLOPE_PENALTY` times the difference is subtracted.
    """
    side = np.zeros(len(log_density), np.int8)
    for row in first:
        side[row] = 1
    for row in second:
        side[row] = -1
    min_mean, max_mean, boundary_sum, n_cut = math.inf, -math.inf, 0.0, 0
    for rows in (first, second):
        total = 0.0
        for row in rows:
            total += log_density[row]
            for rank in range(neighbors.shape[1]):
                if side[neighbors[row, rank]] == -side[row]:
                    boundary_sum += log_density[row] + log_density[neighbors[row, rank]]
                    n_cut += 1
        min_mean, max_mean = min(min_mean, total / len(rows)), max(max_mean, total / len(rows))
    if n_cut == 0:
        return math.inf
    boundary = boundary_sum / (2 * n_cut)
    return max_mean - boundary - SLOPE_PENALTY * max(boundary - min_mean, 0.0)
