"""The hierarchy of auto-graph: its merges, its levels, and their test against a Gaussian."""

from typing import NamedTuple

import numpy as np
from attrs import evolve

from coterie.arrays import Floats, Ints
from coterie.engines import Agglomeration
from coterie.neighbors import compute_modularity, find_communities
from coterie.stages import Context
from coterie.stages.base import current_context
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import FunctionPartitioner, KMeans
from coterie.stages.searches import build_shared_graph
from coterie.stages.stopping import ModularSilhouette, apply_stopping_rule
from coterie_auto.levels import complete_history, select_levels
from coterie_auto.samples import N_SAMPLE_ROWS


class Hierarchy(NamedTuple):
    """Nested labels of shape (n_levels, n_rows), with the index of the chosen one."""

    levels: Ints
    level: int
    max_modularity: float


def build_hierarchy(context: Context) -> Hierarchy:
    """Merge the groups of ``context.rows``, and select the levels."""
    rows, stages, n_clusters = context.rows, context.stages, context.n_clusters or 1
    groups = stages["partitioner"].partition(rows, context.rng("partition"))
    if groups.max() + 1 < n_clusters:
        groups = KMeans(n_clusters).partition(rows, context.rng("partition"))
    fixed_groups = stages | {"partitioner": FunctionPartitioner(lambda *_: groups)}
    return _select_levels(Agglomeration.merge_rows(evolve(context, stages=fixed_groups)), context)


def measure_null_modularity(points: Floats) -> float:
    """Return the modularity of a Gaussian sample with the covariance of `points`."""
    sample = points[:N_SAMPLE_ROWS].astype(np.float64)
    centered = sample - sample.mean(axis=0)
    deviations = np.sqrt(np.linalg.eigvalsh(centered.T @ centered).clip(min=0))
    gaussian = (np.random.default_rng(0).normal(size=sample.shape) * deviations).astype(np.float32)
    with current_context.set(None):
        graph = build_shared_graph(gaussian)
    return compute_modularity(graph.tocoo(), find_communities(graph, 1))


def _select_levels(history: MergeHistory, context: Context) -> Hierarchy:
    completed = complete_history(history, context.rows)
    stop = context.stages["stop"]
    rule = stop if isinstance(stop, ModularSilhouette) else ModularSilhouette()
    n_merges, modularities, silhouettes = cuts = rule.score_cuts(completed, context.rows)
    if stop is rule:  # the scores are reused
        labels = history.labels_after(rule.select_cut(cuts, len(history)))
    else:
        labels = apply_stopping_rule(completed if context.n_clusters else history, context)
    n_clusters = int(labels.max()) + 1
    counts = completed.n_groups - n_merges
    if not np.array_equal(labels, completed.cut(max(n_clusters, 1))):  # not a horizontal cut
        return Hierarchy(labels[None], 0, modularities.max())
    selected = select_levels(counts, silhouettes, n_clusters)
    levels = np.array([completed.cut(count) for count in selected])
    return Hierarchy(levels, selected.index(n_clusters), modularities.max())
