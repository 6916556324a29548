"""Distances supplied by the user as a dense or sparse matrix."""

import numpy as np
from attrs import frozen
from scipy.sparse import csr_array, issparse

from coterie.arrays import Floats, Rows
from coterie.data import DataKind
from coterie.neighbors import Nearest
from coterie.stages.similarities.base import Distance
from coterie.stages.similarities.search import search_blocks


@frozen
class Precomputed(Distance):
    """The data is a matrix of distances d to the training rows; the similarity is 1 / (1 + d).

    In a sparse matrix, a pair that is not stored has no edge, and its distance is infinite.
    """

    data_kind = DataKind.PRECOMPUTED

    def distances(self, rows: Rows, others: Rows) -> Floats:
        if np.isnan(_get_indices(others)).any():
            return self.distances(others, rows).T
        stored = select_distances(rows, others)
        if not issparse(stored):
            return np.asarray(stored)
        entries, distances = stored.tocoo(), np.full(stored.shape, np.inf)
        distances[entries.coords] = entries.data
        return distances

    def nearest(self, rows: Rows, others: Rows, k: int) -> Nearest:
        if not issparse(rows) or np.isnan(_get_indices(others)).any():
            return search_blocks(self, rows, others, k)
        return _select_smallest(select_distances(rows, others), k)


def select_distances(rows: Rows, others: Rows) -> Rows:
    """Return the dense or sparse matrix of distances from `rows` to the training rows `others`."""
    return rows[:, 1 + _get_indices(others).astype(np.int64)]


def _get_indices(rows: Rows) -> Floats:
    """Return column 0, which holds the training index of each row, or NaN for a new row."""
    indices: Floats = rows[:, 0] if isinstance(rows, np.ndarray) else rows.data[rows.indptr[:-1]]
    return indices


def _select_smallest(matrix: csr_array[np.float64], k: int) -> Nearest:
    """Return the `k` smallest stored entries of each row, padded with infinite distances."""
    entries, shape = matrix.tocoo(), (matrix.shape[0], k)
    ranks = np.arange(entries.nnz) - matrix.indptr[entries.row]
    kept = np.lexsort((entries.col, entries.data, entries.row))[ranks < k]
    indices, distances = np.zeros(shape, np.int64), np.full(shape, np.inf)
    cells = entries.row[kept], ranks[ranks < k]
    indices[cells], distances[cells] = entries.col[kept], entries.data[kept]
    return Nearest(indices, distances)
