"""A Gaussian mixture that describes given clusters of any shape, with a few components for each."""

from collections.abc import Callable
from typing import Self

import numpy as np
from attrs import frozen
from scipy.sparse import csr_array
from scipy.special import softmax

from coterie.arrays import Bools, Floats, Ints, Rows
from coterie.compute import block_rows, find_first_occurrences, sample_clusters
from coterie.registry.records import stored

MAX_ROWS = 3000  # of the sample; they estimate a probability to about 0.02
MAX_FULL_FEATURES = 8  # with more, covariances are diagonal, so that the cost stays linear
MIN_COMPONENT_ROWS = 8  # distinct ones on each side of a bisection
N_EM_STEPS = 8  # they restore the tails that hard labels cut off where clusters overlap
MIN_PRIOR_VARIANCE = 1e-4  # in scaled units, for a column that is constant within the clusters
MAX_DEVIATION = 1000  # times the 90th percentile; a farther row would dominate the covariances

FLOAT32 = np.finfo(np.float32)
MIN_LOG_RATIO = np.log(FLOAT32.tiny) + 1  # `exp` is slow where it underflows


@stored("cluster-density")
@frozen(eq=False)
class ClusterDensity:
    """The log density of each Gaussian, as a linear function of a point's monomials.

    Attributes
    ----------
    offset, scale : float arrays of shape (n_features,)
        Standardize the points.
    coefficients : float array of shape (n_components, n_monomials)
        They include each component's weight.
    starts : int array of shape (n_clusters,)
        The index of each cluster's first component.
    """

    offset: Floats
    scale: Floats
    coefficients: Floats
    starts: Ints

    @classmethod
    def from_data(
        cls,
        rows: Rows,
        labels: Ints,
        place: Callable[[Rows], Floats],
        sample_weight: Floats | None = None,
    ) -> Self:
        """Bisect the clusters while that lowers a BIC, and refine all components by EM.

        Parameters
        ----------
        rows : float array of shape (n_samples, n_features)
        labels : int array of shape (n_samples,)
            Rows of -1 are ignored.
        place : callable
            Maps rows to the points that the mixture describes.
        sample_weight : float array of shape (n_samples,), optional

        Returns
        -------
        ClusterDensity
        """
        labels = labels if sample_weight is None else np.where(sample_weight > 0, labels, -1)
        sample = sample_clusters(labels, min(MAX_ROWS, block_rows(2 * rows.shape[1])))
        with np.errstate(over="ignore"):
            points = place(rows[sample]).astype(np.float64).clip(-1e150, 1e150)
        distinct, inverse = np.unique(find_first_occurrences(points), return_inverse=True)
        counts = np.bincount(inverse, None if sample_weight is None else sample_weight[sample])
        points, n_clusters, labels = points[distinct], labels.max() + 1, labels[sample[distinct]]
        are_regular = _find_regular_cells(points)
        offset, deviations = points.mean(0, where=are_regular), points.std(0, where=are_regular)
        scale = np.where(deviations > 0, deviations, deviations.max() or 1)
        monomials = _compute_monomials(points, offset, scale).T
        is_regular = are_regular.all(axis=1)
        has_regular = np.bincount(labels, is_regular, n_clusters) > 0
        weights = np.where(is_regular | ~has_regular[labels], counts / counts.mean(), 0)
        estimator = _GaussianEstimator(monomials * weights[:, None], labels, points.shape[1])
        moments, clusters = estimator.bisect_clusters(labels, int(n_clusters))
        coefficients = estimator.estimate_coefficients(moments)
        # EM costs the square of the cluster count, so it is limited to one block of posteriors.
        for _ in range(N_EM_STEPS if len(points) <= block_rows(len(moments)) else 0):
            posteriors = softmax(coefficients @ monomials.T, axis=0)
            # The initial moments keep a weight, so that no component becomes empty.
            updated = 0.99 * posteriors @ estimator.monomials + 0.01 * moments
            coefficients = estimator.estimate_coefficients(updated)
        return cls(offset, scale, coefficients, np.searchsorted(clusters, np.arange(n_clusters)))

    def compute_log_weights(self, points: Floats) -> Floats:
        """Return the joint log density of `points` and each cluster, as (n_points, n_clusters)."""
        return self._sum_components(points, self.starts).T

    def score_rows(self, points: Floats) -> Floats:
        """Return the log density of `points`, up to a constant."""
        scores: Floats = self._sum_components(points, self.starts[:1])[0]
        return scores

    def _sum_components(self, points: Floats, starts: Ints) -> Floats:
        """Return the log of the total density of each range of components."""
        sums = np.empty((len(starts), len(points)))
        stops = np.append(starts[1:], len(self.coefficients))
        block_size = block_rows(4 * sum(self.coefficients.shape))
        for first in range(0, len(points), block_size):
            block = slice(first, first + block_size)
            terms = self.coefficients @ _compute_monomials(points[block], self.offset, self.scale)
            sums[:, block] = terms[starts]
            for index in np.flatnonzero(stops - starts > 1):
                group = terms[starts[index] : stops[index]]
                maxima = group.max(axis=0)
                ratios = np.exp((group - maxima).clip(min=MIN_LOG_RATIO), dtype=np.float32)
                sums[index, block] = maxima + np.log(ratios.sum(axis=0))
        return sums


class _GaussianEstimator:
    """Estimates Gaussians from sums of weighted `monomials`, with one pseudo-row of variance."""

    def __init__(self, monomials: Floats, labels: Ints, n_features: int) -> None:
        self.monomials, self.n_features = monomials, n_features
        self.left, self.right = _list_products(n_features)
        self.prior = np.zeros(len(self.left))
        moments = self.sum_groups(np.unique(labels, return_inverse=True)[1])
        variances = np.median(self.estimate_moments(moments)[1], axis=0)
        self.prior = np.where(self.left == self.right, variances.clip(min=MIN_PRIOR_VARIANCE), 0)

    def sum_groups(self, groups: Ints, n_groups: int = 0) -> Floats:
        """Return the sum of the monomials in each group."""
        shape = max(n_groups, int(groups.max()) + 1), len(groups)
        indicators = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), shape)
        return np.asarray(indicators @ self.monomials)

    def estimate_moments(self, moments: Floats) -> tuple[Floats, Floats]:
        """Return the means, and the covariance for each product of two features."""
        counts = moments[:, :1].clip(min=1e-9)
        means = moments[:, 1 : self.n_features + 1] / counts
        squares = moments[:, self.n_features + 1 :]
        scatter = squares - counts * means[:, self.left] * means[:, self.right]
        # The last term exceeds the rounding error of `scatter`, which keeps it positive definite.
        ridge = self.prior + 1e-12 * squares * (self.left == self.right)
        return means, (scatter + ridge) / (counts + 1)

    def estimate_coefficients(self, moments: Floats) -> Floats:
        """Return the coefficients of the log of each Gaussian's weighted density."""
        means, covariances = self.estimate_moments(moments)
        if self.n_features > MAX_FULL_FEATURES:
            linear, quadratic = means / covariances, -0.5 / covariances
            log_determinants = np.log(covariances).sum(axis=1)
        else:
            matrices = np.empty((len(means), self.n_features, self.n_features))
            matrices[:, self.left, self.right] = matrices[:, self.right, self.left] = covariances
            precisions, log_determinants = np.linalg.inv(matrices), np.linalg.slogdet(matrices)[1]
            linear = np.matvec(precisions, means)
            quadratic = -precisions[:, self.left, self.right] / (1 + (self.left == self.right))
        log_weights = np.log(moments[:, 0].clip(min=1e-9) / moments[:, 0].sum())
        constants = log_weights - (log_determinants + np.vecdot(linear, means)) / 2
        return np.column_stack([constants, linear, quadratic])

    def bisect_clusters(self, labels: Ints, n_clusters: int) -> tuple[Floats, Ints]:
        """Return the moments and the cluster of each component, sorted by cluster."""
        groups, clusters, levels, criteria = labels, np.arange(n_clusters), [], list[Floats]()
        penalty = self.monomials.shape[1] * np.log(len(labels)) / 2
        while len(criteria) < 2 or np.any(criteria[-1] < np.min(criteria[:-1], axis=0)):
            moments = self.sum_groups(groups, len(clusters))
            levels.append((moments, clusters))
            likelihoods = np.vecdot(self.estimate_coefficients(moments), moments)
            criteria.append(np.bincount(clusters, penalty - likelihoods))
            groups, parents = self._bisect_groups(groups, moments)
            clusters = clusters[parents]
        depths = np.argmin(criteria, axis=0)
        is_chosen = np.concatenate([depths[each] == i for i, (_, each) in enumerate(levels)])
        moments, clusters = (np.concatenate(each)[is_chosen] for each in zip(*levels, strict=True))
        return moments[np.argsort(clusters, kind="stable")], np.sort(clusters)

    def _bisect_groups(self, groups: Ints, moments: Floats) -> tuple[Ints, Ints]:
        """Split each group at the mean of its widest feature; also return each part's parent."""
        means, covariances = self.estimate_moments(moments)
        features = covariances[:, self.left == self.right].argmax(axis=1)[groups]
        values = self.monomials[np.arange(len(groups)), features + 1]
        is_above = values > self.monomials[:, 0] * means[groups, features]
        sizes = np.bincount(2 * groups + is_above, minlength=2 * len(means)).reshape(-1, 2)
        is_split = sizes.min(axis=1) >= MIN_COMPONENT_ROWS
        parents = np.repeat(np.arange(len(means)), 1 + is_split)
        return np.searchsorted(parents, groups) + (is_above & is_split[groups]), parents


def _list_products(n_features: int) -> tuple[Ints, Ints]:
    """Return the indices of the two features in each monomial of degree 2."""
    if n_features > MAX_FULL_FEATURES:
        return np.arange(n_features), np.arange(n_features)
    left, right = np.triu_indices(n_features)
    return left, right


def _compute_monomials(points: Floats, offset: Floats, scale: Floats) -> Floats:
    """Return 1, the scaled features and their products, as (n_monomials, n_points)."""
    n_features = len(scale)
    left, right = _list_products(n_features)
    monomials = np.empty((1 + n_features + len(left), len(points)))
    monomials[0], features, products = 1, monomials[1 : n_features + 1], monomials[n_features + 1 :]
    with np.errstate(over="ignore"):
        np.subtract(points.T, offset[:, None], out=features)
        features /= scale[:, None]
    features.clip(FLOAT32.min, FLOAT32.max, out=features)  # so that the products are finite
    if n_features > MAX_FULL_FEATURES:
        np.square(features, out=products)
    else:
        for product, first, second in zip(products, left, right, strict=True):
            np.multiply(features[first], features[second], out=product)
    return monomials


def _find_regular_cells(points: Floats) -> Bools:
    """Flag the cells that are not extremely far from their column's median."""
    deviations = np.abs(points - np.quantile(points, 0.5, axis=0, method="lower"))
    limits = MAX_DEVIATION * np.quantile(deviations, 0.9, axis=0, method="lower")
    return np.asarray((deviations <= limits) | (limits == 0))
