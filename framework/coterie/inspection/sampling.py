"""Sampling stratified by cluster, so that small clusters are represented."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from coterie.arrays import Floats, Ints

# All pairs of this many rows take tens of milliseconds, and estimate a silhouette to about 0.01.
PAIRWISE_SAMPLE_SIZE = 1500
MAX_CLUSTERS = 200  # leaves several sampled rows for each cluster


class StratifiedSample(NamedTuple):
    """A sample with a stratum for each of `clusters`, and a last stratum for all other rows.

    Attributes
    ----------
    indices : int array
        The indices of the sampled rows, in ascending order.
    strata : int array
        The stratum of each sampled row.
    weights : float array
        The inverse of each row's sampling probability, which is constant within a stratum.
    clusters : int array
        The labels of the `MAX_CLUSTERS` largest clusters, ascending. Noise (-1) counts as one.
    """

    indices: Ints
    strata: Ints
    weights: Floats
    clusters: Ints

    @property
    def counts(self) -> Ints:
        """The number of sampled rows in each stratum."""
        return np.bincount(self.strata, minlength=len(self.clusters) + 1)

    @property
    def sizes(self) -> Floats:
        """The number of rows in each stratum of the whole data."""
        return np.bincount(self.strata, self.weights, len(self.clusters) + 1)

    @property
    def membership(self) -> csr_array[np.float64]:
        """The weights by stratum and row. ``membership @ values`` estimates the strata's sums."""
        cells = self.strata, np.arange(len(self.strata))
        return csr_array((self.weights, cells), shape=(len(self.clusters) + 1, len(self.strata)))


def draw_sample(labels: Ints, size: int) -> StratifiedSample:
    """Draw about `size` rows in proportion to the cluster sizes, with a minimum per cluster."""
    sizes = np.bincount(labels + 1)
    largest = np.argsort(-sizes, kind="stable")[: min(MAX_CLUSTERS, np.count_nonzero(sizes))]
    largest.sort()
    stratum_by_label = np.full(len(sizes), len(largest), np.int16)
    stratum_by_label[largest] = np.arange(len(largest))
    strata = stratum_by_label[labels + 1]

    sizes = np.bincount(strata)
    quotas = np.maximum(np.ceil(sizes * size / len(labels)), size // (2 * len(sizes)) + 1)
    quotas = np.minimum(quotas.astype(np.int64), sizes)
    rng = np.random.default_rng(0)
    members = np.split(np.argsort(strata, kind="stable"), np.cumsum(sizes)[:-1])
    samples = [rng.choice(*pair, replace=False) for pair in zip(members, quotas, strict=True)]
    indices = np.sort(np.concatenate(samples))
    sampled_strata = strata[indices].astype(np.int64)
    return StratifiedSample(indices, sampled_strata, (sizes / quotas)[sampled_strata], largest - 1)
