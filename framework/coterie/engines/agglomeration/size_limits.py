"""Single linkage under a `SizeConstraint`: Kruskal's algorithm, which defers forbidden edges."""

from collections.abc import Callable

import numpy as np
from numba import float64, int64
from numpy.typing import NDArray

from coterie.arrays import Floats, Ints
from coterie.compute.kernels import inner_kernel, kernel
from coterie.engines.agglomeration.scoring import specialize_kernel
from coterie.stages.criteria import SizeConstraint
from coterie.stages.graphs import Edges

LIMIT_SIGNATURE = float64(int64[::1], int64[::1], float64[::1])


def order_by_size_limit(tree: Edges, sizes: Ints, constraint: SizeConstraint) -> Edges:
    """Order the edges so that each is the shortest whose smaller cluster is within the limit.

    Parameters
    ----------
    tree : Edges
        A minimum spanning forest, shortest edge first.
    sizes : int array of shape (n_groups,)
    constraint : SizeConstraint

    Returns
    -------
    merges : Edges
    """
    get_limit, parameters = constraint.get_size_limit()
    pairs = np.column_stack([tree.first, tree.second])
    degrees = np.bincount(pairs.ravel(), minlength=len(sizes))
    clusters = np.column_stack([np.arange(len(sizes)), sizes, degrees]).astype(np.int32)
    arguments = pairs, clusters, np.array(parameters, dtype=float)
    specialize_kernel(_order_edges, LIMIT_SIGNATURE, *arguments)
    order = _order_edges(get_limit, *arguments)
    return tree.select_edges(order)


@kernel
def _order_edges(
    get_limit: Callable[[Ints, Ints, Floats], float],
    pairs: Ints,
    clusters: NDArray[np.int32],
    parameters: Floats,
) -> Ints:
    """Return the order of the merges. A row of `clusters` has a union-find parent, size and degree.

    Clusters only grow, so the edges before `cursor` stay forbidden until the limit increases. If
    the limit is the minimum size m, at most n / m edges remain, so all scans take O(n log n) steps.
    """
    n_edges, (parents, sizes, degrees) = len(pairs), clusters.T
    order, next_unused = np.empty(n_edges, np.int64), np.arange(n_edges + 1)
    histogram, n_sizes = np.empty((2, len(clusters)), np.int64), 0
    for _, size, degree in clusters:
        if degree:
            n_sizes = _count_size(histogram, n_sizes, size, 1)
    cursor, cursor_limit = 0, 0.0
    for merge in range(n_edges):
        limit = get_limit(histogram[0, :n_sizes], histogram[1, :n_sizes], parameters)
        edge = 0 if limit > cursor_limit else cursor
        while True:
            edge = _find_root(next_unused, edge)
            if edge == n_edges:
                raise ValueError("A size limit must be at least the size of the smallest cluster.")
            a, b = _find_root(parents, pairs[edge, 0]), _find_root(parents, pairs[edge, 1])
            if sizes[a] < sizes[b]:
                a, b = b, a
            if sizes[b] <= limit:
                break
            edge += 1
        if limit < np.inf:
            cursor, cursor_limit = edge, limit
        order[merge], next_unused[edge], parents[b] = edge, edge + 1, a
        n_sizes = _count_size(histogram, n_sizes, sizes[a], -1)
        n_sizes = _count_size(histogram, n_sizes, sizes[b], -1)
        sizes[a] += sizes[b]
        degrees[a] += degrees[b] - 2
        if degrees[a]:
            n_sizes = _count_size(histogram, n_sizes, sizes[a], 1)
    return order


@inner_kernel
def _count_size(histogram: Ints, n_sizes: int, size: int, change: int) -> int:
    """Add `change` to the count of `size` in a sorted histogram, and return its new length."""
    sizes, counts, index = histogram[0], histogram[1], 0
    while index < n_sizes and sizes[index] < size:
        index += 1
    if index == n_sizes or sizes[index] != size:
        for later in range(n_sizes, index, -1):
            sizes[later], counts[later] = sizes[later - 1], counts[later - 1]
        sizes[index], counts[index], n_sizes = size, 0, n_sizes + 1
    counts[index] += change
    if counts[index]:
        return n_sizes
    for later in range(index + 1, n_sizes):
        sizes[later - 1], counts[later - 1] = sizes[later], counts[later]
    return n_sizes - 1


@inner_kernel
def _find_root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = node = parents[parents[node]]
    return node
