"""Removal of the groups that are too small to test."""

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.stages.partitioners import close_gaps, group_centres
from coterie.stages.similarities import Similarity, nearest


def dissolve_small_groups(
    similarity: Similarity, rows: Floats, groups: Ints, min_size: int, min_groups: int
) -> Ints:
    """Reassign the rows of each small group to the nearest remaining center.

    Groups are dissolved smallest first, so a cluster of several small groups survives as one group.

    Parameters
    ----------
    similarity : Similarity
    rows : float array of shape (n_rows, n_features)
    groups : int array of shape (n_rows,)
    min_size : int
        Groups with fewer rows are dissolved.
    min_groups : int
        Dissolving stops when this many groups remain.

    Returns
    -------
    groups : int array of shape (n_rows,)
        The new groups, numbered consecutively.
    """
    centers, sizes, groups = group_centres(rows, groups), np.bincount(groups), groups.copy()
    remaining = np.arange(len(sizes))
    while len(remaining) > min_groups and sizes[remaining].min() < min_size:
        smallest = remaining[sizes[remaining].argmin()]
        remaining, moved = remaining[remaining != smallest], np.flatnonzero(groups == smallest)
        closest = nearest(similarity, rows[moved], centers[remaining]).indices[:, 0]
        groups[moved] = remaining[closest]
        np.add.at(sizes, groups[moved], 1)
    return close_gaps(groups)
