"""Expectation-maximization (EM) for Gaussian mixtures.

The log density of a Gaussian is linear in the moments of a point, which are the products of all
pairs among (1, x). The E-step and the M-step are therefore one matrix product each.
"""

import math
from collections.abc import Iterable
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import block_rows, inner_kernel, kernel, map_chunks

TOLERANCE = 2.5e-4  # log-likelihood gain per row; model selection depends on larger differences
MAX_ITER = 40  # a fit that converges more slowly has redundant components
EPSILON = 1e-9  # added to the variances and sizes, and the smallest posterior that is not 0


class CovarianceType(IntEnum):
    """The constraint on the components' covariance matrices."""

    SPHERICAL = 0
    """One multiple of the identity for all components."""
    TIED = 1
    """One covariance matrix for all components."""
    FULL = 2
    """A matrix for each component, shrunk towards the tied one by d + 1 pseudo-observations."""


class GaussianFit(NamedTuple):
    """A fitted mixture. `score` is its log-likelihood minus the BIC penalty."""

    score: float
    log_likelihood: float
    covariance_type: CovarianceType
    coefficients: Floats
    """For each component, the factors of the moments in its weighted log density."""

    def compute_log_densities(self, points: Floats) -> Floats:
        """Return the weighted log density of each component (a row) at each point (a column)."""
        return self.coefficients @ compute_moments(points)

    def predict(self, points: Floats) -> Ints:
        """Return the most probable component of each point."""

        def assign(start: int, stop: int) -> Ints:
            return np.asarray(self.compute_log_densities(points[start:stop]).argmax(axis=0))

        block_size = block_rows(sum(self.coefficients.shape))
        return np.concatenate(map_chunks(assign, len(points), block_size))


@kernel
def compute_moments(points: Floats) -> Floats:
    """Return the upper triangle of z z' for z = (1, x), with one column for each point x."""
    n_points, size = len(points), points.shape[1] + 1
    moments, index = np.empty((size * (size + 1) // 2, n_points)), 0
    for i in range(size):
        for j in range(i, size):
            for point in range(n_points):
                if i:
                    moments[index, point] = moments[i, point] * moments[j, point]
                else:
                    moments[index, point] = points[point, j - 1] if j else 1.0
            index += 1
    return moments


def fit_mixture(
    moments: Floats, labels: Ints, types: Iterable[CovarianceType] = CovarianceType
) -> GaussianFit:
    """Run EM for each of several covariance types, and return the fit with the best BIC.

    Parameters
    ----------
    moments : float array of shape (n_moments, n_points)
        The result of `compute_moments`, for points of about unit variance.
    labels : int array of shape (n_labeled,)
        The initial components of the first n_labeled points.
    types : iterable of CovarianceType
        The covariance types to compare; all by default.

    Returns
    -------
    GaussianFit
    """
    members = labels == np.arange(labels.max() + 1)[:, None]
    sums = members @ moments[:, : len(labels)].T * (moments.shape[1] / len(labels))
    return max(map(partial(_fit_type, moments, sums), types), key=lambda fit: fit.score)


def _fit_type(moments: Floats, sums: Floats, covariance_type: CovarianceType) -> GaussianFit:
    """Run EM from `sums`, the moments of each component summed over its points."""
    n_components, n_points, d = len(sums), moments.shape[1], math.isqrt(2 * len(moments)) - 1
    likelihood, coefficients = _run_em(moments, sums, d, int(covariance_type))
    n_covariances = (1, d * (d + 1) // 2, n_components * d * (d + 1) // 2)[covariance_type]
    penalty = (n_components * (d + 1) + n_covariances) * math.log(n_points) / 2
    return GaussianFit(likelihood - penalty, likelihood, covariance_type, coefficients)


@kernel
def _run_em(moments: Floats, sums: Floats, d: int, covariance_type: int) -> tuple[float, Floats]:
    """Iterate until convergence, and return the log-likelihood with its coefficients."""
    likelihood, coefficients = -math.inf, np.empty_like(sums)
    for _ in range(MAX_ITER):
        _estimate_coefficients(sums, d, covariance_type, coefficients)
        posteriors = coefficients @ moments
        previous, likelihood = likelihood, _normalize_posteriors(posteriors)
        if likelihood - previous < TOLERANCE * moments.shape[1]:
            break
        sums = posteriors @ moments.T
    return likelihood, coefficients


@inner_kernel
def _normalize_posteriors(values: Floats) -> float:
    """Run the E-step: replace log densities with posteriors, and return the log-likelihood."""
    likelihood = 0.0
    for point in range(values.shape[1]):
        maximum, total = -math.inf, 0.0
        for component in range(len(values)):
            maximum = max(maximum, values[component, point])
        for component in range(len(values)):
            exponent = values[component, point] - maximum
            values[component, point] = math.exp(exponent) if exponent > math.log(EPSILON) else 0.0
            total += values[component, point]
        for component in range(len(values)):
            values[component, point] *= 1 / total
        likelihood += maximum + math.log(total)
    return likelihood


@inner_kernel
def _estimate_coefficients(sums: Floats, d: int, covariance_type: int, out: Floats) -> None:
    """Run the M-step: write the coefficients of each component's weighted log density to `out`.

    Let M be the mean of z z' under a Gaussian. Then det M is the determinant of its covariance,
    and z' inv(M) z is 1 plus the squared Mahalanobis distance of x.
    """
    pooled, matrix, n_points = np.zeros(sums.shape[1]), np.empty((d + 1, d + 1)), 0.0
    for row in sums:
        n_points += row[0]
    for row in sums:
        index = d + 1
        for i in range(1, d + 1):
            for j in range(i, d + 1):
                pooled[index] += (row[index] - row[i] * row[j] / (row[0] + EPSILON)) / n_points
                index += 1
    variance, index = 0.0, d + 1
    for i in range(1, d + 1):
        variance += pooled[index] / d
        index += d + 1 - i

    for component, row in enumerate(sums):
        size, index = row[0] + EPSILON, d + 1
        own_weight = size / (size + d + 1) if covariance_type == CovarianceType.FULL else 0.0
        matrix[0, 0] = 1.0
        for i in range(1, d + 1):
            matrix[0, i] = matrix[i, 0] = row[i] / size
            for j in range(i, d + 1):
                product = row[i] * row[j] / size**2
                entry = own_weight * (row[index] / size - product)
                entry += (1 - own_weight) * pooled[index]
                if covariance_type == CovarianceType.SPHERICAL:
                    entry = variance * (i == j)
                matrix[i, j] = matrix[j, i] = entry + product + EPSILON * (i == j)
                index += 1
        log_determinant, index = _invert_matrix(matrix), 0
        for i in range(d + 1):
            for j in range(i, d + 1):
                out[component, index] = -matrix[i, j] / (1 + (i == j))
                index += 1
        normalizer = log_determinant + d * math.log(2 * math.pi)
        out[component, 0] += math.log(size / n_points) + (1 - normalizer) / 2


@inner_kernel
def _invert_matrix(matrix: Floats) -> float:
    """Invert a positive definite matrix in place (Gauss-Jordan), and return its log determinant."""
    log_determinant = 0.0
    for k in range(len(matrix)):
        pivot, matrix[k, k] = max(matrix[k, k], EPSILON), 1.0
        log_determinant += math.log(pivot)
        for j in range(len(matrix)):
            matrix[k, j] /= pivot
        for i in range(len(matrix)):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_determinant
