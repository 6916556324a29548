"""The agreement of clusters with reference classes, from one contingency table.

ARI, AMI and NMI equal scikit-learn's. Its functions each validate the labels and rebuild the table,
which on small data takes several times as long as a fit, and its AMI takes minutes on a million
rows with many singletons.
"""

from math import comb
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from scipy.special import gammaln
lazy from scipy.optimize import linear_sum_assignment

from coterie.arrays import Floats, Ints
from coterie.errors import DataError
from coterie.metrics.noise import isolate_noise

# A hypergeometric count with mean m is within 10 sqrt(m) + 20 of it, with probability 1 - 1e-16.
TAIL_DEVIATIONS, TAIL_MARGIN = 10, 20


class Contingency(NamedTuple):
    """A sparse contingency table of classes against clusters, with its marginal totals."""

    counts: csr_matrix[np.int64]
    class_sizes: Ints
    cluster_sizes: Ints

    @classmethod
    def from_labels(cls, classes: ArrayLike, clusters: ArrayLike) -> Self:
        """Build the contingency table of two labelings.

        Parameters
        ----------
        classes, clusters : int array-like of shape (n_samples,)
            Each row labeled -1 is a group of its own.

        Returns
        -------
        Contingency
        """
        rows, columns = (
            np.unique(isolate_noise(np.asarray(labels)), return_inverse=True)[1]
            for labels in (classes, clusters)
        )
        counts = csr_matrix((np.ones(len(rows), np.int64), (rows, columns)))
        return cls(counts, np.bincount(rows), np.bincount(columns))

    def compute_ari(self) -> float:
        """Return the adjusted Rand index (Hubert and Arabie 1985)."""
        if self._is_perfect():
            return 1.0
        in_both, in_class, in_cluster = map(
            _count_pairs, (self.counts.data, self.class_sizes, self.cluster_sizes)
        )
        total, expected = comb(int(self.class_sizes.sum()), 2), in_class * in_cluster
        return 2 * (in_both * total - expected) / ((in_class + in_cluster) * total - 2 * expected)

    def compute_nmi(self) -> float:
        """Return the mutual information divided by the mean of the two entropies."""
        return self._normalize_information(0.0)

    def compute_ami(self) -> float:
        """Return the NMI adjusted for chance (Vinh, Epps and Bailey 2010)."""
        expected = _compute_expected_information(self.class_sizes, self.cluster_sizes)
        return self._normalize_information(expected)

    def compute_purity(self) -> float:
        """Return the fraction of the rows that are in the most frequent class of their cluster."""
        return float(self.counts.max(axis=0).sum() / self.class_sizes.sum())

    def compute_accuracy(self) -> float:
        """Return the fraction of correct rows under the best one-to-one matching to the classes."""
        return _sum_best_matching(self.counts.toarray() / self.class_sizes.sum())

    def compute_nca(self) -> float:
        """Return the normalized clustering accuracy (Gagolewski 2025).

        It is the mean recall of the classes under the best one-to-one matching, rescaled so that
        one cluster scores 0. A small class therefore counts as much as a large one.
        """
        if (n_classes := len(self.class_sizes)) < 2:
            raise DataError("it needs two reference classes, and there is one")
        recalls = self.counts.toarray() / self.class_sizes[:, None]
        return (_sum_best_matching(recalls) - 1) / (n_classes - 1)

    def _normalize_information(self, expected: float) -> float:
        if self._is_perfect():
            return 1.0
        if min(self.counts.shape) == 1:
            return 0.0
        entropies = _compute_entropy(self.class_sizes) + _compute_entropy(self.cluster_sizes)
        mutual = max(0.0, entropies - _compute_entropy(self.counts.data))
        return float((mutual - expected) / (entropies / 2 - expected))

    def _is_perfect(self) -> bool:
        return self.counts.nnz == len(self.class_sizes) == len(self.cluster_sizes)


def _compute_expected_information(class_sizes: Ints, cluster_sizes: Ints) -> float:
    """Return the mean mutual information of random labelings with these sizes.

    Each cell of their table is hypergeometric. Equal sizes share one term, and the negligible tails
    are omitted, so thousands of clusters or noise rows add little time.
    """
    n, total = int(class_sizes.sum()), 0.0
    log_factorials = gammaln(np.arange(1, n + 2))

    def compute_log_binomial(size: Ints | int, count: Ints | int) -> Floats:
        return np.asarray(
            log_factorials[size] - log_factorials[count] - log_factorials[size - count]
        )

    sizes, n_clusters = np.unique(cluster_sizes, return_counts=True)
    b = sizes[:, None]
    for a, n_classes in zip(*np.unique(class_sizes, return_counts=True), strict=True):
        means = a * b / n
        radius = int(TAIL_DEVIATIONS * np.sqrt(means[-1, 0])) + TAIL_MARGIN
        lowest = np.maximum(means.astype(np.int64) - radius, np.maximum(a + b - n, 1))
        window = lowest + np.arange(min(2 * radius + 1, a))
        cells = np.minimum(window, np.minimum(a, b))
        log_counts = compute_log_binomial(a, cells) + compute_log_binomial(n - a, b - cells)
        probabilities = np.exp(log_counts - compute_log_binomial(n, b)) * (window == cells)
        total += (
            n_classes * n_clusters @ (probabilities * cells * np.log(cells / means)).sum(axis=1)
        )
    return float(total / n)


def _sum_best_matching(weights: Floats) -> float:
    return float(weights[linear_sum_assignment(weights, maximize=True)].sum())


def _count_pairs(sizes: Ints) -> int:
    """Return the number of pairs within groups as a Python int, as products overflow int64."""
    return int(sizes @ (sizes - 1)) // 2


def _compute_entropy(sizes: Ints) -> float:
    fractions = sizes / sizes.sum()
    return float(-fractions @ np.log(fractions))
