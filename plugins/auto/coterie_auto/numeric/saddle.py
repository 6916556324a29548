"""A pair test for a density valley or a gap along a boundary of any shape."""

import math

import numpy as np
from attrs import field, frozen

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import kernel
from coterie.data import DataKind
from coterie.parameters import Number
from coterie.stages.base import Stage
from coterie.stages.pair_tests import Evidence, Judge
from coterie_auto.numeric.neighborhoods import (
    K_LOCAL,
    RANK_WEIGHTS,
    Neighborhoods,
    get_neighborhoods,
)

WEIGHT_PSEUDOCOUNT = 0.2  # added to the cut weight, so that a random gap has a finite log ratio
N_SHORT_RANKS = 4  # an edge to one of this many nearest neighbors is short
GABRIEL_PER_SHORT = 12  # a boundary inside one cluster seldom exceeds this ratio
MIN_SCORE = -100.0  # the score of two sides with no boundary

# Column indices of the `summary` array of groups, and of the `edges` array.
SIZE, TOTAL_DENSITY, PEAK = range(3)
WEIGHT, MEAN_DENSITY, MIN_DENSITY, IS_GABRIEL, IS_SHORT = range(5)


@frozen
class Saddle(Stage):
    """Rejects a merge if the kNN density along the boundary between two sides is low.

    Use it on whole trees (``pool="trees"``). The boundary is the set of Gabriel edges between the
    sides: the kNN edges whose diametral ball contains no other row. The statistic is the sum of the
    logarithms of four ratios:

    - valley: the lower of the sides' peak densities over the boundary's maximum density;
    - contrast: the denser side's mean density over the boundary's mean density;
    - gap: the number of Gabriel edges over the total weight of the cut;
    - size: the smaller side's fraction of all rows, because small modes are often spurious.

    A further term grows once there are over 12 Gabriel edges for each short cut edge, as between
    two parallel curves.

    Parameters
    ----------
    threshold : float, default=0.8
        The test rejects if the statistic exceeds ``threshold + 1 / dimension``. The second term
        compensates for random gaps, which are likelier in few dimensions.
    """

    accepts = frozenset({DataKind.NUMERIC})

    threshold: float = field(default=0.8, validator=Number())

    def prepare(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Judge:
        if not groups.any():
            return lambda first, second: Evidence(0.0)
        graph = get_neighborhoods(rows)
        sizes = np.bincount(groups)
        peaks = np.full(len(sizes), -np.inf)
        np.maximum.at(peaks, groups, graph.smooth_log_density)
        summary = np.column_stack([sizes, np.bincount(groups, graph.log_density), peaks])
        indptr, adjacent, edges = _index_edges(graph, groups)
        critical_value = self.threshold + 1 / graph.dimension + math.log(len(rows))

        def test_pair(first: Ints, second: Ints) -> Evidence:
            if len(first) > len(second):
                first, second = second, first
            statistic = _compute_statistic(first, second, summary, indptr, adjacent, edges)
            return Evidence(max(critical_value - statistic, MIN_SCORE))

        return test_pair


def _index_edges(graph: Neighborhoods, groups: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the cut edges of each group in CSR form: indptr, adjacent groups and attributes."""
    sources, targets, ranks = graph.find_cut_edges(groups)
    at_source, at_target = graph.log_density[sources], graph.log_density[targets]
    is_gabriel = _are_gabriel_edges(graph.rows, graph.indices, sources, ranks)
    mean, minimum = (at_source + at_target) / 2, np.minimum(at_source, at_target)
    edges = np.column_stack([RANK_WEIGHTS[ranks], mean, minimum, is_gabriel, ranks < N_SHORT_RANKS])
    owners, adjacent = groups[np.append(sources, targets)], groups[np.append(targets, sources)]
    order = np.argsort(owners.astype(np.min_scalar_type(groups.max())), kind="stable")
    indptr = owners[order].searchsorted(np.arange(groups.max() + 2))
    return indptr, adjacent[order], edges.take(order, axis=0, mode="wrap")


@kernel(fastmath={"contract", "reassoc"})
def _are_gabriel_edges(rows: Floats, neighbors: Ints, sources: Ints, ranks: Ints) -> Bools:
    """Return whether each kNN edge passes the Gabriel graph test.

    A row is inside an edge's diametral ball if the edge subtends an obtuse angle there. Such a row
    is nearer to the source than the target is, so only neighbors of lower rank are checked.
    """
    is_gabriel = np.empty(len(sources), np.bool_)
    for edge in range(len(sources)):
        source = sources[edge]
        target = neighbors[source, ranks[edge]]
        is_gabriel[edge] = True
        for rank in range(ranks[edge]):
            witness, product = neighbors[source, rank], 0.0
            for feature in range(rows.shape[1]):
                value = rows[witness, feature]
                product += (rows[source, feature] - value) * (rows[target, feature] - value)
            if product < 0:
                is_gabriel[edge] = False
                break
    return is_gabriel


@kernel
def _compute_statistic(
    first: Ints, second: Ints, summary: Floats, indptr: Ints, adjacent: Ints, edges: Floats
) -> float:
    """Return the statistic of `Saddle` plus log(n_samples), reading only the edges of `first`."""
    is_second = np.zeros(len(summary), np.bool_)
    for group in second:
        is_second[group] = True
    cut_weight, n_short, n_gabriel, total, saddle = 0.0, 0.0, 0, 0.0, -math.inf
    for group in first:
        for edge in range(indptr[group], indptr[group + 1]):
            if is_second[adjacent[edge]]:
                cut_weight += edges[edge, WEIGHT]
                n_short += edges[edge, IS_SHORT]
                if edges[edge, IS_GABRIEL]:
                    n_gabriel += 1
                    total += edges[edge, MEAN_DENSITY]
                    saddle = max(saddle, edges[edge, MIN_DENSITY])
    if n_gabriel == 0:
        return math.inf
    size_a, mean_a, peak_a = _summarize_side(first, summary)
    size_b, mean_b, peak_b = _summarize_side(second, summary)
    min_size = min(size_a, size_b)
    if min_size < K_LOCAL:  # its density estimates come from the other side
        return math.log(min_size / K_LOCAL)
    valley = min(peak_a, peak_b) - saddle
    contrast = max(mean_a, mean_b) - total / n_gabriel
    gap = math.log(n_gabriel / (cut_weight + WEIGHT_PSEUDOCOUNT))
    deficit = max(0.0, n_gabriel / (n_short + 1) / GABRIEL_PER_SHORT - 1)
    return valley + contrast + gap + deficit + math.log(min_size)


@kernel
def _summarize_side(side: Ints, summary: Floats) -> tuple[float, float, float]:
    """Return the row count, mean log density and peak log density of the groups in `side`."""
    size, total, peak = 0.0, 0.0, -math.inf
    for group in side:
        size += summary[group, SIZE]
        total += summary[group, TOTAL_DENSITY]
        peak = max(peak, summary[group, PEAK])
    return size, total / size, peak
