"""Refinement of a clustering, guided by its cut in the kNN graph."""

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.stages.base import Context
from coterie.stages.partitioners import KMeans
from coterie_auto.numeric.forests import make_density_forest
from coterie_auto.numeric.gaussian_em import compute_moments, fit_mixture
from coterie_auto.numeric.gaussian_mixture import GaussianMixture, project_pca
from coterie_auto.numeric.neighborhoods import RANK_WEIGHTS, Neighborhoods, assign_to_nearest

SMOOTH_CUT_RATIO = 1.5  # the cut of a smooth boundary, relative to one that follows random gaps
MAX_CHANGED_FRACTION = 0.075  # if a mixture relabels more rows, the clusters are not Gaussian
MIN_RELATIVE_SIZE = 0.1  # of the mean size; a smaller cluster is of use only if it is isolated
MAX_REFINED_CLUSTERS = 100  # with more clusters, each has too few rows to estimate a Gaussian


def enforce_n_clusters(graph: Neighborhoods, labels: Ints, modes: Ints, context: Context) -> Ints:
    """Return the candidate partition into ``context.n_clusters`` with the lowest ratio cut.

    Parameters
    ----------
    graph : Neighborhoods
    labels : int array of shape (n_samples,)
        The clusters that were detected without `n_clusters`.
    modes : int array of shape (n_samples,)
        The groups of the density forest.
    context : Context

    Returns
    -------
    int array of shape (n_samples,)
    """
    points, n_clusters = graph.rows, context.n_clusters or 1

    def cut_forest(groups: Ints) -> Ints:
        history = make_density_forest(context).merge_groups(points, groups, context.rng("test"))
        return history.cut(n_clusters)

    irregular = {"cutting the density forest": cut_forest(modes)}
    if labels.max() >= n_clusters:
        irregular["merging the detected clusters"] = cut_forest(labels)
        largest = np.argsort(-np.bincount(labels), kind="stable")[:n_clusters]
        is_kept = np.isin(labels, largest)
        irregular["keeping the largest clusters"] = assign_to_nearest(points, labels, is_kept)
    smooth = {
        "a Gaussian mixture": GaussianMixture(n_clusters).partition(points, context.rng("mixture")),
        "k-means": KMeans(n_clusters).partition(points, context.rng("k-means")),
    }
    candidates = irregular | smooth

    def compute_cost(method: str) -> tuple[int, int, float]:
        sizes, cuts = np.bincount(candidates[method]), _compute_cuts(graph, candidates[method])
        is_fragment = (sizes < MIN_RELATIVE_SIZE * sizes.mean()) & (cuts > 1)
        # Adding 1 to each cut breaks ties between zero cuts in favor of balanced sizes.
        cost = float(((cuts + 1) / sizes).sum()) / (SMOOTH_CUT_RATIO if method in smooth else 1)
        return n_clusters - len(sizes), int(is_fragment.sum()), cost

    method = min(candidates, key=compute_cost)
    context.notes.append(f"Reached n_clusters={n_clusters} by {method} (lowest ratio cut).")
    return candidates[method]


def refine_boundaries(graph: Neighborhoods, labels: Ints) -> Ints:
    """Relabel the rows with a Gaussian mixture that is initialized from `labels`.

    Parameters
    ----------
    graph : Neighborhoods
    labels : int array of shape (n_samples,)

    Returns
    -------
    int array of shape (n_samples,)
        `labels` itself if the mixture empties a cluster, changes over `MAX_CHANGED_FRACTION` of the
        labels, or multiplies the cut by over `SMOOTH_CUT_RATIO`.
    """
    cut, n_clusters = _compute_cuts(graph, labels).sum(), labels.max() + 1
    if not cut or n_clusters > MAX_REFINED_CLUSTERS:
        return labels
    points = project_pca(graph.rows)
    refined = fit_mixture(compute_moments(points), labels).predict(points)
    is_accepted = (
        np.mean(refined != labels) <= MAX_CHANGED_FRACTION
        and len(np.unique(refined)) == n_clusters
        and _compute_cuts(graph, refined).sum() <= SMOOTH_CUT_RATIO * cut
    )
    return refined if is_accepted else labels


def _compute_cuts(graph: Neighborhoods, labels: Ints) -> Floats:
    """Return the total weight of the kNN edges that leave each cluster."""
    sources, _, ranks = graph.find_cut_edges(labels)
    return np.bincount(labels[sources], RANK_WEIGHTS[ranks], labels.max() + 1).astype(float)
