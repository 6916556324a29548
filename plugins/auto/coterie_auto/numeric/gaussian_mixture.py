"""A partitioner whose groups are the components of a Gaussian mixture."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from attrs import field, frozen
from scipy.cluster.hierarchy import linkage

from coterie.arrays import Floats, Ints
from coterie.compute import find_roots
from coterie.data import DataKind
from coterie.parameters import COUNT, NONE
from coterie.stages.base import Stage
from coterie.stages.partitioners import close_gaps
from coterie_auto.numeric.gaussian_em import (
    EPSILON,
    CovarianceType,
    GaussianFit,
    compute_moments,
    fit_mixture,
)

MAX_EM_ROWS = 1500  # with more rows, the BIC adds components for small departures from normality
MAX_WARD_ROWS = 400  # for the initial groups; Ward's method takes quadratic time
MAX_AXES = 10  # a full covariance matrix then has 55 parameters
MAX_COMPONENTS = 20  # a curved cluster supports any number, and each costs one fit
MIN_COMPONENT_ROWS = 3  # the minimum for a usable variance estimate
MAX_ITER_NO_IMPROVEMENT = 3  # a poor initialization can lower the BIC of one or two fits
SMALL_SAMPLE_SIZE = 300  # below this, three components may improve the BIC where two do not
MISFIT_WEIGHT = 0.045  # uniform samples then have no gain left


class Components(NamedTuple):
    """Each row's component, and the evidence for the number of components.

    `bic_gain` is the improvement in the BIC, in log-likelihood units, over the best mixture with
    fewer components. It is 0 for full covariances, which also approximate a curve or a long tail.
    """

    groups: Ints
    bic_gain: float


@frozen
class GaussianMixture(Stage):
    """Assigns each row to the most probable component of a Gaussian mixture.

    EM runs on the leading principal axes, initialized by Ward's method. The BIC selects spherical,
    tied or full covariances. No step is random.

    Parameters
    ----------
    n_groups : int, optional
        The number of components. By default the BIC selects it.
    """

    accepts = frozenset({DataKind.NUMERIC})

    n_groups: int | None = field(default=None, validator=COUNT | NONE)

    def partition(self, rows: Floats, rng: np.random.Generator) -> Ints:
        return self.fit_components(rows).groups

    def fit_components(self, rows: Floats) -> Components:
        """Fit the mixture, and return the groups of `partition` with their BIC gain.

        Parameters
        ----------
        rows : float array of shape (n_samples, n_features)

        Returns
        -------
        Components
        """
        if not np.ptp(rows, axis=0).any():
            return Components(np.zeros(len(rows), np.int64), 0.0)
        points = project_pca(rows)
        sample = points[sample_systematically(points, MAX_EM_ROWS)]
        seeds = sample_systematically(sample, MAX_WARD_ROWS)
        moments = compute_moments(np.vstack([sample[seeds], np.delete(sample, seeds, axis=0)]))
        tree = linkage(sample[seeds], "ward")

        def fit(n_groups: int) -> GaussianFit:
            return fit_mixture(moments, _cut_tree(tree, n_groups))

        best, bic_gain = (fit(self.n_groups), 0.0) if self.n_groups else _select_fit(fit, len(rows))
        bic_gain = max(bic_gain - _estimate_misfit(best, sample), 0.0) if bic_gain else 0.0
        return Components(close_gaps(best.predict(points)), bic_gain)


def _cut_tree(tree: Floats, n_groups: int) -> Ints:
    """Return the groups of the leaves of a SciPy linkage matrix; `fcluster` takes far longer."""
    n_leaves, parents = len(tree) + 1, np.arange(2 * len(tree) + 1)
    merges = np.arange(n_leaves - n_groups)
    parents[tree[merges, :2].astype(np.int64)] = n_leaves + merges[:, None]
    return close_gaps(find_roots(parents)[:n_leaves])


def _select_fit(fit: Callable[[int], GaussianFit], n_rows: int) -> tuple[GaussianFit, float]:
    """Add components until the BIC stops improving; return the best fit and its BIC gain."""
    best, gain = fit(1), 0.0
    first_limit = MAX_ITER_NO_IMPROVEMENT if n_rows < SMALL_SAMPLE_SIZE else 1
    for n_components in range(2, min(MAX_COMPONENTS, n_rows // MIN_COMPONENT_ROWS) + 1):
        candidate = fit(n_components)
        if candidate.score > best.score:
            best, gain = candidate, candidate.score - best.score
        elif n_components - len(best.coefficients) >= (
            MAX_ITER_NO_IMPROVEMENT if gain else first_limit
        ):
            break
    return best, 0.0 if best.covariance_type == CovarianceType.FULL else gain


def _estimate_misfit(fit: GaussianFit, points: Floats) -> float:
    """Return the BIC gain that components can get from a single cluster that is not Gaussian.

    The log density of a Gaussian sample has a variance of d / 2. It is far lower for a flat
    density, and higher for long tails. In a small sample, the BIC's penalty cancels that gain.
    """
    log_densities = np.logaddexp.reduce(fit.compute_log_densities(points))
    ratio = log_densities.var() / (points.shape[1] / 2) + EPSILON
    return MISFIT_WEIGHT * max(len(points) - SMALL_SAMPLE_SIZE, 0) * math.log(ratio) ** 2


def sample_systematically(points: Floats, max_size: int) -> Ints:
    """Return the indices of up to `max_size` points, evenly spaced along the first principal axis.

    `points` are a result of `project_pca`. The sample varies less than a random one does, and
    depends neither on a seed nor on the order of the points.
    """
    values = points[:, 0] * np.copysign(1, (points[:, 0] ** 3).sum())
    ranks = np.linspace(0, len(points) - 1, min(max_size, len(points)), dtype=np.int64)
    return np.argsort(values).take(ranks)


def project_pca(rows: Floats) -> Floats:
    """Return the centered `rows` on their leading principal axes, scaled to unit mean variance."""
    centered = rows - rows.mean(axis=0)
    is_wide = rows.shape[1] > len(rows)  # the scatter matrix has the same axes, and may be smaller
    _, scales, axes = np.linalg.svd(centered if is_wide else centered.T @ centered, False)
    n_axes = min(MAX_AXES, max(2, math.isqrt(len(rows)) // 2))
    points: Floats = centered @ axes[scales >= EPSILON * scales[0]][:n_axes].T
    return points / (points.std() or 1)
