"""Detection of duplicate rows."""

import numpy as np
from scipy.sparse import issparse

from coterie.arrays import Floats, Ints, Rows


def find_first_occurrences(rows: Rows) -> Ints:
    """Return, for each row, the index of the first row that equals it.

    Rows are grouped by a hash in O(n log n) time. Each match is then verified, so the result is
    exact. A row that contains NaN equals no other row.

    Parameters
    ----------
    rows : array or CSR array of shape (n_rows, n_features)
        A CSR array must have sorted indices.

    Returns
    -------
    first_indices : int array of shape (n_rows,)
        ``first_indices[i] == i`` where row ``i`` is not a duplicate of an earlier row.

    Examples
    --------
    >>> find_first_occurrences(np.array([[1.0, 2.0], [3.0, 4.0], [1.0, 2.0]]))
    array([0, 1, 0])
    """
    hashes, indices = _hash_rows(rows), np.arange(rows.shape[0])
    sorted_hashes = np.sort(hashes)
    is_new_hash = np.append(True, sorted_hashes[1:] != sorted_hashes[:-1])
    if is_new_hash.all():
        return indices
    order, run_starts = np.argsort(hashes), np.flatnonzero(is_new_hash)
    first_indices = np.empty_like(indices)
    first_indices[order] = np.minimum.reduceat(order, run_starts)[np.cumsum(is_new_hash) - 1]
    matches = np.flatnonzero(first_indices != indices)
    collisions = matches[(rows[matches] != rows[first_indices[matches]]).sum(axis=1) > 0]
    if len(collisions):
        first_indices[collisions] = collisions[_find_first_by_sorting(rows[collisions])]
    return first_indices


def _hash_rows(rows: Rows) -> Floats:
    """Return a fixed random projection of `rows`, in which equal rows have equal values."""
    factors = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    # Not BLAS, whose rounding depends on the index of the row.
    hashes: Floats = rows @ factors if issparse(rows) else np.einsum("ij,j->i", rows, factors)
    return hashes


def _find_first_by_sorting(rows: Rows) -> Ints:
    """Return the first occurrences by a lexicographic sort, which is slower than hashing."""
    dense = rows if isinstance(rows, np.ndarray) else rows[:, np.unique(rows.indices)].toarray()
    _, first_indices, inverse = np.unique(dense, axis=0, return_index=True, return_inverse=True)
    return first_indices[inverse]
