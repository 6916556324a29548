"""Kernels that compute the weights between one node and all others.

A row may have several entries for one node, whose weights the cache adds up.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coterie.arrays import Bools, Floats, Ints
from coterie.compute.bits import popcount
from coterie.compute.kernels import inner_kernel, kernel, passed_kernel
from coterie.engines.agglomeration.state import NONE, Records

type Targets = NDArray[np.uint32]
type Bits = NDArray[np.uint64]

WORDS_PER_STEP = 3  # 64-bit words that SIMD instructions count in the time of one sparse step
SCANNED_PER_STEP = 2  # totals that a linear scan reads in the time of one sparse step

# The rows of `CSRGraph.workspace`: four values for each class, and two lists of classes.
MULTIPLICITY, COUNTS, TOTALS, IS_LISTED, NEIGHBORS, REACHED = range(6)


class CSRGraph(NamedTuple):
    """A symmetric graph between classes, whose weights are stored or are common neighbor counts."""

    starts: Ints
    targets: Targets
    values: Floats  # the stored weights; the fields below are for common neighbors
    endpoint_discount: int  # subtracted from the weight of an adjacent pair
    workspace: Ints  # COUNTS, TOTALS and IS_LISTED are zero between calls
    bits: Bits  # [word, class]: the adjacency as a bitset; empty if the graph is sparse
    tiles: Bools  # [word, word]: whether that block of 64 x 64 classes has an edge

    @classmethod
    def from_weights(cls, starts: Ints, targets: Targets, values: Floats) -> Self:
        """Return the graph with the CSR arrays `starts`, `targets` and `values`."""
        unused = (np.zeros((0, 0), dtype) for dtype in (np.int64, np.uint64, bool))
        return cls(starts, targets, values, 0, *unused)

    @classmethod
    def from_adjacency(
        cls, starts: Ints, targets: Targets, n_copies: Ints, ends_count: bool
    ) -> Self:
        """Return the common neighbor graph of an adjacency matrix. See `Witnesses.ends_count`."""
        n_classes, n_words = len(n_copies), -(-len(n_copies) // 64)
        workspace = np.zeros((6, 64 * n_words + 1), np.int64)  # branchless appends write one extra
        workspace[MULTIPLICITY, :n_classes] = n_copies
        # The bitset is built only if it takes no more memory than `targets`.
        n_words *= 2 * n_words * n_classes <= len(targets)
        bits, tiles = np.zeros((n_words, 64 * n_words), np.uint64), np.zeros((n_words,) * 2, bool)
        return cls(starts, targets, np.empty(0), 0 if ends_count else 2, workspace, bits, tiles)


@kernel
def prepare_adjacency(graph: CSRGraph) -> Ints:
    """Fill the bitset, if it is allocated, and return the degree of a row of each class."""
    degrees = np.zeros(len(graph.starts) - 1, np.int64)
    for class_index in range(len(degrees)):
        for other in graph.targets[graph.starts[class_index] : graph.starts[class_index + 1]]:
            degrees[class_index] += graph.workspace[MULTIPLICITY, other]
            if len(graph.bits):
                graph.bits[class_index >> 6, other] |= np.uint64(1) << np.uint64(class_index & 63)
                graph.tiles[class_index >> 6, other >> 6] = True
    return degrees


@passed_kernel
def fetch_stored_row(
    graph: CSRGraph, nodes: Records, members: Records, node: int, row: Records
) -> tuple[int, int]:
    """Write the edges of `node` to `row`. Return the numbers of entries and of steps.

    With stored weights each class has one member, so class indices are member indices.
    """
    length, member = 0, nodes[node].head
    while member != NONE:
        for edge in range(graph.starts[member], graph.starts[member + 1]):
            row[length].node = members[graph.targets[edge]].node
            row[length].weight = graph.values[edge]
            length += 1
        member = members[member].next
    return length, length


@passed_kernel
def fetch_common_neighbor_row(
    graph: CSRGraph, nodes: Records, members: Records, node: int, row: Records
) -> tuple[int, int]:
    """Write the common neighbor counts of `node` to `row`. Return the numbers of entries and steps.

    Let A be the adjacency matrix, m the multiplicities of the classes, and x the number of members
    of `node` in each class. The weight to one member of each class is ``A @ (m * (A @ x)) -
    endpoint_discount * (A @ x)``. Both products use Gustavson's sparse accumulator, or the second
    uses bitsets where that is faster.
    """
    starts, counts, neighbors = graph.starts, graph.workspace[COUNTS], graph.workspace[NEIGHBORS]
    n_neighbors, n_steps, member = 0, 0, nodes[node].head
    while member != NONE:
        class_index = members[member].class_index
        for neighbor in graph.targets[starts[class_index] : starts[class_index + 1]]:
            neighbors[n_neighbors] = neighbor
            n_neighbors += counts[neighbor] == 0
            counts[neighbor] += 1
        n_steps += starts[class_index + 1] - starts[class_index]
        member = members[member].next

    n_paths = 0
    for neighbor in neighbors[:n_neighbors]:
        n_paths += starts[neighbor + 1] - starts[neighbor]
    if not (len(graph.bits) and _count_bit_sliced(graph, n_neighbors, n_paths)):
        _count_sparse(graph, n_neighbors)
    n_reached = _list_reached(graph, n_neighbors, n_paths)
    for neighbor in neighbors[:n_neighbors]:
        graph.workspace[TOTALS, neighbor] -= graph.endpoint_discount * counts[neighbor]
        counts[neighbor] = 0
    return _distribute_totals(graph.workspace, n_reached, nodes, members, row), n_steps + n_paths


@inner_kernel
def _count_sparse(graph: CSRGraph, n_neighbors: int) -> None:
    """Add the count of each neighbor, times its multiplicity, to the totals of its neighbors."""
    workspace, totals = graph.workspace, graph.workspace[TOTALS]
    for neighbor in workspace[NEIGHBORS, :n_neighbors]:
        factor = workspace[COUNTS, neighbor] * workspace[MULTIPLICITY, neighbor]
        for edge in range(np.uint64(graph.starts[neighbor]), np.uint64(graph.starts[neighbor + 1])):
            totals[graph.targets[edge]] += factor


@inner_kernel
def _count_bit_sliced(graph: CSRGraph, n_neighbors: int, n_paths: int) -> bool:
    """Compute the totals of `_count_sparse` by population counts, one bit plane at a time.

    Return False, without changing the totals, if `_count_sparse` would be faster.
    """
    workspace, totals, n_words = graph.workspace, graph.workspace[TOTALS], len(graph.bits)
    planes = np.zeros((64, n_words), np.uint64)
    n_digits = n_tiles = 0
    for neighbor in workspace[NEIGHBORS, :n_neighbors]:
        factor, digit = workspace[COUNTS, neighbor] * workspace[MULTIPLICITY, neighbor], 0
        while factor:
            if factor & 1:
                if not planes[digit, neighbor >> 6]:
                    n_tiles += graph.tiles[neighbor >> 6].sum()
                planes[digit, neighbor >> 6] |= np.uint64(1) << np.uint64(neighbor & 63)
            factor, digit = factor >> 1, digit + 1
        n_digits = max(n_digits, digit)
    if 64 * n_tiles > WORDS_PER_STEP * n_paths:
        return False
    for word in range(n_words):
        adjacent_bits = graph.bits[word]
        for digit in range(n_digits):
            mask = planes[digit, word]
            for tile in range(n_words if mask else 0):
                if graph.tiles[word, tile]:
                    for other in range(np.uint64(64 * tile), np.uint64(64 * tile + 64)):
                        totals[other] += popcount(mask & adjacent_bits[other]) << digit
    return True


@inner_kernel
def _list_reached(graph: CSRGraph, n_neighbors: int, n_paths: int) -> int:
    """List the classes with a nonzero total, by a scan or by a second traversal. Count them."""
    workspace, n_classes, n_reached = graph.workspace, len(graph.starts) - 1, 0
    totals, reached, is_listed = workspace[TOTALS], workspace[REACHED], workspace[IS_LISTED]
    if n_classes < SCANNED_PER_STEP * n_paths:
        for class_index in range(n_classes):
            reached[np.uint64(n_reached)] = class_index
            n_reached += totals[class_index] != 0
        return n_reached
    for neighbor in workspace[NEIGHBORS, :n_neighbors]:
        for edge in range(np.uint64(graph.starts[neighbor]), np.uint64(graph.starts[neighbor + 1])):
            other = graph.targets[edge]
            reached[np.uint64(n_reached)] = other
            n_reached += 1 - is_listed[other]
            is_listed[other] = 1
    for class_index in reached[:n_reached]:
        is_listed[class_index] = 0
    return n_reached


@inner_kernel
def _distribute_totals(
    workspace: Ints, n_reached: int, nodes: Records, members: Records, row: Records
) -> int:
    """Write each class's total to `row` for the nodes that contain its members, and reset it.

    Consecutive members in the same node form a run, which takes one entry. Return the number of
    entries.
    """
    length, totals = 0, workspace[TOTALS]
    for class_index in workspace[REACHED, :n_reached]:
        class_node, total = nodes[np.uint64(class_index)], totals[np.uint64(class_index)]
        totals[np.uint64(class_index)] = 0
        if total <= 0:
            continue
        row[length].node, row[length].weight = class_index, total
        length += class_node.n_copies > 0
        index = class_node.class_start
        while index < class_node.head:
            member = members[index]
            while member.run_end < class_node.head and members[member.run_end].node == member.node:
                member.run_end = members[member.run_end].run_end
            row[length].node = member.node
            row[length].weight = total * (member.run_end - index)
            length += 1
            index = member.run_end
    return length
