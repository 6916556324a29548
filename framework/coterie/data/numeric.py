"""The encoder of numeric rows."""

import math
from typing import Self

import numpy as np
from attrs import frozen
from scipy.sparse import issparse
from sklearn.utils import check_array

from coterie.arrays import Data, Floats
from coterie.compute import require_memory
from coterie.data.columns import describe_column, require_width
from coterie.data.containers import normalize_input
from coterie.data.forms import reject_sets
from coterie.errors import DataError
from coterie.registry.records import stored

HINT = "For categories or baskets use 'rock' or 'auto'; for mixed tables, 'auto' or 'gower'."


@stored("numeric-encoder")
@frozen
class NumericEncoder:
    """Validates that the data is a matrix of finite numbers."""

    n_columns: int

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, Floats]:
        points = as_points(data)
        return cls(points.shape[1]), points

    def encode(self, data: Data) -> Floats:
        points = as_points(data)
        require_width(points.shape[1], self.n_columns)
        return points


def as_points(data: Data) -> Floats:
    """Return a finite, writable, C-ordered float64 matrix, so that kernels compile only once."""
    data = normalize_input(data)
    reject_sets(data, "a table of numbers")
    if issparse(data):
        description = "A dense copy of the {:,} x {:,} sparse matrix".format(*data.shape)
        require_memory(8 * math.prod(data.shape), description, "Use 'auto', which keeps it sparse.")
        data = data.toarray()
    try:
        points = check_array(data, dtype=np.float64, order="C", ensure_all_finite=False)
    except ValueError as error:
        raise DataError(_describe_text_column(data) or str(error)) from None
    # The sum is the fastest scan, but it can overflow on finite values.
    with np.errstate(all="ignore"):
        needs_search = not np.isfinite(points.sum())
    if needs_search and len(invalid_cells := np.argwhere(~np.isfinite(points))):
        row, column = invalid_cells[0].tolist()
        problem = "NaN" if np.isnan(points[row, column]) else "infinity"
        raise DataError(
            f"{describe_column(data, column)} has {problem} in row {row}. Impute or drop such "
            "cells, or use 'auto', which treats NaN as a missing value."
        )
    return np.require(points, requirements=["C", "W", "E"])


def _describe_text_column(data: Data) -> str | None:
    cells = np.asarray(data, dtype=object)
    for index, column in enumerate(cells.T if cells.ndim == 2 else []):
        text = [cell for cell in column if isinstance(cell, str)]
        try:
            np.array(text, dtype=float)
        except ValueError as error:
            return f"{describe_column(data, index)} is not numeric ({error}). {HINT}"
    return None
