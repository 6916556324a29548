"""The merge loop: greedy agglomeration with lazily updated merge candidates.

The structure is that of the generic algorithm of Müllner (2011), on a sparse graph. Each node
stores its best merge candidate, and a tournament tree is the priority queue. A candidate that a
merge has invalidated remains as an upper bound, and is recomputed only when it reaches the root.
The result is exact for any criterion.

No weight matrix is stored: rows are computed on demand, and a few are cached. With a monotone
criterion, a growing cluster rescores only the active entries of its row, which are those whose
weight has changed or whose score is close to the best.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.arrays import Floats, Ints
from coterie.compute.kernels import inner_kernel, kernel
from coterie.engines.agglomeration.state import ABSENT, ACTIVE, INACTIVE, NONE, Records
from coterie.engines.agglomeration.weight_rows import CSRGraph
from coterie.errors import ParameterError

type FetchRow = Callable[[CSRGraph, Records, Records, int, Records], tuple[int, int]]
type ScoreFunction = Callable[[float, float, float, Floats], float]

ALL_NODES, ACTIVE_NODES = 0, 1


class RowCache(NamedTuple):
    """The weight rows of a few nodes, one in each slot, which every merge updates."""

    slots: Records
    cells: Records  # [slot, node]
    node_lists: NDArray[np.uint32]  # [slot, ALL_NODES or ACTIVE_NODES]: node indices


class LoopState(NamedTuple):
    """The state that persists between calls of `run_merges`."""

    graph: CSRGraph
    nodes: Records
    members: Records
    cache: RowCache
    tournament: Ints  # a tournament tree over the nodes' candidates, with its root at index 1
    row: Records  # a buffer for entries that are added to the cache
    merges: Records
    counters: Records  # one record


class ScoringOptions(NamedTuple):
    """The arguments that accompany the score function. `active_fraction` 0 disables pruning."""

    parameters: Floats
    active_fraction: float  # entries under this fraction of a row's best score become inactive


@kernel
def run_merges(
    state: LoopState,
    fetch_row: FetchRow,
    score: ScoreFunction,
    options: ScoringOptions,
    max_steps: int,
) -> bool:
    """Merge the best pair of clusters repeatedly, for about `max_steps` steps.

    Parameters
    ----------
    state : LoopState
        Updated in place. The merges are appended to ``state.merges``.
    fetch_row : kernel
        Computes the weight row of a node from the graph.
    score : kernel
        ``score(weight, larger_size, smaller_size, parameters)``.
    options : ScoringOptions
    max_steps : int
        The number of graph edges and row entries to visit before returning.

    Returns
    -------
    is_unfinished : bool
        False if no pair remains to be merged.
    """
    nodes, counters = state.nodes, state.counters[0]
    if counters.n_steps == 0:
        for node in range(len(nodes)):
            _update_tournament(state.tournament, nodes, node)
    step_limit = counters.n_steps + max_steps
    while counters.n_steps < step_limit:
        node = state.tournament[1]
        candidate = nodes[node]
        if candidate.score == -np.inf:
            return False
        partner, scored_at = _to_int64(candidate.partner), candidate.scored_at
        if partner != NONE and max(candidate.modified_at, nodes[partner].modified_at) <= scored_at:
            node = _merge_nodes(state, fetch_row, node, partner)
        slot = _load_row(state, fetch_row, node)
        while not _update_candidate(state, score, options, node):
            _activate_entries(state.cache, slot)
    return True


@inner_kernel
def _merge_nodes(state: LoopState, fetch_row: FetchRow, node: int, partner: int) -> int:
    """Record and perform the merge of `node` with its candidate. Return the merged node."""
    nodes, cache, counters = state.nodes, state.cache, state.counters[0]
    candidate, merge = nodes[node], state.merges[counters.n_merges]
    merge.score, merge.weight = candidate.score, candidate.weight
    merge.low_group, merge.high_group = candidate.low_group, candidate.high_group
    counters.n_merges += 1
    # Union by size: a member moves to another node O(log n) times.
    own, other = nodes[node], nodes[partner]
    if other.class_start == NONE and (own.class_start != NONE or other.n_rows > own.n_rows):
        node, partner = partner, node
    merged = node
    if nodes[node].class_start != NONE:
        merged = counters.n_nodes
        counters.n_nodes += 1
        nodes[merged].n_copies = 1
    for source in (node, partner):
        if source != merged:
            if nodes[source].n_copies > 1:  # the remaining copies have the same row
                _load_row(state, fetch_row, source)
            _add_row(state, fetch_row, _load_row(state, fetch_row, merged), source)
            _move_members(state, source, merged)
    nodes[merged].min_group = merge.low_group

    # The weights are symmetric, so the merged row updates the other cached rows.
    cells, entry = cache.cells[nodes[merged].slot], state.row[0]
    for slot in range(len(cache.slots)):
        cached = cache.slots[slot].node
        if cached != NONE and cells[cached].weight:
            entry.node, entry.weight = merged, cells[cached].weight
            cache.cells[slot, merged].weight = 0
            _add_entries(cache, slot, state.row[:1])
    return merged


@inner_kernel
def _move_members(state: LoopState, node: int, merged: int) -> None:
    """Move all members of a cluster, or the next member of a class, from `node` to `merged`."""
    members, source, target = state.members, state.nodes[node], state.nodes[merged]
    last = members[source.head]
    while last.next != NONE:
        last.node = merged
        last = members[last.next]
    last.node, last.next, target.head = merged, target.head, source.head
    target.n_rows += source.n_rows
    target.modified_at = source.modified_at = state.counters[0].n_merges
    source.n_copies -= 1
    source.head += 1
    if source.n_copies:
        source.min_group = members[source.head].group
        return
    source.score = -np.inf
    _update_tournament(state.tournament, state.nodes, node)
    if source.slot != NONE:
        state.cache.slots[source.slot].node, state.cache.slots[source.slot].priority = NONE, 0


@inner_kernel
def _update_candidate(
    state: LoopState, score: ScoreFunction, options: ScoringOptions, node: int
) -> bool:
    """Rescore the active neighbors of `node` and update its best merge candidate.

    Return False if an inactive neighbor may score higher.

    Each pair is owned by its larger cluster or, at equal sizes, by the one with the lower
    `min_group`, and only the owner stores it as a candidate. Otherwise, each merge of a large
    cluster would invalidate the candidates of all its neighbors.
    """
    nodes, current, n_merges = state.nodes, state.nodes[node], state.counters[0].n_merges
    slot, cells = state.cache.slots[current.slot], state.cache.cells[current.slot]
    active_nodes = state.cache.node_lists[current.slot, ACTIVE_NODES]
    current.score, current.partner = -np.inf, NONE
    n_active, threshold, size = 0, slot.threshold, current.n_rows
    pruned_weight = 0.0  # up to this weight, a score is under the threshold at every cluster size
    state.counters[0].n_steps += slot.n_active + len(state.cache.slots)
    for index in range(slot.n_active):
        neighbor = active_nodes[index]
        other, cell = nodes[neighbor], cells[neighbor]
        cell.state = INACTIVE
        if cell.weight <= pruned_weight or other.n_copies <= (neighbor == node):
            continue
        larger, smaller = max(size, other.n_rows), min(size, other.n_rows)
        pair_score = score(cell.weight, larger, smaller, options.parameters)
        if pair_score < threshold:
            pruned_weight = cell.weight if other.n_rows == 1 else pruned_weight
            continue
        if np.isnan(pair_score):
            raise ParameterError("The merge criterion returned NaN. Return -inf to forbid a merge.")
        cell.state, active_nodes[n_active] = ACTIVE, neighbor
        n_active += 1
        other_group = state.members[current.head + 1].group if neighbor == node else other.min_group
        groups = min(current.min_group, other_group), max(current.min_group, other_group)
        is_owner = (size, other_group) > (other.n_rows, current.min_group)
        candidate = current if is_owner else other
        if pair_score > candidate.score or (
            pair_score == candidate.score and groups < (candidate.low_group, candidate.high_group)
        ):
            candidate.score, candidate.weight = pair_score, cell.weight
            candidate.low_group, candidate.high_group = groups
            candidate.partner, candidate.scored_at = neighbor if is_owner else node, n_merges
            if not is_owner:
                _update_tournament(state.tournament, nodes, _to_int64(neighbor))
            elif options.active_fraction and pair_score > 0:
                threshold = max(threshold, options.active_fraction * pair_score)
    slot.n_active, slot.threshold = n_active, threshold
    _update_tournament(state.tournament, nodes, node)
    return bool(current.score >= threshold)


@inner_kernel
def _update_tournament(tournament: Ints, nodes: Records, node: int) -> None:
    """Update the tree from the leaf `node` to the root. Ties go to the lower group indices."""
    parent = (len(nodes) + node) >> 1
    while parent:
        a, b = nodes[tournament[2 * parent]], nodes[tournament[2 * parent + 1]]
        is_b_better = (a.score, b.low_group, b.high_group) < (b.score, a.low_group, a.high_group)
        tournament[parent] = tournament[2 * parent + is_b_better]
        parent >>= 1


@inner_kernel
def _load_row(state: LoopState, fetch_row: FetchRow, node: int) -> int:
    """Return the cache slot of the row of `node`, and compute the row on a cache miss.

    Eviction is cost-aware LRU: the priority of a slot is the time of its last use plus a multiple
    of the cost of recomputing its row.
    """
    slots, cells, node_lists = state.cache
    slot_index = _to_int64(state.nodes[node].slot)
    if slot_index == NONE:
        slot_index = 0
        for other in range(len(slots)):
            slot_index = other if slots[other].priority < slots[slot_index].priority else slot_index
        slot = slots[slot_index]
        if slot.node != NONE:
            state.nodes[slot.node].slot = NONE
        for other in node_lists[slot_index, ALL_NODES, : slot.n_entries]:
            cells[slot_index, other].weight, cells[slot_index, other].state = 0, ABSENT
        slot.n_entries, slot.n_active, slot.threshold, slot.cost = 0, 0, -np.inf, 0
        _add_row(state, fetch_row, slot_index, node)
        state.nodes[node].slot, slot.node = slot_index, node
    slots[slot_index].priority = state.counters[0].n_steps + len(slots) * slots[slot_index].cost
    return slot_index


@inner_kernel
def _add_row(state: LoopState, fetch_row: FetchRow, slot: int, node: int) -> None:
    """Add the row of `node`, from the cache or else from the graph, to the row in `slot`."""
    (slots, cells, node_lists), row, source = state.cache, state.row, state.nodes[node].slot
    if source == NONE:
        length, cost = fetch_row(state.graph, state.nodes, state.members, node, row)
        state.counters[0].n_steps += cost
    else:
        length, cost = 0, slots[source].cost
        for other in node_lists[source, ALL_NODES, : slots[source].n_entries]:
            row[length].node, row[length].weight = other, cells[source, other].weight
            length += state.nodes[other].n_copies > 0
    slots[slot].cost += cost
    state.counters[0].n_steps += length
    _add_entries(state.cache, slot, row[:length])


@inner_kernel
def _add_entries(cache: RowCache, slot_index: int, row: Records) -> None:
    """Add the weights in `row` to a cached row, and activate them, as their scores may increase."""
    slot, cells = cache.slots[slot_index], cache.cells[slot_index]
    all_nodes = cache.node_lists[slot_index, ALL_NODES]
    active_nodes = cache.node_lists[slot_index, ACTIVE_NODES]
    n_entries, n_active = slot.n_entries, slot.n_active
    for entry in row:
        node, cell = entry.node, cells[entry.node]
        old_state, cell.state, cell.weight = cell.state, ACTIVE, cell.weight + entry.weight
        all_nodes[np.uint64(n_entries)] = active_nodes[np.uint64(n_active)] = node
        n_entries += old_state == ABSENT
        n_active += old_state != ACTIVE
    slot.n_entries, slot.n_active = n_entries, n_active


@inner_kernel
def _to_int64(value: int) -> int:
    """Cast a 32-bit record field, so that each kernel is compiled for one integer type only."""
    return int(np.int64(value))


@inner_kernel
def _activate_entries(cache: RowCache, slot_index: int) -> None:
    """Activate every entry of a cached row, and reset its threshold."""
    slot, node_lists = cache.slots[slot_index], cache.node_lists[slot_index]
    for index in range(slot.n_entries):
        node_lists[ACTIVE_NODES, index] = node_lists[ALL_NODES, index]
    slot.n_active, slot.threshold = slot.n_entries, -np.inf
