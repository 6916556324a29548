"""The driver of the merge loop: from a graph and a criterion to a merge history."""

from itertools import compress, islice

import numba
import numpy as np

from coterie.arrays import Ints
from coterie.compute import map_items, report_progress
from coterie.engines.agglomeration.loop import LoopState, RowCache, ScoringOptions, run_merges
from coterie.engines.agglomeration.scoring import SIGNATURE, compile_scorer, specialize_kernel
from coterie.engines.agglomeration.state import CELL, COUNTERS, ENTRY, MERGE, NONE, SLOT, Records
from coterie.engines.agglomeration.subgraphs import Subgraph, split_graph
from coterie.engines.agglomeration.weight_rows import (
    fetch_common_neighbor_row,
    fetch_stored_row,
    prepare_adjacency,
)
from coterie.stages.criteria import MergeCriterion
from coterie.stages.graphs import Edges, Witnesses
from coterie.stages.history import MergeHistory

MAX_STEPS_PER_CALL = 5 * 10**7  # a few tenths of a second, so that Ctrl-C is handled promptly
MAX_CONCURRENT_SUBGRAPHS = 16  # enough for all cores, and a bound on the memory of the caches
SLOTS_PER_NEIGHBOR = 2  # each merge visits every cached row, so only dense graphs gain from many
MIN_SLOTS = 32  # enough for the clusters that grow concurrently
MAX_CACHE_CELLS = 2**22  # 70 MB at most, unless MIN_SLOTS rows need more
ACTIVE_SCORE_FRACTION = 0.8  # lower rescores more entries; higher reactivates rows more often


def merge_groups(graph: Edges | Witnesses, groups: Ints, criterion: MergeCriterion) -> MergeHistory:
    """Repeatedly merge the pair of clusters with the highest score, until no edge remains.

    Disconnected subgraphs are merged in parallel. Ties go to the pair with the lowest group
    indices.

    Parameters
    ----------
    graph : Edges or Witnesses
        The weights between groups. With `Witnesses`, row ``i`` must be group ``i``.
    groups : int array of shape (n_rows,)
        The initial group of each row.
    criterion : MergeCriterion

    Returns
    -------
    history : MergeHistory
    """
    sizes = np.bincount(groups).astype(float)
    pending, max_merges = map(_create_state, split_graph(graph, sizes)), len(sizes) - 1
    fetch_row = fetch_common_neighbor_row if isinstance(graph, Witnesses) else fetch_stored_row
    finished = [np.empty(0, MERGE)]
    scorer = criterion.scorer(len(groups))
    with compile_scorer(scorer) as (score, parameters):
        options = ScoringOptions(parameters, ACTIVE_SCORE_FRACTION if scorer.monotone else 0.0)

        def advance_state(state: LoopState) -> bool:
            if state.counters["n_steps"] == 0 and isinstance(graph, Witnesses):
                # Initial upper bounds: no weight of a row exceeds its degree.
                degrees, inverse = np.unique(prepare_adjacency(state.graph), return_inverse=True)
                if scorer.monotone:
                    bounds = [score(float(degree), 1.0, 1.0, parameters) for degree in degrees]
                    state.nodes["score"][: len(inverse)] = np.take(bounds, inverse)
            return run_merges(state, fetch_row, score, options, MAX_STEPS_PER_CALL)

        if states := list(islice(pending, 1)):
            _compile_loop(states[0], options)
        while states := [*states, *islice(pending, MAX_CONCURRENT_SUBGRAPHS - len(states))]:
            states.sort(key=lambda state: -len(state.graph.targets))  # largest first, for balance
            is_unfinished = np.array(map_items(advance_state, states))
            finished += map(_get_merges, compress(states, ~is_unfinished))
            states = list(compress(states, is_unfinished))
            n_merges = sum(map(len, [*finished, *map(_get_merges, states)]))
            report_progress("Merging", n_merges, max_merges)
    report_progress("Merging", max_merges, max_merges)
    merges = _combine_merges(finished)
    pairs = np.column_stack([merges["low_group"], merges["high_group"]])
    return MergeHistory(groups, pairs, merges["weight"].copy(), merges["score"].copy(), len(pairs))


def _create_state(subgraph: Subgraph) -> LoopState:
    """Allocate the loop state of `subgraph`."""
    graph, nodes, members = subgraph
    n_classes = len(graph.starts) - 1
    n_useful_slots = SLOTS_PER_NEIGHBOR * len(graph.targets) // n_classes
    slots = np.zeros(max(MIN_SLOTS, min(n_useful_slots, MAX_CACHE_CELLS // len(nodes))), SLOT)
    slots["node"] = NONE
    # A branchless append writes one element past the end of a list.
    node_lists = np.empty((len(slots), 2, len(nodes) + 1), np.uint32)
    return LoopState(
        *subgraph,
        cache=RowCache(slots, np.zeros((len(slots), len(nodes)), CELL), node_lists),
        tournament=np.tile(np.arange(len(nodes)), 2),
        row=np.empty(max(len(graph.values), len(nodes) + len(members)), ENTRY),
        merges=np.empty(len(members), MERGE),
        counters=np.array([(0, 0, n_classes)], COUNTERS),
    )


def _compile_loop(state: LoopState, options: ScoringOptions) -> None:
    argument_types = numba.typeof((state.graph, state.nodes, state.members, 0, state.row))
    fetch_signature = numba.types.UniTuple(numba.int64, 2)(*argument_types)
    specialize_kernel(run_merges, state, fetch_signature, SIGNATURE, options, 0)


def _get_merges(state: LoopState) -> Records:
    """Return the merges recorded so far."""
    return state.merges[: state.counters["n_merges"][0]]


def _combine_merges(sequences: list[Records]) -> Records:
    """Combine the subgraphs' merges in the order in which one loop over all would make them.

    Scores can increase within a sequence, so the sort key of a merge is the worst rank up to it.
    """
    merges = np.concatenate(sequences)
    ranks = np.argsort(np.lexsort((merges["high_group"], merges["low_group"], -merges["score"])))
    rank_sequences = np.split(ranks, np.cumsum([len(sequence) for sequence in sequences]))
    sort_keys = np.concatenate([np.maximum.accumulate(sequence) for sequence in rank_sequences])
    return merges[np.argsort(sort_keys, kind="stable")]
