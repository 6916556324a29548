"""A unimodality test on a kernel density estimate (KDE)."""

import math

import numpy as np
from attrs import field, frozen
from scipy.special import ndtr, ndtri

from coterie.arrays import Floats
from coterie.parameters import Number
from coterie.stages.pair_tests import Evidence
from coterie_uniforce.votes import BalancedVote

GRID_SIZE = 512
MIN_SAMPLE_SIZE = 5  # smaller samples always pass
Z_TOLERANCE = 1e-9  # a valley with a smaller z-score is floating-point error


@frozen(kw_only=True)
class KDE(BalancedVote):
    """Rejects a merge if a Gaussian KDE of the projected points has a significant valley.

    Parameters
    ----------
    alpha : float, default=0.05
        The significance level. At 1, every local minimum is a valley.
    n_votes : int, default=11
        The number of balanced samples.
    """

    alpha: float = field(default=0.05, validator=Number(above=0, at_most=1))

    def evaluate_sample(self, values: Floats) -> Evidence:
        z = _score_valley(values) if len(values) >= MIN_SAMPLE_SIZE and np.ptp(values) else 0.0
        return Evidence(Z_TOLERANCE - ndtri(self.alpha / 2) - z, 2 * ndtr(-z), values=values)


def compute_kernel_sums(values: Floats) -> Floats:
    """Return the sum of exp(-(x - value)² / 2h²) at each grid point x, by linear binning.

    The grid spans the range of the sorted `values`, and h is Scott's bandwidth.
    """
    coordinates = (values - values[0]) * ((GRID_SIZE - 1) / (values[-1] - values[0]))
    cells = np.minimum(coordinates.astype(np.int64), GRID_SIZE - 2)
    fractions = coordinates - cells
    counts = np.bincount(cells, 1 - fractions, GRID_SIZE)
    counts += np.bincount(cells + 1, fractions, GRID_SIZE)
    bandwidth = coordinates.std(ddof=1) * len(values) ** -0.2
    gaussian = np.exp(-0.5 * (np.arange(1 - GRID_SIZE, GRID_SIZE) / bandwidth) ** 2)
    return np.convolve(gaussian, counts, mode="valid").astype(np.float64, copy=False)


def _score_valley(values: Floats) -> float:
    """Return the depth of the deepest valley below the lower adjacent peak, in standard errors.

    A kernel sum s has variance s / sqrt(2), so sqrt(s) has the constant variance 1 / sqrt(32).
    """
    roots = np.sqrt(compute_kernel_sums(values))
    envelope = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
    return float((envelope - roots).max() / math.sqrt(2 / math.sqrt(32)))
