"""A likelihood-ratio test of two Gaussians against one log-concave density."""

import numpy as np
from attrs import field, frozen
from scipy.optimize import nnls

from coterie.arrays import Floats
from coterie.parameters import Number
from coterie.stages.pair_tests import Evidence, PointTest, project
from coterie_auto.numeric.gaussian_em import EPSILON, CovarianceType, compute_moments, fit_mixture

N_NEWTON_STEPS = 6  # the fit starts from the counts, so it converges in a few steps
N_BINS = 40  # five for each segment of the log density
N_SEGMENTS = 8  # of the piecewise linear log density: enough for a normal, uniform or exponential

_GRID = np.linspace(0, 1, N_BINS)
_LINEAR_BASIS = np.column_stack([np.ones(N_BINS), _GRID])
_HINGE_BASIS = -np.maximum(_GRID[:, None] - np.arange(1, N_SEGMENTS) / N_SEGMENTS, 0)
# Every non-negative combination of these columns is concave.
_CONCAVE_BASIS = np.column_stack([_LINEAR_BASIS, -_LINEAR_BASIS, _HINGE_BASIS])


@frozen
class LogConcave(PointTest):
    """Rejects a merge if a bimodal mixture of two Gaussians beats every log-concave density.

    The points are projected onto Fisher's linear discriminant. Every projection of a Gaussian, or
    of a uniform distribution on a convex set, has a log-concave density.

    Parameters
    ----------
    threshold : float, default=7.0
        The log-likelihood ratio above which the test rejects.
    """

    threshold: float = field(default=7.0, validator=Number())

    def compare(self, first: Floats, second: Floats, rng: np.random.Generator) -> Evidence:
        values = np.concatenate(project(*_whiten(first, second)))
        if not values.any():
            return Evidence(1.0, values=values)
        likelihood, is_bimodal = _fit_two_gaussians(values, len(first))
        margin = self.threshold - (likelihood - _fit_log_concave(values))
        score = margin if is_bimodal else max(margin, 0)
        return Evidence(float(np.sign(score) * np.sqrt(2 * abs(score))), values=values)


def _whiten(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Whiten both sets with their pooled within-set scatter, regularized by a ridge."""
    residuals = np.vstack([first - first.mean(axis=0), second - second.mean(axis=0)])
    n_points, n_features = residuals.shape
    scatter = residuals.T @ residuals
    ridge = 2 * scatter.trace() / n_points or 1.0
    inverse = np.linalg.inv(np.linalg.cholesky(scatter + ridge * np.eye(n_features))).T
    return first @ inverse, second @ inverse


def _fit_two_gaussians(values: Floats, n_first: int) -> tuple[float, bool]:
    """Return the mixture's log-likelihood, and whether it has two modes."""
    labels = (np.arange(len(values)) >= n_first).astype(np.int64)
    fit = fit_mixture(compute_moments(values[:, None]), labels, [CovarianceType.FULL])
    grid = np.linspace(values.min(), values.max(), N_BINS)[:, None]
    profile = np.logaddexp.reduce(fit.compute_log_densities(grid))
    peaks = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    return fit.log_likelihood, bool((profile < peaks).any())


def _fit_log_concave(values: Floats) -> float:
    """Return the log-likelihood of the best log-concave histogram of `values`.

    This is Poisson regression on `_CONCAVE_BASIS`, by iteratively reweighted non-negative least
    squares.
    """
    padding = np.ptp(values) / len(values)
    counts, edges = np.histogram(values, N_BINS, (values.min() - padding, values.max() + padding))
    expected = counts + 0.5
    for _ in range(N_NEWTON_STEPS):
        target, weights = np.log(expected) + counts / expected - 1, np.sqrt(expected)
        solution = nnls(_CONCAVE_BASIS * weights[:, None], target * weights, maxiter=N_BINS**2)[0]
        expected = np.exp(_CONCAVE_BASIS @ solution) + EPSILON
    return float(counts @ np.log(expected / expected.sum() / (edges[1] - edges[0])))
