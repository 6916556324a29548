"""Whether clusters are real: how well they recur in refits, and whether the data has any."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from coterie.arrays import Data, Ints
from coterie.base.capabilities import get_capabilities
from coterie.compute import report_progress, subsample_indices
from coterie.data import DataKind, mark_typed, select_rows
from coterie.errors import CoterieError
from coterie.inspection.clustering import Clustering
from coterie.metrics import Contingency
from coterie.recipes import make
from coterie.tables import TableClusterer
from coterie.tables.fitting import fit_labels

N_REFITS, MAX_REFIT_ROWS = 5, 2000  # together about the cost of one fit on 10,000 rows
REFIT_FRACTION = 0.8  # of the rows; with fewer, a fixed radius or threshold changes its meaning
MIN_REFIT_ROWS = 10  # fewer rows have too few subsets to measure anything
STABLE_ARI, UNSTABLE_ARI = 0.8, 0.6  # moderate and poor recovery begin near these
STRONG_SILHOUETTE, REASONABLE_SILHOUETTE, WEAK_SILHOUETTE = 0.7, 0.5, 0.25  # Kaufman and Rousseeuw
MIN_TESTED_ROWS = 50  # in fewer rows, finding no clusters is no evidence that there are none
REFIT_ERRORS = CoterieError, ValueError, TypeError, RuntimeError  # of a fit or of `clone`


def estimate_stability(clustering: Clustering) -> float | None:
    """Return the mean ARI between the labels and those of refits on subsamples.

    Returns None if there are under two clusters, or if the model can't be fitted to a subsample.
    """
    model, n_rows = clustering.model, len(clustering.labels)
    size = min(round(REFIT_FRACTION * n_rows), MAX_REFIT_ROWS)
    if clustering.n_clusters < 2 or size < MIN_REFIT_ROWS or _is_precomputed(clustering):
        return None
    algorithm, scores = model.algorithm_ if isinstance(model, TableClusterer) else model, []
    for repeat in range(N_REFITS):
        report_progress("stability", repeat, N_REFITS)
        indices = np.sort(subsample_indices(n_rows, size, repeat))
        rows = mark_typed(select_rows(clustering.data, indices))
        if isinstance(model, TableClusterer):
            rows = model.preparation_.transform(rows)
        if (labels := _try_refit(algorithm, rows)) is None:
            return None
        scores.append(Contingency.from_labels(clustering.labels[indices], labels).compute_ari())
    return float(np.mean(scores))


def is_split_imposed(clustering: Clustering, silhouette: float | None) -> bool:
    """Return whether the user set ``n_clusters`` for data in which "auto" finds one cluster."""
    is_candidate = (
        clustering.requested_n_clusters is not None
        and silhouette is not None
        and silhouette < STRONG_SILHOUETTE
        and len(clustering.labels) >= MIN_TESTED_ROWS
    )
    if not is_candidate or _is_precomputed(clustering):
        return False
    model = clustering.model
    rows = mark_typed(select_rows(clustering.data, clustering.sample.indices))
    if not isinstance(model, TableClusterer) or model.preparation_.sequences:
        rows = clustering.unwrapped.transform(rows)
    labels = _try_refit(make("auto"), rows)
    return labels is not None and bool(labels.max() < 1)


def describe_separation(silhouette: float) -> str:
    """Return the words for a mean silhouette, such as "well separated"."""
    if silhouette > REASONABLE_SILHOUETTE:
        return "well separated"
    return "weakly separated" if silhouette > WEAK_SILHOUETTE else "poorly separated"


def describe_stability(ari: float) -> str:
    """Return the words for a result of `estimate_stability`, such as "stable"."""
    if ari >= STABLE_ARI:
        return "stable"
    return "moderately stable" if ari >= UNSTABLE_ARI else "unstable"


def _is_precomputed(clustering: Clustering) -> bool:
    return get_capabilities(clustering.estimator).data_kind == DataKind.PRECOMPUTED


def _try_refit(algorithm: Any, rows: Data) -> Ints | None:
    """Return the labels of a copy of `algorithm`, or None if it rejects `rows`."""
    with warnings.catch_warnings(action="ignore"):  # they would concern a fit that nobody sees
        try:
            return fit_labels(clone(algorithm), rows)
        except REFIT_ERRORS:
            return None
