"""Cluster labels: consecutive integers from 0, and -1 for a row in no cluster."""

import numpy as np
from numpy.typing import ArrayLike

from coterie.arrays import Ints


def normalize_labels(labels: ArrayLike) -> Ints:
    """Renumber the clusters 0, 1, ... in order of first occurrence.

    Parameters
    ----------
    labels : int array-like of shape (n_rows,)

    Returns
    -------
    labels : int array of shape (n_rows,)
        Negative labels become -1.
    """
    shifted = np.maximum(np.asarray(labels, dtype=np.int64), -1) + 1
    n_rows = len(shifted)
    first_row = np.full(shifted.max(initial=0) + 1, n_rows)
    np.minimum.at(first_row, shifted, np.arange(n_rows))
    rank = np.argsort(np.argsort(first_row[1:]))
    renumbered: Ints = np.append(-1, rank)[shifted]
    return renumbered


def convert_labels(labels: Ints, old_labels: Ints, new_labels: Ints) -> Ints:
    """Renumber the clusters of `labels` as `new_labels` renumbers those of `old_labels`.

    Parameters
    ----------
    labels : int array
        Values that do not occur in `old_labels` are unchanged.
    old_labels, new_labels : int arrays of shape (n_rows,)
        Two numberings of one partition.

    Returns
    -------
    labels : int array
    """
    lookup = np.append(np.arange(max(labels.max(initial=0), old_labels.max()) + 1), -1)
    lookup[old_labels] = new_labels
    return lookup[labels]


def count_clusters(labels: Ints) -> int:
    """Return the number of distinct non-negative labels."""
    return len(np.unique(labels[labels >= 0]))


def count_cluster_sizes(labels: Ints) -> Ints:
    """Count the rows in each cluster.

    Parameters
    ----------
    labels : int array of shape (n_rows,)
        Negative labels are ignored.

    Returns
    -------
    sizes : int array of shape (n_clusters,)
    """
    return np.bincount(labels[labels >= 0])


def find_majority_labels(groups: Ints, labels: Ints) -> Ints:
    """Find the most frequent label in each group of rows. A tie goes to the highest label.

    Parameters
    ----------
    groups : int array of shape (n_rows,)
        Numbered consecutively from 0.
    labels : int array of shape (n_rows,)
        -1 counts as a label.

    Returns
    -------
    group_labels : int array of shape (n_groups,)
    """
    n_labels = labels.max() + 2
    cells, counts = np.unique(groups * n_labels + labels + 1, return_counts=True)
    cell_groups, cell_labels = np.divmod(cells, n_labels)
    last_cells = np.bincount(cell_groups).cumsum() - 1
    group_labels: Ints = cell_labels[np.lexsort((counts, cell_groups))[last_cells]] - 1
    return group_labels
