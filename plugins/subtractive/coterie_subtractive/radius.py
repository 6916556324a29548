"""Automatic radius selection: cluster a sample at many radii, and keep the best score."""

from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from attrs import evolve
from scipy.sparse import csc_array

from coterie.arrays import Floats, Ints
from coterie.compute import map_items, using_threads
from coterie.engines import CenterSelector
from coterie.stages import Context
from coterie.stages.potentials import PairDistances, RadialPotential, pair_distances, sample_rows
from coterie.stages.similarities import Euclidean, Precomputed, Similarity
from coterie.stages.stopping import PeakRule
from coterie_subtractive.chiu import Chiu

MAX_RADIUS_RATIO = 3.0  # to the median distance; almost any data is one cluster at this radius
STEPS_PER_OCTAVE = 8  # in high dimensions, one step can change the number of centers
N_OCTAVES = 8
MIN_PAIR_FRACTION = 0.002  # of all pairs, which is about one neighbor per row
MIN_ROWS_PER_CLUSTER = 8  # on average; fewer sampled rows do not estimate a cluster's variance
# Scores this close to the best are tied; their median radius generalizes best.
MIN_SCORE_RATIO = 0.98
QUANTIZATION_EXPONENT = 2.2  # 2 in theory, but small cells also fit the noise of a sample
RANK_ROWS = 100  # enough to tell one or two dimensions from more
LOW_REJECT_RATIO = 0.02  # a lower peak has too few sampled rows to change the score
MIN_EXTENSION_GAIN = 1.25  # of the score; the tails of real classes gain less by getting centers
MAX_EXTENDED_CLUSTERS = 40  # with more, the lower ratio only adds centers in the tails
MIN_PARALLEL_ROWS = 500  # smaller trials hold the GIL, so threads would only slow them


class Trial(NamedTuple):
    """The clustering that one radius produces."""

    radius: float
    n_clusters: int
    explained_ratio: float
    """The between-cluster fraction of the total variance."""


def choose_radius(
    potential: RadialPotential, context: Context, search_size: int
) -> tuple[float, PeakRule]:
    """Choose the radius whose clustering of a sample has the highest score, and add a note.

    With Chiu's default `reject_ratio`, no radius gives a center to a cluster that is much smaller
    than the largest. A lower ratio is therefore tried too, and kept if it scores clearly higher.

    Parameters
    ----------
    potential : RadialPotential
    context : Context
        Holds the scaled rows, the prepared similarity and the stopping rule.
    search_size : int
        The maximum number of rows in the sample.

    Returns
    -------
    radius : float
    stop : PeakRule
        The stopping rule to use with it.
    """
    search, stop = _RadiusSearch(potential, context, search_size), context.stages["stop"]
    with using_threads(1 if search.n_distinct < MIN_PARALLEL_ROWS else None):
        trials = search.run_trials(stop)
        selected, score = search.select_trial(trials)
        if isinstance(stop, Chiu) and stop.reject_ratio == Chiu().reject_ratio:
            low_stop = evolve(stop, reject_ratio=LOW_REJECT_RATIO)
            if extended_trials := search.extend_trials(trials, low_stop):
                extended, extended_score = search.select_trial(extended_trials)
                if extended_score > MIN_EXTENSION_GAIN * score:
                    selected, stop = extended, low_stop

    is_sampled = context.rows.shape[0] > search_size
    sampled = f" on {search.n_distinct:,} sampled rows (search_size)" if is_sampled else ""
    context.notes.append(
        f"Chose influence_radius={selected.radius:.3g}, the best of {len(trials)} radii "
        f"evaluated{sampled} by the variance between their clusters."
    )
    if stop is not context.stages["stop"]:
        context.notes.append(f"Chose reject_ratio={LOW_REJECT_RATIO}, to keep the small clusters.")
    return selected.radius, stop


class _RadiusSearch:
    """Clusters one sample at many radii, and scores the results."""

    def __init__(self, potential: RadialPotential, context: Context, search_size: int) -> None:
        rows, weights = sample_rows(context, search_size)
        similarity = context.stages["similarity"]
        self._pairs = pairs = pair_distances(similarity, rows, weights)
        self._potential, self._variance = potential, _VarianceDecomposition(pairs)
        self.n_distinct, self._n_rows = len(weights), max(weights.sum(), len(weights))
        self._soft_limit = max(context.n_clusters or 0, 12, int(2 * np.sqrt(len(weights))))
        if isinstance(similarity, Euclidean):  # its bounds are faster than a table lookup
            self._similarity: Similarity = similarity
            self._rows, probe = rows, rows[:: len(rows) // RANK_ROWS + 1]
            self._dimension = max(1.0, float(np.linalg.matrix_rank(probe - rows[0])))
        else:
            self._similarity = Precomputed()
            self._rows = np.column_stack([np.arange(len(weights)), pairs.matrix])
            self._dimension = np.inf

    def run_trials(self, stop: PeakRule) -> list[Trial]:
        """Try decreasing radii, until they give too many clusters."""
        hard_limit = max(self._soft_limit, self.n_distinct // MIN_ROWS_PER_CLUSTER)
        trials: list[Trial] = []
        for octave in _list_octaves(self._pairs):
            trials += map_items(partial(self._run_trial, stop, hard_limit), octave)
            # Past the soft limit, the search continues only while finer partitions fit best.
            best_fit = trials[self._compute_variance_ratios(trials).argmax()]
            limit = hard_limit if 2 * best_fit.n_clusters > self._soft_limit else self._soft_limit
            if trials[-1].n_clusters > limit:
                break
        return [trial for trial in trials if trial.n_clusters <= limit] or trials[:1]

    def extend_trials(self, trials: list[Trial], stop: PeakRule) -> list[Trial]:
        """Repeat the coarse `trials` with `stop`, and return those that gain a few clusters."""
        limit = min(self._soft_limit, MAX_EXTENDED_CLUSTERS)
        coarse = [trial for trial in trials if 2 * trial.n_clusters <= limit]
        extended = map_items(lambda trial: self._run_trial(stop, limit, trial.radius), coarse)
        pairs = zip(coarse, extended, strict=True)
        return [new for old, new in pairs if old.n_clusters < new.n_clusters <= limit]

    def select_trial(self, trials: list[Trial]) -> tuple[Trial, float]:
        """Return the best trial and its score.

        The score is Calinski-Harabasz index * explained variance * sqrt(persistence). In high
        dimensions the index favors two coarse clusters, which the explained variance corrects. The
        persistence is the number of radii that yield the same number of clusters.

        Dividing any density into k cells reduces the variance within them by k^(2 / dimension), of
        which the index discounts only k. In one or two dimensions, the rest is discounted here.
        """
        _, counts, explained_ratios = np.array(trials).T
        persistence = (counts == counts[:, None]).sum(axis=1)
        scores = self._compute_variance_ratios(trials) * explained_ratios * persistence**0.5
        scores /= counts ** max(QUANTIZATION_EXPONENT / self._dimension - 1, 0)
        is_tied = (scores >= MIN_SCORE_RATIO * scores.max()) & (counts == counts[scores.argmax()])
        best_trials = list(compress(trials, is_tied))
        return best_trials[len(best_trials) // 2], float(scores.max())

    def _run_trial(self, stop: PeakRule, max_clusters: int, radius: float) -> Trial:
        rows, similarity, (distances, weights) = self._rows, self._similarity, self._pairs
        field = evolve(self._potential, radius=radius).field(rows, weights, similarity)
        centers, _ = CenterSelector(field, rows, similarity, stop).select_centers(max_clusters + 1)
        labels = (distances[centers].T / field.radii(centers)).argmin(axis=1)
        return Trial(radius, len(centers), self._variance.compute_explained_ratio(labels))

    def _compute_variance_ratios(self, trials: list[Trial]) -> Floats:
        """Return the Calinski-Harabasz index of each trial."""
        _, counts, explained = np.array(trials).T
        within = np.maximum(1 - explained, np.finfo(float).eps)
        ratios: Floats = explained / np.maximum(counts - 1, 1) * (self._n_rows - counts) / within
        return ratios


def _list_octaves(pairs: PairDistances) -> list[list[float]]:
    """Return decreasing radii grouped by octave, down to where most rows have no neighbor."""
    max_radius = MAX_RADIUS_RATIO * pairs.quantile(0.5)
    min_radius = pairs.quantile(MIN_PAIR_FRACTION) / 2
    radii = max_radius / 2 ** (np.arange(N_OCTAVES * STEPS_PER_OCTAVE) / STEPS_PER_OCTAVE)
    return [row.tolist() for row in radii.reshape(N_OCTAVES, -1) if row[0] >= min_radius]


class _VarianceDecomposition:
    """Within-cluster and total sums of squares, computed from pairwise distances alone."""

    def __init__(self, pairs: PairDistances) -> None:
        distances, self._weights = pairs
        largest = distances.max(where=np.isfinite(distances), initial=0) or 1.0
        self._squared = np.minimum(distances / largest, 2) ** 2  # clips infinite distances
        self._total = self._sum_within_clusters(np.zeros(len(distances), np.int64))

    def compute_explained_ratio(self, labels: Ints) -> float:
        return max(1 - self._sum_within_clusters(labels) / self._total, 0) if self._total else 0.0

    def _sum_within_clusters(self, labels: Ints) -> float:
        weights, indices = self._weights, np.arange(len(labels))
        to_clusters = csc_array((weights, labels, np.arange(len(labels) + 1))) @ self._squared
        sizes = np.bincount(labels, weights)
        return float(to_clusters[labels, indices] @ (weights / sizes[labels])) / 2
