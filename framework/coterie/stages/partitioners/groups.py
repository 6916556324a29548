"""Operations on rows by group."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from coterie.arrays import Floats, Ints


def group_centres(rows: Floats, groups: Ints) -> Floats:
    """Compute the centroid of each group.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)
    groups : int array of shape (n_samples,)
        The group of each row, numbered consecutively from 0.

    Returns
    -------
    float array of shape (n_groups, n_features)
    """
    sizes = np.bincount(groups)
    shape = len(sizes), len(rows)
    membership = csc_array((np.ones(len(rows)), groups, np.arange(len(rows) + 1)), shape=shape)
    sums: Floats = np.asarray(membership @ rows)
    return sums / sizes[:, None]


def close_gaps(groups: Ints) -> Ints:
    """Renumber the non-empty groups consecutively from 0, preserving their order.

    Parameters
    ----------
    groups : int array of shape (n_samples,)
        Non-negative group indices.

    Returns
    -------
    int array of shape (n_samples,)
    """
    new_indices: Ints = np.cumsum(np.bincount(groups) > 0) - 1
    return new_indices[groups]


def split_rows[Scalar: np.generic](rows: NDArray[Scalar], groups: Ints) -> list[NDArray[Scalar]]:
    """Split `rows` by group, preserving the order within each group.

    Parameters
    ----------
    rows : array of shape (n_samples, ...)
    groups : int array of shape (n_samples,)

    Returns
    -------
    list of arrays
        The rows of each group.
    """
    ordered = rows[np.argsort(groups, kind="stable")]
    ends = np.cumsum(np.bincount(groups)).tolist()
    return [ordered[start:stop] for start, stop in pairwise([0, *ends])]
