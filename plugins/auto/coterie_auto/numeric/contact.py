"""A graph of groups, aggregated from the kNN graph of their rows."""

import numpy as np
from attrs import field, frozen
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.parameters import FLAG
from coterie.stages.base import Stage
from coterie.stages.graphs import Edges
from coterie.stages.similarities import Similarity
from coterie_auto.numeric.neighborhoods import RANK_WEIGHTS, get_neighborhoods


@frozen
class Contact(Stage):
    """Weights a pair of groups by the sum of the kNN edges between them, scaled by density.

    A forest on this graph merges the dense cores first, and tests the valleys last.

    Parameters
    ----------
    prune : bool, default=False
        Whether to keep only a maximum spanning tree, which has each group's heaviest edge.
    """

    accepts = frozenset({DataKind.NUMERIC})

    prune: bool = field(default=False, validator=FLAG)

    def edges(self, rows: Floats, groups: Ints, similarity: Similarity) -> Edges:
        if not groups.any():
            return Edges(groups[:0], groups[:0], np.empty(0))
        graph = get_neighborhoods(rows)
        sources, targets, ranks = graph.find_cut_edges(groups)
        log_density = graph.log_density - graph.log_density.max()
        exponents = np.minimum(log_density[sources], log_density[targets])
        weights = RANK_WEIGHTS[ranks] * np.exp(exponents).clip(min=np.finfo(float).tiny)
        edges = Edges.summed(groups[sources], groups[targets], weights)
        if not self.prune:
            return edges
        costs = coo_array((-edges.weights, (edges.first, edges.second)), (groups.max() + 1,) * 2)
        tree = minimum_spanning_tree(costs).tocoo()
        return Edges.summed(tree.row.astype(np.int64), tree.col.astype(np.int64), -tree.data)
