"""Row weights: validation of ``sample_weight``, and merging of duplicate rows into weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from coterie.arrays import Data, Floats, Ints, Rows
from coterie.compute import find_first_occurrences
from coterie.compute.devices import to_host
from coterie.errors import DataError


class DistinctRows(NamedTuple):
    """The distinct rows of positive weight, in order of first occurrence."""

    rows: Rows

    first_indices: Ints
    """The index of each one's first occurrence with a positive weight."""

    weights: Floats

    codes: Ints
    """For each input row, its index in `rows`, or -1 if its weight is 0."""


def as_weights(sample_weight: ArrayLike, data: Data) -> Floats:
    """Validate `sample_weight`, and convert it to a float array.

    Parameters
    ----------
    sample_weight : array-like of shape (n_rows,)
        Finite, non-negative, and not all zero.
    data : array-like or data frame
        The rows that the weights belong to.

    Returns
    -------
    weights : float array of shape (n_rows,)
    """
    n_rows = data.shape[0] if hasattr(data, "shape") else len(np.asarray(data, dtype=object))
    weights = np.asarray(to_host(sample_weight), dtype=float)
    if weights.shape != (n_rows,):
        raise DataError(
            f"sample_weight needs one number for each of the {n_rows} rows, "
            f"not shape {weights.shape}."
        )
    if len(invalid := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise DataError(
            f"sample_weight must be finite and non-negative, but is {weights[invalid[0]]} in row "
            f"{invalid[0]}."
        )
    if not weights.any():
        raise DataError("Every sample_weight is zero. At least one must be positive.")
    return weights


def merge_duplicates(rows: Rows, weights: Floats | None) -> DistinctRows:
    """Replace each group of equal rows by one row with their total weight.

    Parameters
    ----------
    rows : matrix or CSR array
        Rows with missing values are never merged.
    weights : float array or None
        None means 1 for every row. Rows of weight 0 are dropped.

    Returns
    -------
    DistinctRows
    """
    indices = np.arange(rows.shape[0])
    weights = np.ones(len(indices)) if weights is None else weights
    kept = slice(None) if weights.all() else np.flatnonzero(weights)
    first_occurrences = find_first_occurrences(rows[kept])
    if np.array_equal(first_occurrences, indices):
        return DistinctRows(rows, indices, weights, indices)
    total_weights = np.bincount(first_occurrences, weights[kept])
    is_first, codes = total_weights > 0, np.full(len(indices), -1)
    codes[kept] = (np.cumsum(is_first) - 1)[first_occurrences]
    first_indices = indices[kept][np.flatnonzero(is_first)]
    return DistinctRows(rows[first_indices], first_indices, total_weights[is_first], codes)
