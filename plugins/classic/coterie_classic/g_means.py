"""G-means (Hamerly and Elkan, "Learning the k in k-means", NIPS 2003)."""

import math

import numpy as np
from attrs import field, frozen
from scipy.special import log_ndtr

from coterie import Slot
from coterie.arrays import Floats
from coterie.parameters import Number
from coterie.stages.pair_tests import Evidence, PointTest, project
from coterie_classic.incremental import IncrementalKMeans

# The upper tail of the statistic A is log(p) = a - b A + c A^2 (D'Agostino and Stephens, 1986).
TAIL_A, TAIL_B, TAIL_C = 1.2937, 5.709, 0.0186


@frozen
class AndersonDarling(PointTest):
    """The Anderson-Darling test of normality, on the projection onto the line through the means.

    Parameters
    ----------
    alpha : float, default=0.0001
        The significance level, at most 0.1.
    """

    alpha: float = field(default=0.0001, validator=Number(at_least=1e-100, at_most=0.1))

    def compare(self, first: Floats, second: Floats, rng: np.random.Generator) -> Evidence:
        values = np.sort(np.concatenate(project(first, second)))
        critical_value = np.roots([TAIL_C, -TAIL_B, TAIL_A - math.log(self.alpha)]).min()
        # In the tail, sqrt(2 b A) increases as a z-score does.
        z_limit, z = np.sqrt(2 * TAIL_B * np.array([critical_value, compute_statistic(values)]))
        return Evidence(float(z_limit - z), values=values)


def compute_statistic(values: Floats) -> float:
    """Return the Anderson-Darling statistic of sorted `values`, with the paper's correction."""
    if values[0] == values[-1]:
        return 0.0
    n, standardized = len(values), (values - values.mean()) / values.std(ddof=1)
    log_tails = log_ndtr(standardized) + log_ndtr(-standardized[::-1])
    statistic = -n - np.arange(1, 2 * n, 2) @ log_tails / n
    return max(float(statistic * (1 + 4 / n - 25 / n**2)), 0.0)


class GMeans(IncrementalKMeans):
    """G-means: k-means that splits each cluster until it looks Gaussian along its split.

    A cluster is split by 2-means from its first principal axis.

    Parameters
    ----------
    test : stage, default="auto"
        "auto" is "anderson-darling". A higher ``test__alpha`` produces more clusters.
    **params
        Those of `coterie.engines.Divisive`, with `lookahead`, `rejoin` and `denoise` off.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> GMeans().fit(X).n_clusters_
    3
    """

    stage_slots = {**IncrementalKMeans.stage_slots, "test": Slot("test", "anderson-darling")}
