"""The input of auto-graph: a matrix in its own dtype, and the choice of the rows to fit on."""

from typing import Self

import numpy as np
import pandas as pd
from attrs import frozen
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from coterie import stored
from coterie.arrays import Bools, Data, Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks
from coterie.data import as_table, require_width
from coterie.errors import DataError
from coterie.preprocessing import MAX_EXTREME_FRACTION, find_extreme_rows


@stored("compact-encoder")
@frozen
class CompactEncoder:
    """Validates a dense or sparse matrix of numbers, and keeps its dtype. Cells may be NaN."""

    n_columns: int

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, Rows]:
        rows = _check_matrix(data)
        return cls(rows.shape[1]), rows

    def encode(self, data: Data) -> Rows:
        rows = _check_matrix(data)
        require_width(rows.shape[1], self.n_columns)
        return rows


def shuffle_distinct_rows(rows: Rows, max_rows: int | None) -> Ints:
    """Return the indices of up to `max_rows` distinct rows, in an order set by their values.

    A random projection identifies equal rows. The others are sorted by a hash of a sum over their
    cells, so neither the order of the columns nor the presence of other rows affects their order.
    """
    n_columns = rows.shape[1]
    factors = np.random.default_rng(0).uniform(0.5, 1, n_columns) / n_columns

    def summarize_chunk(start: int, stop: int) -> Floats:
        chunk = rows[start:stop].astype(np.float64, order="C")
        chunk[np.isnan(chunk)] = np.pi  # any value that cells seldom have
        keys = np.einsum("ij,j->i", chunk, factors)  # unlike BLAS, equal for equal rows
        return np.stack([keys, np.sqrt(np.abs(chunk, out=chunk), out=chunk).sum(axis=1)])

    if issparse(rows):
        filled = csr_array(rows)
        filled.data = np.nan_to_num(filled.data, nan=np.pi)
        keys, sums = filled @ factors, filled @ np.ones(n_columns)
    else:
        keys, sums = np.hstack(map_chunks(summarize_chunk, len(rows), block_rows(n_columns)))
    distinct = np.unique(keys, return_index=True)[1]
    # Rounding removes the effect of the order of summation, and the mantissa cannot overflow.
    table = pd.DataFrame({"sum": np.frexp(sums[distinct])[0].astype(np.float32)})
    table["occurrence"] = table.groupby("sum", sort=False).cumcount()
    hashes = pd.util.hash_pandas_object(table, index=False).to_numpy()
    return distinct[hashes.argsort()[:max_rows]]


def flag_extreme_rows(rows: Floats, sample: Ints) -> Bools:
    """Apply `find_extreme_rows` to ``rows[sample]``, a block of columns at a time."""

    def flag_block(start: int, stop: int) -> Bools:
        block = as_dense(rows[sample, start:stop])
        if (is_missing := np.isnan(block)).any():
            block = np.where(is_missing, pd.DataFrame(block).median().fillna(0), block)
        return find_extreme_rows(block)

    is_extreme: Bools = np.any(map_chunks(flag_block, rows.shape[1], block_rows(len(sample))), 0)
    return is_extreme & (is_extreme.mean() <= MAX_EXTREME_FRACTION)


def as_dense(rows: Rows) -> Floats:
    """Return a few dense or sparse `rows` as a float64 array."""
    return np.asarray(rows.toarray() if issparse(rows) else rows, np.float64, order="C")


def _check_matrix(data: Data) -> Rows:
    if isinstance(data, np.ndarray) and data.dtype.kind in "SU":
        data = as_table(data)
    try:
        rows = check_array(data, accept_sparse="csr", ensure_all_finite="allow-nan")
    except ValueError as error:
        raise DataError(f"The data must be a matrix of finite numbers: {error}") from None
    return csr_array(rows) if issparse(rows) else rows
