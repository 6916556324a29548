"""Outlier handling: the rows of clusters under a minimum size are outliers."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Ints
from coterie.compute import build_merge_tree, count_cluster_sizes, normalize_labels
from coterie.parameters import COUNT
from coterie.stages import Stage
from coterie.stages.history import MergeHistory

MIN_CLUSTER_SIZE = 3  # the paper removes the clusters of one or two rows from its sample
MIN_CLUSTER_FRACTION = 0.002  # in a large sample, outliers form larger clusters by chance


@frozen
class LargeClusters(Stage):
    """Cut at the last merge that leaves at least `n_clusters` clusters of `min_size` rows.

    If no cut has that many, the last cut with the maximum number is used.

    Parameters
    ----------
    n_clusters : int
    min_size : int, default=3
        Smaller clusters are not counted.
    """

    n_clusters: int = field(validator=COUNT)
    min_size: int = field(default=MIN_CLUSTER_SIZE, validator=COUNT)

    def cut(self, history: MergeHistory) -> int:
        counts = count_large_clusters(history, self.min_size)
        return int(np.flatnonzero(counts >= min(self.n_clusters, int(counts.max())))[-1])


def count_large_clusters(history: MergeHistory, min_size: int) -> Ints:
    """Count the clusters of at least `min_size` rows at each cut of `history`.

    Parameters
    ----------
    history : MergeHistory
    min_size : int

    Returns
    -------
    counts : int array of shape (n_merges + 1,)
        The count after 0, 1, ... merges.
    """
    children, sizes = build_merge_tree(history.pairs, count_cluster_sizes(history.groups))
    is_large, n_groups = sizes >= min_size, history.n_groups
    changes = is_large[n_groups:] - is_large[children].sum(axis=1)
    return np.cumsum(np.append(is_large[:n_groups].sum(), changes))


def get_sample_min_size(n_sampled: int) -> int:
    """Return the default `min_size` for a sample of `n_sampled` rows."""
    return max(MIN_CLUSTER_SIZE, int(MIN_CLUSTER_FRACTION * n_sampled))


def remove_small_clusters(labels: Ints, min_size: int) -> Ints:
    """Label the rows of small clusters as outliers. The largest cluster is always kept.

    Parameters
    ----------
    labels : int array of shape (n_rows,)
    min_size : int
        Clusters with fewer rows are removed.

    Returns
    -------
    labels : int array of shape (n_rows,)
        Renumbered by first occurrence, with -1 for outliers.
    """
    sizes = count_cluster_sizes(labels)
    is_kept = (sizes[labels] >= min_size) | (labels == sizes.argmax())
    return normalize_labels(np.where(is_kept, labels, -1))
