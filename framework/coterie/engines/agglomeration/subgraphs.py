"""Splitting of a graph into disconnected subgraphs, which are merged independently."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coterie.arrays import Floats, Ints
from coterie.compute import kernel
from coterie.engines.agglomeration.state import NONE, Records, create_initial_records
from coterie.engines.agglomeration.weight_rows import CSRGraph
from coterie.stages.graphs import Edges, Witnesses

MIN_SUBGRAPH_CLASSES = 512  # smaller components are batched, to amortize the setup


class Subgraph(NamedTuple):
    """One or more connected components, with their classes renumbered from 0."""

    graph: CSRGraph
    nodes: Records
    members: Records


def split_graph(graph: Edges | Witnesses, sizes: Floats) -> Iterator[Subgraph]:
    """Split a graph into batches of connected components. Isolated groups are omitted.

    Parameters
    ----------
    graph : Edges or Witnesses
    sizes : float array of shape (n_groups,)
        The number of rows in each group.

    Yields
    ------
    subgraph : Subgraph
    """
    matrix: csr_array[Any]
    if isinstance(graph, Witnesses):
        classes, matrix = graph.kinds, graph.adjacency
    else:
        classes = np.arange(len(sizes))
        endpoints = np.append(graph.first, graph.second), np.append(graph.second, graph.first)
        weights = np.tile(graph.weights.astype(float), 2)
        matrix = csr_array((weights, endpoints), shape=(len(sizes), len(sizes)))
    starts, targets = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    order, barycenters, subgraph_ends = _search_breadth_first(starts, targets, MIN_SUBGRAPH_CLASSES)
    # Classes with common neighbors become consecutive, which concentrates the edges in few tiles.
    order, ranks = order[np.argsort(barycenters, kind="stable")], np.full(len(starts) - 1, NONE)
    ranks[order] = np.arange(len(order))
    groups = np.argsort(ranks[classes], kind="stable")[np.sum(ranks[classes] == NONE) :]
    n_copies = np.bincount(classes)[order]
    group_starts = np.append(0, np.cumsum(n_copies))

    for start, stop in pairwise([0, *subgraph_ends]):
        members = groups[group_starts[start] : group_starts[stop]]
        counts, class_sizes = n_copies[start:stop], sizes[groups[group_starts[start:stop]]]
        rows = order[start:stop]
        row_starts = np.append(0, np.cumsum(starts[rows + 1] - starts[rows]))
        arrays = row_starts, _renumber_rows(starts, targets, rows, ranks - start, row_starts[-1])
        if isinstance(graph, Witnesses):
            csr_graph = CSRGraph.from_adjacency(*arrays, counts, graph.ends_count)
        else:
            csr_graph = CSRGraph.from_weights(*arrays, matrix[rows].data.astype(float, copy=False))
        yield Subgraph(csr_graph, *create_initial_records(members, counts, class_sizes))


@kernel
def _renumber_rows(
    starts: Ints, targets: NDArray[np.int32], rows: Ints, ranks: Ints, n_edges: int
) -> NDArray[np.uint32]:
    """Concatenate the ranks of the targets of `rows`, without a temporary copy of the edges."""
    renumbered, length = np.empty(n_edges, np.uint32), 0
    for row in rows:
        for target in targets[starts[row] : starts[row + 1]]:
            renumbered[length] = ranks[target]
            length += 1
    return renumbered


@kernel
def _search_breadth_first(
    starts: Ints, targets: NDArray[np.int32], min_classes: int
) -> tuple[Ints, Floats, Ints]:
    """Return the classes in breadth-first order, their barycenters, and the end of each subgraph.

    A barycenter is the mean rank of a class's neighbors, so it is within its component's ranks. A
    subgraph ends at the first component boundary after `min_classes`. Isolated classes are omitted.
    """
    n_classes = len(starts) - 1
    order, subgraph_ends = np.empty(n_classes, np.int64), np.empty(n_classes + 1, np.int64)
    ranks, barycenters = np.full(n_classes, NONE), np.empty(n_classes)
    n_found = n_visited = n_subgraphs = subgraph_start = 0
    for root in range(n_classes):
        if ranks[root] == NONE and starts[root] < starts[root + 1]:
            order[n_found], ranks[root] = root, n_found
            n_found += 1
        while n_visited < n_found:
            class_index, rank_sum = order[n_visited], 0
            neighbors = targets[starts[class_index] : starts[class_index + 1]]
            for other in neighbors:
                if ranks[other] == NONE:
                    order[n_found], ranks[other] = other, n_found
                    n_found += 1
                rank_sum += ranks[other]
            barycenters[n_visited] = rank_sum / len(neighbors)
            n_visited += 1
        if n_found - subgraph_start >= (min_classes if root < n_classes - 1 else 1):
            subgraph_ends[n_subgraphs] = subgraph_start = n_found
            n_subgraphs += 1
    return order[:n_found], barycenters[:n_found], subgraph_ends[:n_subgraphs]
