"""The cut of a merge history that maximizes an internal validity index."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from attrs import evolve, field, frozen
from scipy.sparse import issparse

from coterie.arrays import Ints, Rows
from coterie.compute import normalize_labels, require_memory, subsample_indices
from coterie.data import DataKind
from coterie.errors import ParameterError
from coterie.metrics import (
    compute_bic,
    compute_calinski_harabasz,
    compute_davies_bouldin,
    compute_silhouettes,
)
from coterie.parameters import COUNT, FUNCTION, NONE, OneOf
from coterie.stages.base import Context, Stage, current_context
from coterie.stages.history import MergeHistory
from coterie.stages.similarities import Precomputed, Similarity

type ScoreFunction = Callable[[Rows, Ints], float]

CENTROID_SCORES: dict[str, ScoreFunction] = {
    "bic": compute_bic,
    "calinski-harabasz": compute_calinski_harabasz,
    "neg-davies-bouldin": lambda rows, labels: -compute_davies_bouldin(rows, labels),
}


@frozen
class BestScore(Stage):
    """Cut where an internal validity index is highest. A tie goes to the fewest clusters.

    Parameters
    ----------
    score : str or callable, default="silhouette"
        "silhouette", under the estimator's similarity; "calinski-harabasz", "neg-davies-bouldin" or
        "bic", which need numeric rows; or ``score(rows, labels)``, where higher is better.
    min_clusters : int, default=2
        Of the named scores, only "bic" is defined for one cluster.
    max_clusters : int or None, default=50
        It is also at most half the number of scored rows, because most indices are highest when
        nearly every row is its own cluster.
    sample_size : int or None, default=2000
        The maximum number of rows to score. Every cut is scored on the same sample.
    """

    score: str | ScoreFunction = field(
        default="silhouette", validator=OneOf("silhouette", *CENTROID_SCORES) | FUNCTION
    )
    min_clusters: int = field(default=2, validator=COUNT)
    max_clusters: int | None = field(default=50, validator=COUNT | NONE)
    sample_size: int | None = field(default=2000, validator=COUNT | NONE)

    def __attrs_post_init__(self) -> None:
        if self.min_clusters > (self.max_clusters or math.inf):
            raise ParameterError(
                f"min_clusters={self.min_clusters} is more than max_clusters={self.max_clusters}. "
                "Increase max_clusters."
            )

    def conflict(self, other: Any) -> str | None:
        is_numeric = not isinstance(other, Similarity) or other.data_kind == DataKind.NUMERIC
        needs_centroids = isinstance(self.score, str) and self.score in CENTROID_SCORES
        return f"{self.score} needs numeric data" if needs_centroids and not is_numeric else None

    def resolve(self, context: Context) -> Self:
        is_precomputed = isinstance(context.stages.get("similarity"), Precomputed)
        if self.score == "silhouette" and is_precomputed and issparse(context.rows):
            raise ParameterError(
                "The silhouette needs the distances of all pairs, and the precomputed matrix is "
                "sparse. Set n_clusters, or pass a dense matrix."
            )
        return self

    def select_clusters(self, history: MergeHistory, rows: Rows, similarity: Similarity) -> int:
        grouped = np.flatnonzero(history.groups >= 0)
        sample = np.sort(grouped[subsample_indices(len(grouped), self.sample_size or len(grouped))])
        max_clusters = max(
            min(self.max_clusters or len(sample), len(sample) // 2), self.min_clusters
        )
        cuts = range(history.merges_for(max_clusters), history.merges_for(self.min_clusters) + 1)
        compute_score = self._prepare_score(rows[sample], similarity)
        takes_one_cluster = self.min_clusters == 1 and (callable(self.score) or self.score == "bic")
        scores = {
            n_merges: float(compute_score(labels))
            for n_merges, labels in zip(cuts, _iterate_cuts(history, cuts, sample), strict=True)
            if (labels.any() or takes_one_cluster) and labels.max() + 1 < len(sample)
        }
        candidates = [(score, cut) for cut, score in scores.items() if not math.isnan(score)]
        best_score, n_merges = max(candidates, default=(math.nan, cuts[-1]))
        if candidates and (context := current_context.get()):
            context.notes.append(
                f"Chose n_clusters={history.n_groups - n_merges:,}, which has the highest "
                f"{getattr(self.score, '__name__', self.score)} ({best_score:.3g}) of the cuts "
                f"from {history.n_groups - cuts[-1]:,} to {history.n_groups - cuts[0]:,}."
            )
        return n_merges

    def _prepare_score(self, rows: Rows, similarity: Similarity) -> Callable[[Ints], float]:
        """Return the score as a function of the labels of `rows`."""
        if callable(self.score):
            return partial(self.score, rows)
        if self.score in CENTROID_SCORES:
            return partial(CENTROID_SCORES[self.score], rows)
        description = f"The silhouette of {rows.shape[0]:,} rows"
        require_memory(8 * rows.shape[0] ** 2, description, "Decrease the rule's sample_size.")
        distances = similarity.distances(rows, rows)
        return lambda labels: float(compute_silhouettes(distances, labels).mean())


def _iterate_cuts(history: MergeHistory, cuts: range, sample: Ints) -> Iterator[Ints]:
    """Yield the labels of the `sample` rows after each of `cuts`, with one pass over all groups."""
    clusters = evolve(history, groups=np.arange(history.n_groups)).labels_after(cuts[0])
    sample_clusters, roots = clusters[history.groups[sample]], np.arange(clusters.max() + 1)
    yield normalize_labels(sample_clusters)
    for first, second in clusters[history.pairs[cuts[0] : cuts[-1]]]:
        roots[roots == roots[second]] = roots[first]
        yield normalize_labels(roots[sample_clusters])
