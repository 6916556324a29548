"""The Euclidean minimum spanning tree, by Borůvka's algorithm on a k-d tree or by Prim's.

The kernels work on squared lengths. The length of an edge is the maximum of the distance and of
the core distances of its ends.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from coterie.arrays import Floats, Ints
from coterie.compute import kernel, map_chunks, report_progress
from coterie.compute.kernels import inner_kernel

LEAF_SIZE = 16  # smaller leaves cost more in bounding boxes than they save in distances
MIN_POINTS_PER_ORTHANT = 128  # with fewer than this times 2**n_features, a k-d tree prunes little
CHUNK_SIZE = 4096  # queries per task, which also share their bounds
PRIM_CALL_COST = 2**28  # multiplications in about 0.1 s, so that Ctrl-C is handled promptly
MIXED = -1  # the component of a node whose points are in several
UNKNOWN = -1  # the target of a point whose nearest external point has not been found


class _Tree(NamedTuple):
    """A complete binary tree over consecutive points. Node i has the children 2i and 2i + 1."""

    points: Floats
    cores: Floats
    leaf_starts: Ints  # leaf i is node n_leaves + i
    boxes: Floats  # [node, minimum or maximum, feature]
    min_cores: Floats  # [node]


class _Forest(NamedTuple):
    """The components of Borůvka's algorithm, and each point's shortest edge to another one."""

    components: Ints  # [point]: the root of its component
    node_components: Ints
    targets: Ints  # [point]
    lengths: Floats  # [point]: a lower bound if the target is UNKNOWN
    bounds: Floats  # [root]: the length of the shortest known edge that leaves the component


def find_spanning_tree(points: Floats, core_distances: Floats) -> tuple[Ints, Floats]:
    """Find a minimum spanning tree under the Euclidean or the mutual reachability distance.

    Parameters
    ----------
    points : float array of shape (n_points, n_features)
    core_distances : float array of shape (n_points,)
        The minimum length of each point's edges. Zeros select the Euclidean distance.

    Returns
    -------
    pairs : int array of shape (n_points - 1, 2)
    lengths : float array of shape (n_points - 1,)
    """
    n_points, n_features = points.shape
    # Scaling by a power of two is exact, and prevents the squares from overflowing.
    exponent = np.frexp(np.abs(points).max())[1]
    cores = np.minimum(np.ldexp(core_distances, -exponent) ** 2, np.finfo(float).max)
    run = _run_boruvka if n_points >= MIN_POINTS_PER_ORTHANT << n_features else _run_prim
    pairs, squared = run(np.ldexp(points, -exponent), cores)
    return pairs, np.ldexp(np.sqrt(squared), exponent)


def _run_prim(points: Floats, cores: Floats) -> tuple[Ints, Floats]:
    n_points = len(points)
    columns, lengths = points.T.copy(), np.full(n_points, np.inf)
    endpoints = np.array([np.arange(n_points), np.zeros(n_points, np.int64)])
    n_steps = max(1, PRIM_CALL_COST // points.size)
    for start in range(n_points - 1, 0, -n_steps):
        _attach_points(columns, cores, endpoints, lengths, start, max(start - n_steps, 0))
        report_progress("Finding the spanning tree", n_points - max(start - n_steps, 0), n_points)
    return endpoints.T[:-1], lengths[:-1]


@kernel(fastmath={"contract"})
def _attach_points(
    columns: Floats, cores: Floats, endpoints: Ints, lengths: Floats, start: int, stop: int
) -> None:
    """Run the steps of Prim's algorithm from `start` points outside the tree down to `stop`.

    The outside points come first in every array, followed by the one that was attached last.
    `endpoints` and `lengths` hold the shortest edge from each point to the tree.
    """
    squared, indices, parents = np.empty(start), endpoints[0], endpoints[1]
    for last in range(start, stop, -1):
        squared[:last] = 0
        for feature in range(len(columns)):
            column, value = columns[feature], columns[feature, last]
            for other in range(last):
                squared[other] += (column[other] - value) ** 2
        core, attached, best, shortest = cores[last], indices[last], 0, np.inf
        for other in range(last):
            if squared[other] < lengths[other]:
                length = max(squared[other], core, cores[other])
                if length < lengths[other]:
                    lengths[other], parents[other] = length, attached
            if lengths[other] < shortest:
                best, shortest = other, lengths[other]
        for feature in range(len(columns)):
            _swap_values(columns[feature], best, last - 1)
        _swap_values(cores, best, last - 1)
        _swap_values(lengths, best, last - 1)
        _swap_values(indices, best, last - 1)
        _swap_values(parents, best, last - 1)


@inner_kernel
def _swap_values(values: Floats | Ints, first: int, second: int) -> None:
    values[first], values[second] = values[second], values[first]


def _run_boruvka(points: Floats, cores: Floats) -> tuple[Ints, Floats]:
    n_points = len(points)
    order = KDTree(points, LEAF_SIZE // 2, compact_nodes=False).indices
    tree = _build_tree(points[order], cores[order])
    forest = _Forest(
        components=np.arange(n_points),
        node_components=np.full(len(tree.boxes), MIXED),
        targets=np.full(n_points, UNKNOWN),
        lengths=tree.cores.copy(),
        bounds=np.full(n_points, np.inf),
    )
    pairs, lengths, n_edges = np.empty((n_points - 1, 2), np.int64), np.empty(n_points - 1), 0
    while n_edges < n_points - 1:
        search = partial(_search_leaves, tree, forest)
        map_chunks(search, len(tree.leaf_starts) - 1, CHUNK_SIZE // LEAF_SIZE)
        n_edges += _join_components(forest, pairs[n_edges:], lengths[n_edges:])
        _prepare_round(tree.leaf_starts, forest)
        report_progress("Finding the spanning tree", n_edges, n_points - 1)
    return order[pairs], lengths


def _build_tree(points: Floats, cores: Floats) -> _Tree:
    """Build the tree by halving `points`, which are in the order of a balanced k-d tree."""
    starts = np.array([0, len(points)])
    while len(points) > LEAF_SIZE * (len(starts) - 1):
        starts = np.sort(np.append(starts, (starts[:-1] + starts[1:]) // 2))

    def reduce_nodes(operation: np.ufunc, values: Floats) -> Floats:
        levels = [operation.reduceat(values, starts[:-1])]
        while len(levels[0]) > 1:
            levels.insert(0, operation(levels[0][::2], levels[0][1::2]))
        return np.concatenate([levels[0], *levels])  # node 0 is unused

    boxes = np.stack([reduce_nodes(np.minimum, points), reduce_nodes(np.maximum, points)], axis=1)
    return _Tree(points, cores, starts, boxes, reduce_nodes(np.minimum, cores))


@kernel(fastmath={"contract"})
def _search_leaves(tree: _Tree, forest: _Forest, start: int, stop: int) -> None:
    """Find the shortest external edge of each point in a range of leaves, by branch and bound.

    A search is abandoned once it cannot improve on a known edge of the point's component. A point's
    shortest external edge never gets shorter, so its lower bound holds in all later rounds.
    """
    points, cores, starts, boxes, min_cores = tree
    components, node_components, targets, lengths, bounds = forest
    n_leaves, stack = len(starts) - 1, np.empty(128, np.int64)
    component, bound = MIXED, np.inf
    for leaf in range(start, stop):
        for point in range(starts[leaf], starts[leaf + 1]):
            if components[point] != component:
                component, bound = components[point], bounds[components[point]]
            if targets[point] != UNKNOWN or lengths[point] >= bound:
                continue
            shortest, ancestor, n_pending = np.inf, n_leaves + leaf, 1
            stack[0] = ancestor
            while n_pending or ancestor > 1:
                if n_pending:
                    n_pending -= 1
                    node = stack[n_pending]
                else:
                    node, ancestor = ancestor ^ 1, ancestor >> 1
                if node_components[node] == component:
                    continue
                gap = max(_measure_gap(boxes, node, points, point), cores[point], min_cores[node])
                if gap >= bound:
                    shortest = min(shortest, gap)
                elif node < n_leaves:
                    left_gap = _measure_gap(boxes, 2 * node, points, point)
                    right_gap = _measure_gap(boxes, 2 * node + 1, points, point)
                    nearer = 2 * node + (right_gap < left_gap)
                    stack[n_pending], stack[n_pending + 1] = nearer ^ 1, nearer
                    n_pending += 2
                else:
                    first, last = starts[node - n_leaves], starts[node - n_leaves + 1]
                    other, length = _scan_points(points, cores, components, point, first, last)
                    shortest = min(shortest, length)
                    if length < bound:
                        targets[point], bound = other, length
            lengths[point] = shortest


@kernel(inline="always")
def _scan_points(
    points: Floats, cores: Floats, components: Ints, point: int, start: int, stop: int
) -> tuple[int, float]:
    """Return the target and the length of the shortest external edge from `point` to a range."""
    target, shortest = UNKNOWN, np.inf
    for other in range(start, stop):
        if components[other] != components[point]:
            squared = 0.0
            for feature in range(points.shape[1]):
                squared += (points[point, feature] - points[other, feature]) ** 2
            length = max(squared, cores[point], cores[other])
            if length < shortest:
                target, shortest = other, length
    return target, shortest


@kernel(inline="always")
def _measure_gap(boxes: Floats, node: int, points: Floats, point: int) -> float:
    """Return the squared distance from a point to the bounding box of `node`."""
    squared = 0.0
    for feature in range(points.shape[1]):
        value = points[point, feature]
        squared += max(boxes[node, 0, feature] - value, value - boxes[node, 1, feature], 0.0) ** 2
    return squared


@kernel
def _join_components(forest: _Forest, pairs: Ints, lengths: Floats) -> int:
    """Join each component along its shortest external edge. Write the edges, and count them.

    Edges of equal length can close a cycle, and skipping any one of them leaves a minimum tree.
    """
    components, sources = forest.components, np.full(len(forest.components), UNKNOWN)
    for point in range(len(components)):
        source = sources[components[point]]
        if forest.targets[point] != UNKNOWN and (
            source == UNKNOWN or forest.lengths[point] < forest.lengths[source]
        ):
            sources[components[point]] = point
    n_edges = 0
    for source in sources:
        if source != UNKNOWN:
            target = forest.targets[source]
            first, second = _find_root(components, source), _find_root(components, target)
            if first != second:
                components[max(first, second)] = min(first, second)
                pairs[n_edges, 0], pairs[n_edges, 1] = source, target
                lengths[n_edges] = forest.lengths[source]
                n_edges += 1
    for point in range(len(components)):  # a parent precedes its children
        components[point] = components[components[point]]
    return n_edges


@inner_kernel
def _find_root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = node = parents[parents[node]]
    return node


@kernel
def _prepare_round(starts: Ints, forest: _Forest) -> None:
    """Discard the edges that became internal, and update the bounds and the nodes' components."""
    components, node_components, targets, lengths, bounds = forest
    bounds[:] = np.inf
    for point, component in enumerate(components):
        if targets[point] == UNKNOWN or components[targets[point]] == component:
            targets[point] = UNKNOWN
        else:
            bounds[component] = min(bounds[component], lengths[point])
    n_leaves = len(starts) - 1
    for node in range(2 * n_leaves - 1, 0, -1):
        if node < n_leaves:
            parts = node_components[2 * node : 2 * node + 2]
        else:
            parts = components[starts[node - n_leaves] : starts[node - n_leaves + 1]]
        node_components[node] = parts[0] if parts.min() == parts.max() else MIXED
