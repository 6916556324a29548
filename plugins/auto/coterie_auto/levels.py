"""The selection of a few nested partitions from a merge history."""

from typing import Any

import numpy as np
from attrs import evolve

from coterie.arrays import Floats, Ints
from coterie.compute import normalize_labels, sample_clusters
from coterie.engines import Agglomeration
from coterie.stages import Context
from coterie.stages.criteria import WardLinkage
from coterie.stages.graphs import CompleteGraph
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import FunctionPartitioner
from coterie.stages.similarities import Euclidean
from coterie_auto.samples import N_SAMPLE_ROWS

MAX_LEVELS = 6
MIN_LEVEL_RATIO = 1.3  # between the cluster counts of two levels; closer cuts hardly differ


def select_levels(counts: Ints, scores: Floats, n_clusters: int) -> list[int]:
    """Return `n_clusters` and the best-scored `counts` that are far from each other, ascending."""
    selected = [n_clusters]
    for count in counts[np.argsort(-scores, kind="stable")].tolist():
        ratios = np.divide(selected, count)
        if len(selected) < MAX_LEVELS and np.maximum(ratios, 1 / ratios).min() >= MIN_LEVEL_RATIO:
            selected.append(count)
    return sorted(selected)


def link_by_ward(points: Floats, labels: Ints) -> MergeHistory:
    """Merge the clusters of `labels` into one, by Ward's method."""
    stages = {
        "similarity": Euclidean(),
        "partitioner": FunctionPartitioner(lambda *_: labels),
        "graph": CompleteGraph(),
        "merge": WardLinkage(),
    }
    return Agglomeration.merge_rows(Context(points.astype(np.float64), stages=stages))


def complete_history(history: MergeHistory, points: Floats) -> MergeHistory:
    """Extend `history` by merging its remaining clusters, which share no edge, by Ward's method."""
    if len(history) == history.n_groups - 1:
        return history
    tail = link_by_ward(points, history.labels_after(len(history)))
    member_groups = np.empty(tail.n_groups, np.int64)
    member_groups[tail.groups] = history.groups
    weights, scores = (np.pad(each, (0, len(tail))) for each in (history.weights, history.scores))
    pairs = np.vstack([history.pairs, member_groups[tail.pairs]])
    return evolve(history, pairs=pairs, weights=weights, scores=scores)


def find_coarser_levels(model: Any, points: Floats) -> Ints:
    """Group the clusters of "auto-numeric" at the widest gaps between the heights of Ward's method.

    The result has shape (n_levels, n_clusters), and its last level is the clusters themselves.
    """
    sample = sample_clusters(model.labels_, N_SAMPLE_ROWS)
    history = link_by_ward(place_points(model, points[sample]), model.labels_[sample])
    heights, n_clusters = history.weights, history.n_groups
    gaps = 1 - heights[:-1] / np.where(heights[1:] > 0, heights[1:], 1)
    counts = select_levels(np.arange(n_clusters - 1, 1, -1), gaps, n_clusters)
    members = np.unique(model.labels_[sample], return_index=True)[1]
    return np.array([normalize_labels(history.cut(count)[members]) for count in counts])


def place_points(model: Any, points: Floats) -> Floats:
    """Return `points` in the space of a fitted "auto-numeric", where typical values are near 1."""
    with np.errstate(over="ignore"):
        placed: Floats = model.place(model.encode(points)).clip(-1e6, 1e6)
    return placed
