"""A partitioner whose groups are the basins of attraction of density modes."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints
from coterie.compute import find_roots
from coterie.data import DataKind
from coterie.parameters import Number
from coterie.stages.base import Stage
from coterie.stages.partitioners import close_gaps
from coterie_auto.numeric.neighborhoods import K_SMOOTH, get_neighborhoods


@frozen
class DensityModes(Stage):
    """Graph-based hill climbing: each row follows the steepest density ascent to a local mode.

    Parameters
    ----------
    n_neighbors : int, default=4
        The number of neighbors that a row can step to, at most 16. A small value produces small
        groups, which follow any shape and seldom span a gap.
    """

    accepts = frozenset({DataKind.NUMERIC})

    n_neighbors: int = field(default=4, validator=Number(at_least=1, at_most=K_SMOOTH, whole=True))

    def partition(self, rows: Floats, rng: np.random.Generator) -> Ints:
        indices = np.arange(len(rows))
        if len(rows) == 1:
            return indices
        graph = get_neighborhoods(rows)
        neighbors = graph.indices[:, : self.n_neighbors]
        gains = graph.log_density[neighbors] - graph.log_density[:, None]
        slopes = gains / graph.distances[:, : self.n_neighbors]
        steepest = slopes.argmax(axis=1)
        parents = np.where(slopes[indices, steepest] > 0, neighbors[indices, steepest], indices)
        return close_gaps(find_roots(parents))
