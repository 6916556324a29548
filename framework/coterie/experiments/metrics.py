"""The built-in metrics. Each takes a run's `Outcome`, and higher is better."""

import numpy as np

from coterie import metrics
from coterie.arrays import Ints
from coterie.compute import count_clusters
from coterie.errors import DataError
from coterie.experiments.scoring import Outcome


def score_ari(run: Outcome) -> float:
    """Adjusted Rand index against the reference labels."""
    return run.contingency.compute_ari()


def score_ami(run: Outcome) -> float:
    """Adjusted mutual information with the reference labels."""
    return run.contingency.compute_ami()


def score_nmi(run: Outcome) -> float:
    """Normalized mutual information with the reference labels."""
    return run.contingency.compute_nmi()


def score_accuracy(run: Outcome) -> float:
    """Fraction of correct rows, under the best one-to-one matching of clusters to classes."""
    return run.contingency.compute_accuracy()


def score_nca(run: Outcome) -> float:
    """Normalized clustering accuracy, in which each reference class has the same weight."""
    return run.contingency.compute_nca()


def score_purity(run: Outcome) -> float:
    """Fraction of the rows that are in the most frequent class of their cluster."""
    return run.contingency.compute_purity()


def score_neg_k_error(run: Outcome) -> float:
    """The absolute difference between the numbers of clusters and of classes, negated."""
    return -abs(count_clusters(run.labels) - len(run.contingency.class_sizes))


def score_silhouette(run: Outcome) -> float:
    """Mean silhouette of a sample, under the data set's similarity."""
    labels = _require_clusters(run.scored_labels[run.sample])
    return float(metrics.compute_silhouettes(run.distances, labels).mean())


def score_dbcv(run: Outcome) -> float:
    """Density-based clustering validation of a sample, under the data set's similarity."""
    labels = _require_clusters(run.scored_labels[run.sample])
    return metrics.compute_dbcv(run.distances, labels, run.n_features)


def score_calinski_harabasz(run: Outcome) -> float:
    """Variance between clusters over variance within them."""
    return metrics.compute_calinski_harabasz(run.points, _require_clusters(run.scored_labels))


def score_neg_davies_bouldin(run: Outcome) -> float:
    """The Davies-Bouldin index, negated so that higher is better."""
    return -metrics.compute_davies_bouldin(run.points, _require_clusters(run.scored_labels))


def _require_clusters(labels: Ints) -> Ints:
    """Return `labels`, or raise `DataError` if no internal metric is defined for them."""
    if (n_clusters := count_clusters(labels)) < 2:
        raise DataError(f"it needs two clusters, and there is {'one' if n_clusters else 'none'}")
    if n_clusters == np.count_nonzero(labels >= 0):
        raise DataError("every cluster has one row")
    return labels
