"""The choice of a level in a hierarchy, by both geometry and connectivity."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import field, frozen
from sklearn.preprocessing import normalize

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.neighbors import multiply_rows
from coterie.neighbors.communities import WeightMatrix, compute_modularity, contract_graph
from coterie.parameters import COUNT
from coterie.stages.base import Stage
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import group_centres
from coterie.stages.searches import N_SHARED_NEIGHBORS, build_shared_graph
from coterie.stages.similarities import Similarity

MAX_SCORED_MERGES = 500  # the last ones; modularity peaks at far fewer connected clusters
MIN_ANGULAR_DIMENSION = 7  # with fewer effective dimensions, distinct clusters share a direction
N_SILHOUETTE_ROWS = 2000  # the standard error of the mean silhouette is under 0.005


class CutScores(NamedTuple):
    """The number of merges, the modularity and the silhouette of each cut, from fine to coarse."""

    n_merges: Ints
    modularities: Floats
    silhouettes: Floats

    @property
    def scores(self) -> Floats:
        """Each silhouette times the square root of its modularity."""
        return self.silhouettes * np.sqrt(self.modularities.clip(min=0))


@frozen
class ModularSilhouette(Stage):
    """Keeps the cut with the highest silhouette times the square root of its modularity.

    The silhouette alone favors one large cluster with a few distant rows, and modularity alone
    splits every large cluster. The modularity is that of the "snn" graph, and the silhouette uses
    root mean square distances. The rule does not test whether the rows have any clusters.

    If the variance is spread over more than seven directions, the centered rows are normalized,
    because distant groups would make the clusters near the center look like one. Negative
    silhouettes then count as 0, because merged groups have rough boundaries there.

    Parameters
    ----------
    n_neighbors : int, default=15
    """

    accepts = frozenset({DataKind.NUMERIC})

    n_neighbors: int = field(default=N_SHARED_NEIGHBORS, validator=COUNT)

    def select_clusters(self, history: MergeHistory, rows: Floats, similarity: Similarity) -> int:
        return self.select_cut(self.score_cuts(history, rows), len(history))

    def select_cut(self, cuts: CutScores, max_merges: int) -> int:
        """Select the best of the scored cuts.

        Parameters
        ----------
        cuts : CutScores
        max_merges : int

        Returns
        -------
        n_merges : int
            At most `max_merges`.
        """
        stop = np.searchsorted(cuts.n_merges, max_merges, "right") or 1
        return min(int(cuts.n_merges[cuts.scores[:stop].argmax()]), max_merges)

    def score_cuts(self, history: MergeHistory, rows: Floats) -> CutScores:
        """Score the cuts of a history that leave at least two clusters, or else its only cut.

        Parameters
        ----------
        history : MergeHistory
        rows : float array of shape (n_rows, n_features)

        Returns
        -------
        CutScores
        """
        last = min(len(history), max(history.n_groups - 2, 0))
        n_merges = np.arange(max(last - MAX_SCORED_MERGES, 0), last + 1)
        labels = history.labels_after(n_merges[0])
        label_of_group = np.empty(history.n_groups + 1, np.int64)
        label_of_group[history.groups] = labels
        pairs = label_of_group[history.pairs[n_merges[0] : last]]
        graph = build_shared_graph(rows, self.n_neighbors)
        if not (is_grouped := labels >= 0).all():
            graph, rows, labels = (
                graph[is_grouped][:, is_grouped],
                rows[is_grouped],
                labels[is_grouped],
            )
        points = rows - rows.mean(axis=0)
        is_angular = _measure_dimension(points) > MIN_ANGULAR_DIMENSION
        points, min_silhouette = (normalize(points), 0) if is_angular else (points, -1)
        scores = _score_merges(points, graph, labels, pairs, min_silhouette)
        return CutScores(n_merges, *np.transpose([*scores]))


def _measure_dimension(points: Floats) -> float:
    """Return the participation ratio of centered `points`: tr(C)² / tr(C²) for covariance C."""
    sample = points[:: len(points) // N_SILHOUETTE_ROWS + 1].astype(np.float64)
    sample = sample if sample.shape[0] > sample.shape[1] else sample.T  # same eigenvalues
    scatter = sample.T @ sample
    return float(np.trace(scatter) / (np.linalg.norm(scatter) or 1)) ** 2


def _score_merges(
    rows: Floats, graph: WeightMatrix, labels: Ints, pairs: Ints, min_silhouette: float
) -> Iterator[tuple[float, float]]:
    """Yield the modularity and the silhouette of `labels`, then after each merge of `pairs`."""
    step = len(rows) // N_SILHOUETTE_ROWS + 1
    sizes, roots = np.bincount(labels), np.arange(labels.max() + 1)
    edges = contract_graph(graph, labels).tocoo()
    squared = _measure_clusters(rows, labels, step)
    for first, second in [(0, 0), *pairs]:
        kept, removed = roots[first], roots[second]
        if kept != removed:
            sizes[kept] += sizes[removed]
            squared[kept] += (squared[removed] - squared[kept]) * (sizes[removed] / sizes[kept])
            squared[removed], roots[roots == removed] = np.inf, kept
        silhouettes = _compute_silhouettes(squared, sizes, roots[labels[::step]])
        yield compute_modularity(edges, roots), float(silhouettes.clip(min=min_silhouette).mean())


def _measure_clusters(rows: Floats, labels: Ints, step: int) -> Floats:
    """Return the mean squared distance from each cluster's rows to each of ``rows[::step]``."""
    norms = np.vecdot(rows, rows)
    mean_norms = np.bincount(labels, norms) / np.bincount(labels)
    products = multiply_rows(group_centres(rows, labels), rows[::step])
    squared: Floats = np.maximum(mean_norms[:, None] + norms[::step] - 2 * products, 0)
    return squared.astype(rows.dtype)


def _compute_silhouettes(squared: Floats, sizes: Ints, labels: Ints) -> Floats:
    """Return the silhouette of each row, from its mean `squared` distances to the clusters."""
    if len(sizes) == 1:
        return np.zeros(len(labels))
    own = labels, np.arange(len(labels))
    within, squared[own] = squared[own], np.inf
    between, squared[own] = np.sqrt(squared.min(axis=0)), within
    within = np.sqrt(within * sizes[labels] / np.maximum(sizes[labels] - 1, 1))
    is_defined = (sizes[labels] > 1) & (between > 0)
    values: Floats = (between - within) / np.where(is_defined, np.maximum(between, within), np.inf)
    return values
