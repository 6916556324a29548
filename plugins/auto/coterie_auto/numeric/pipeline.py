"""The sequence of steps in auto-numeric."""

from collections.abc import Callable
from functools import partial

import numpy as np

from coterie.arrays import Ints
from coterie.compute import map_items, normalize_labels
from coterie.stages.base import Context, current_context
from coterie.stages.partitioners import split_rows
from coterie.stages.searches import restrict_context
from coterie_auto.numeric.forests import make_density_forest, merge_1d_components, split_by_mixture
from coterie_auto.numeric.neighborhoods import get_neighborhoods
from coterie_auto.numeric.refinement import enforce_n_clusters, refine_boundaries

NO_CLUSTERS_NOTE = "Found no clusters: the density has no significant gap, valley or step."


def cluster_points(context: Context) -> Ints:
    """Split at density valleys, steps and Gaussian components, then refine the boundaries.

    Parameters
    ----------
    context : Context
        Its rows are scaled and have no ties. It receives a note for each step that changes the
        labels.

    Returns
    -------
    int array of shape (n_samples,)
    """
    points, notes = context.rows, context.notes
    if len(points) == 1:
        notes.append(NO_CLUSTERS_NOTE)
        return np.zeros(1, np.int64)
    graph = get_neighborhoods(points)
    modes = context.stages["partitioner"].partition(points, context.rng("partition"))
    by_valleys = make_density_forest(context).find_trees(points, modes, context.rng("test"))
    if points.shape[1] == 1:
        by_valleys = by_steps = merge_1d_components(by_valleys, context)
    else:
        by_steps = _split_clusters(by_valleys, _split_at_steps, context)
    labels = _split_clusters(by_steps, partial(split_by_mixture, n_total=len(points)), context)
    n_by_valleys, n_by_steps, n_found = np.max([by_valleys, by_steps, labels], axis=1) + 1
    if n_found == 1:
        notes.append(NO_CLUSTERS_NOTE)
    if n_by_valleys > 1:
        notes.append(f"Density gaps and valleys split the rows into {n_by_valleys} clusters.")
    if n_by_steps > n_by_valleys:
        notes.append(f"Density steps increased the number of clusters to {n_by_steps}.")
    if n_found > n_by_steps:
        notes.append(f"Gaussian components increased the number of clusters to {n_found}.")
    if context.n_clusters not in (None, n_found):
        labels = enforce_n_clusters(graph, labels, modes, context)
    refined = refine_boundaries(graph, labels)
    if n_changed := np.count_nonzero(refined != labels):
        notes.append(f"Reassigned {n_changed:,} of the rows to their most probable Gaussian.")
    return refined


def _split_at_steps(context: Context) -> Ints:
    groups: Ints = context.stages["step_partitioner"].partition(context.rows, context.rng("steps"))
    return groups


def _split_clusters(labels: Ints, split: Callable[[Context], Ints], context: Context) -> Ints:
    """Refine `labels` by calling `split` on a context with the rows of each cluster."""
    if not labels.any():
        return split(context)

    def split_cluster(members: Ints) -> Ints:
        cluster_context = restrict_context(context, members)
        with current_context.set(cluster_context):
            return split(cluster_context)

    clusters, sublabels = split_rows(np.arange(len(labels)), labels), np.empty_like(labels)
    results = map_items(split_cluster, clusters, "Splitting clusters")
    sublabels[np.concatenate(clusters)] = np.concatenate(results)
    return normalize_labels(labels * (sublabels.max() + 1) + sublabels)
