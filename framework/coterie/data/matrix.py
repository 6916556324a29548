"""The encoder of precomputed distances."""

from typing import Self

import numpy as np
from attrs import frozen
from scipy.sparse import csr_array, eye_array, hstack, issparse

from coterie.arrays import Data, Floats, Rows
from coterie.data.columns import require_width
from coterie.data.numeric import as_points
from coterie.errors import DataError
from coterie.registry.records import stored

DIAGONAL_TOLERANCE = 1e-6  # of the largest distance; float32 rounding errors are smaller
MAX_RELATIVE_ERROR = 1e-2  # of the largest distance, if all are far below 1


@stored("matrix-encoder")
@frozen
class MatrixEncoder:
    """Prepends each row's index to its distances, so that any two blocks can be compared."""

    n_columns: int

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, Rows]:
        distances = _as_distances(data)
        n_rows, n_columns = distances.shape
        if n_rows != n_columns:
            raise DataError(f"Precomputed distances must be square, not {n_rows} by {n_columns}.")
        if distances.min() < 0 or distances.diagonal().max() > _get_tolerance(distances):
            raise DataError(
                "Precomputed distances must be 0 on the diagonal and non-negative. "
                "If these are similarities, pass 1 - similarities."
            )
        if issparse(distances):
            distances = _symmetrize_graph(distances)
        elif 0 in (distances[0, -1], distances[-1, 0]):
            distances = _mirror_triangle(distances)
        return cls(n_columns), _prepend_column(np.arange(n_rows, dtype=float), distances)

    def encode(self, data: Data) -> Rows:
        distances = _as_distances(data)
        require_width(distances.shape[1], self.n_columns)
        return _prepend_column(np.full(distances.shape[0], np.nan), distances)


def is_distance_matrix(matrix: Floats) -> bool:
    """Return whether a square `matrix` is symmetric and non-negative, with a diagonal of 0."""
    tolerance = DIAGONAL_TOLERANCE * matrix.max(initial=0)
    is_valid = matrix.min(initial=0) >= -tolerance and (matrix.diagonal() <= tolerance).all()
    return bool(is_valid and np.allclose(matrix, matrix.T, atol=tolerance))


def _as_distances(data: Data) -> Rows:
    """Return a finite float64 matrix, which is a CSR array if `data` is sparse."""
    if not issparse(data):
        distances = as_points(data)
        is_rounding = -_get_tolerance(distances) <= distances.min() < 0  # as in 1 - cosine
        return distances.clip(0) if is_rounding else distances
    graph = csr_array(data).astype(np.float64)
    graph.sum_duplicates()
    if not np.isfinite(graph.data).all():
        raise DataError(
            "The sparse precomputed distances contain NaN or infinity. Remove those entries, as a "
            "pair that is not stored has no edge."
        )
    return graph


def _get_tolerance(distances: Rows) -> float:
    """Return the largest rounding error. That of ``1 - similarity`` is relative to 1."""
    largest = float(distances.max())
    return max(DIAGONAL_TOLERANCE * largest, min(DIAGONAL_TOLERANCE, MAX_RELATIVE_ERROR * largest))


def _mirror_triangle(distances: Floats) -> Floats:
    """Return the symmetric matrix, if `distances` has only zeros on one side of its diagonal."""
    is_triangular = not np.triu(distances, 1).any() or not np.tril(distances, -1).any()
    return distances + distances.T if is_triangular else distances


def _symmetrize_graph(graph: Rows) -> Rows:
    """Store each edge in both directions with its smaller distance, and zeros on the diagonal."""
    # SciPy's operations drop stored zeros, so they run on positive codes. A distance of 0 is code
    # len(values), and a greater distance has a lower code.
    values, ranks = np.unique(np.append(graph.data, 0), return_inverse=True)
    codes = csr_array((len(values) - ranks[:-1], graph.indices, graph.indptr), shape=graph.shape)
    codes = codes.maximum(codes.T).maximum(len(values) * eye_array(graph.shape[0], dtype=int))
    return csr_array((values[len(values) - codes.data], codes.indices, codes.indptr), graph.shape)


def _prepend_column(values: Floats, matrix: Rows) -> Rows:
    """Return `matrix` after a new column 0, which a sparse result stores first in every row."""
    if not issparse(matrix):
        return np.column_stack([values, matrix])
    column = csr_array((values, np.zeros(len(values), int), np.arange(len(values) + 1)))
    return hstack([column, matrix], format="csr")
