"""The input of `AutoClustering`, and the imputation of its numeric columns."""

from typing import Self

import numpy as np
import pandas as pd
from attrs import frozen
from scipy.sparse import issparse

from coterie import stored
from coterie.arrays import Data, Floats, Rows
from coterie.data import (
    NUMERIC_KINDS,
    are_baskets,
    are_flags,
    as_float_matrix,
    as_table,
    mark_typed,
    match_dtypes,
    reject_ambiguous_lists,
    require_width,
)
from coterie.preprocessing import ImputationMixture
from coterie.stages.similarities import Gower, nearest
from coterie_auto.graph.embedding import MAX_COMPONENTS, Embedding

COMPACT_DTYPES = {"float16", "float32", "int8", "int16", "uint8", "uint16"}
MIN_DENSE_FRACTION = 0.5  # of the cells; a sparse matrix with more values is larger than an array


@stored("any-input")
@frozen
class PassthroughEncoder:
    """Returns a table as a typed DataFrame, baskets as an object array, and sparse data as is.

    If `densifies`, a sparse matrix becomes a table, because the training data was one.
    """

    n_columns: int | None
    densifies: bool = False

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, Data]:
        reject_ambiguous_lists(data)
        densifies = not issparse(data) or _is_dense_table(data)
        rows = cls(None, densifies).encode(data)
        if rows.ndim == 1:
            return cls(None), rows
        return cls(rows.shape[1], densifies and not (rows.empty or are_flags(rows))), rows

    def encode(self, data: Data) -> Data:
        if are_baskets(data):
            return np.fromiter(data, object)
        data = data.toarray() if issparse(data) and self.densifies else data
        rows = data if issparse(data) else mark_typed(as_table(data))
        require_width(rows.shape[-1], self.n_columns or rows.shape[-1])
        return rows


@stored("numeric-columns")
@frozen(eq=False)
class NumericColumns:
    """Selects a table's numeric columns in their own dtype, and optionally embeds them."""

    column_indices: list[int] | None
    embedding: Embedding | None = None

    @classmethod
    def from_data(cls, rows: Data) -> Self:
        """Find the numeric columns of a DataFrame or a sparse matrix."""
        return cls(None if issparse(rows) else find_numeric_columns(rows))

    def transform(self, rows: Data) -> Rows:
        """Return the columns as a dense or sparse matrix, which may share the memory of `rows`."""
        if not issparse(rows):
            rows = _select_columns(rows, self.column_indices)
            dtypes = set(rows.dtypes)
            is_compact = len(dtypes) == 1 and str(*dtypes) in COMPACT_DTYPES
            rows = np.asarray(rows) if is_compact else as_float_matrix(rows)
        return self.embedding.transform(rows).astype(np.float64) if self.embedding else rows


@stored("imputed-numbers")
@frozen(eq=False)
class NumericImputer:
    """Selects a table's numeric columns, and draws their missing values from a mixture."""

    column_indices: list[int]
    mixture: ImputationMixture | NearestDonors

    @classmethod
    def from_data(cls, table: pd.DataFrame) -> Self:
        """Fit the mixture to the numeric columns of `table`."""
        indices = find_numeric_columns(table)
        points = as_float_matrix(_select_columns(table, indices))
        return cls(indices, ImputationMixture.from_data(points))

    def transform(self, table: Data) -> Floats:
        """Return the numeric columns of `table` as a matrix without missing values."""
        return self.mixture.impute(as_float_matrix(_select_columns(table, self.column_indices)))


@stored("nearest-donors")
@frozen(eq=False)
class NearestDonors:
    """The imputation of model files of format 1, which copies from the nearest of `donors`."""

    donors: Floats

    def impute(self, points: Floats) -> Floats:
        """Return a copy of `points` without NaN."""
        ranges, imputed = np.ptp(self.donors, axis=0), points.copy()
        ranges[ranges == 0] = 1
        if len(rows := points[is_incomplete := np.isnan(points).any(axis=1)]):
            closest = nearest(Gower(), rows / ranges, self.donors / ranges).indices[:, 0]
            imputed[is_incomplete] = np.where(np.isnan(rows), self.donors[closest], rows)
        return imputed


def has_values(matrix: Rows) -> bool:
    """Return whether a sparse `matrix` has a value other than 0 and 1."""
    return bool(np.any((matrix.data != 0) & (matrix.data != 1)))


def _is_dense_table(matrix: Rows) -> bool:
    """Return whether a sparse `matrix` of values has few columns or few zeros."""
    n_rows, n_columns = matrix.shape
    is_full = matrix.nnz >= MIN_DENSE_FRACTION * n_rows * n_columns
    return has_values(matrix) and (n_columns <= MAX_COMPONENTS or is_full)


def find_numeric_columns(table: pd.DataFrame) -> list[int]:
    """Return the indices of the columns of numbers, dates and durations."""
    return np.flatnonzero(match_dtypes(table, NUMERIC_KINDS)).tolist()


def _select_columns(table: Data, column_indices: list[int] | None) -> pd.DataFrame:
    columns = as_table(table)
    if column_indices and len(column_indices) < columns.shape[1]:
        columns = columns.iloc[:, column_indices]
    return columns
