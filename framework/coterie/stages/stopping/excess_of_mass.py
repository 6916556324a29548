"""HDBSCAN's selection of clusters (Campello, Moulavi and Sander, 2013)."""

from typing import Any

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import build_merge_tree, count_cluster_sizes, kernel
from coterie.errors import ParameterError
from coterie.parameters import Number
from coterie.stages.base import Stage
from coterie.stages.criteria import Linkage, MemberCriterion, MergeCriterion
from coterie.stages.graphs import Graph, has_distances
from coterie.stages.history import MergeHistory
from coterie.stages.pair_tests import PairTest
from coterie.stages.similarities import Similarity

REQUIREMENT = "it needs merge distances, as from agglomeration with merge='single'"


@frozen
class ExcessOfMass(Stage):
    """Selects the most stable clusters at any height, and labels the other rows as noise.

    The density of a merge is 1 / distance. The stability of a cluster is the sum, over its rows, of
    the range of densities in which the row belongs to it. A cluster is selected unless its selected
    descendants are more stable in total. The cluster of all rows is never selected.

    Parameters
    ----------
    min_cluster_size : int, default=5
        A branch with fewer rows is not a cluster, as in scikit-learn's HDBSCAN.
    """

    min_cluster_size: int = field(default=5, validator=Number(at_least=2, whole=True))

    def conflict(self, other: Any) -> str | None:
        if isinstance(other, Graph) and not has_distances(other):
            return "it needs a graph of distances, such as 'mutual-reachability'"
        has_no_heights = isinstance(other, PairTest | MergeCriterion | MemberCriterion)
        return REQUIREMENT if has_no_heights and not isinstance(other, Linkage) else None

    def select_clusters(self, history: MergeHistory, rows: Rows, similarity: Similarity) -> Ints:
        if not history.has_distances:
            raise ParameterError(f"The stop 'excess-of-mass' can't be used here: {REQUIREMENT}.")
        children, sizes = build_merge_tree(history.pairs, count_cluster_sizes(history.groups))
        with np.errstate(divide="ignore"):
            densities = 1 / history.weights
        labels = _label_stable_clusters(children, sizes, densities, self.min_cluster_size)
        return np.append(labels[: history.n_groups], -1)[history.groups]


@kernel
def _label_stable_clusters(children: Ints, sizes: Ints, densities: Floats, min_size: int) -> Ints:
    """Return the top node of the selected cluster that contains each node of a forest, or -1.

    A cluster of the condensed tree starts where a node splits into two of at least `min_size` rows,
    and continues down the larger child until the next such split. Rows at distance 0 never split.
    The trees of the forest split from each other at density 0.
    """
    n_nodes = len(sizes)
    n_leaves = n_nodes - len(children)
    # With birth density b, the stability of the cluster from a node down is mass - b * size.
    masses, descendant_stabilities = np.zeros(n_nodes), np.zeros(n_nodes)
    is_selected, is_root = np.zeros(n_nodes, np.bool_), np.ones(n_nodes, np.bool_)
    for merge, density in enumerate(densities):
        node, smaller, larger = n_leaves + merge, children[merge, 0], children[merge, 1]
        if sizes[smaller] > sizes[larger]:
            smaller, larger = larger, smaller
        is_root[smaller] = is_root[larger] = False
        masses[node] = density * sizes[node]
        if sizes[smaller] >= min_size and density < np.inf:
            for child in (smaller, larger):
                stability = max(masses[child] - density * sizes[child], 0.0)
                is_selected[child] = stability >= descendant_stabilities[child]
                descendant_stabilities[node] += max(stability, descendant_stabilities[child])
        elif sizes[larger] >= min_size and larger >= n_leaves and density < np.inf:
            masses[node] = masses[larger] + density * sizes[smaller]
            descendant_stabilities[node] = descendant_stabilities[larger]
    roots = np.flatnonzero(is_root & (sizes >= min_size))
    if len(roots) > 1:
        for root in roots:
            is_selected[root] = masses[root] >= descendant_stabilities[root]
    labels = np.full(n_nodes, -1)
    for node in range(n_nodes - 1, -1, -1):
        if labels[node] < 0 and is_selected[node]:
            labels[node] = node
        if node >= n_leaves:
            for child in children[node - n_leaves]:
                labels[child] = labels[node]
    return labels
