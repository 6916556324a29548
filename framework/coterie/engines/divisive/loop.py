"""The main loop of the divisive engine, and the conversion of its splits to a merge history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coterie.arrays import Ints
from coterie.compute import DisjointSet, report_progress
from coterie.engines.divisive.splitting import Splitter
from coterie.neighbors import find_nearest_points
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import group_centres, lloyd, split_rows
from coterie.stages.partitioners.two_means import TOLERANCE

N_REJOIN_NEIGHBORS = 3  # the other part of a divided cluster is among the nearest few groups


class Merge(NamedTuple):
    """An entry of the merge history, which is usually the inverse of a split."""

    first: int
    second: int
    weight: float
    score: float


def split_groups(
    splitter: Splitter, min_groups: int, lookahead: int, max_splits: int | None, refine: bool
) -> tuple[Ints, list[Merge]]:
    """Split the rows in rounds, until every group passes its test.

    Parameters
    ----------
    splitter : Splitter
    min_groups : int
        While there are fewer groups and all pass, the split with the largest gain is forced.
    lookahead : int
        As in `Splitter.propose_split`.
    max_splits : int or None
        The maximum number of splits in a round. The lowest scores are selected.
    refine : bool
        Whether to run Lloyd's algorithm on all groups after each round.

    Returns
    -------
    groups : int array of shape (n_rows,)
    merges : list of Merge
        The inverse of each split, by increasing weight. The weight is the gain of the split, capped
        by the weight of its parent, so the children precede their parent.
    """
    rows, merges, weight_limits = splitter.rows, list[Merge](), [np.inf]
    groups = np.zeros(len(rows), np.int64)
    while True:
        members = split_rows(np.arange(len(rows)), groups)
        splits = {}
        for group, indices in enumerate(members):
            report_progress("Testing splits", group, len(members))
            if split := splitter.propose_split(indices, lookahead):
                splits[group] = split
        rejected = (group for group in splits if splits[group].score < 0)
        selected = sorted(rejected, key=lambda group: splits[group].score)[:max_splits]
        if not selected and len(members) < min_groups:
            selected = sorted(splits, key=lambda group: splits[group].gain)[-1:]
        if not selected:
            return groups, sorted(merges, key=lambda merge: (merge.weight, -merge.second))

        for new_group, group in enumerate(selected, start=len(members)):
            groups[splits[group].second] = new_group
            weight_limits[group] = weight = min(splits[group].gain, weight_limits[group])
            weight_limits.append(weight)
            merges.append(Merge(group, new_group, weight, splits[group].score))
        if refine:
            refined = lloyd(rows, group_centres(rows, groups), TOLERANCE).groups
            # If a group became empty, the others are renumbered and don't match `merges`.
            groups = refined if refined.max() == groups.max() else groups


def rejoin_groups(splitter: Splitter, groups: Ints) -> Iterator[Merge]:
    """Merge nearby groups that pass the test, which repairs a cluster that a split cut through.

    Parameters
    ----------
    splitter : Splitter
    groups : int array of shape (n_rows,)

    Yields
    ------
    merge : Merge
        By increasing distance between the centers. Its weight is 0.
    """
    centers, clusters = group_centres(splitter.rows, groups), DisjointSet(np.bincount(groups))
    members = split_rows(np.arange(len(groups)), groups)

    def collect_rows(root: int) -> Ints:
        """Return a cluster's rows, without any small groups, as outliers would shift its mean."""
        parts = [members[group] for group in clusters.members[root]]
        large_parts = [part for part in parts if len(part) >= splitter.min_split_size]
        return np.concatenate(large_parts or parts)

    n_nearest = min(N_REJOIN_NEIGHBORS + 1, len(centers))
    neighbors, distances = find_nearest_points(centers, centers, n_nearest)
    order = distances.argsort(axis=None, kind="stable")
    pairs = np.sort([order // n_nearest, neighbors.ravel()[order]], axis=0)
    for first, second in dict.fromkeys(zip(*pairs.tolist(), strict=True)):
        roots = clusters.root[first], clusters.root[second]
        if roots[0] == roots[1]:
            continue
        if (score := splitter.test_pair(*map(collect_rows, roots))) >= 0:
            clusters.merge(first, second)
            yield Merge(first, second, 0.0, score)


def build_history(groups: Ints, accepted: list[Merge], others: list[Merge]) -> MergeHistory:
    """Return the history of the `accepted` merges, then of the `others` that join two clusters."""
    clusters, merges = DisjointSet(np.bincount(groups)), []
    for merge in accepted + others:
        if clusters.root[merge.first] != clusters.root[merge.second]:
            clusters.merge(merge.first, merge.second)
            merges.append(merge)
    table = np.array(merges, dtype=float).reshape(-1, len(Merge._fields))
    pairs, weights, scores = table[:, :2].astype(np.int64), table[:, 2], table[:, 3]
    return MergeHistory(groups, pairs, weights, scores, len(accepted))
