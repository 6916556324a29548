"""The forms in which data is accepted: arrays, sparse matrices, data frames and baskets."""

from collections import Counter
from collections.abc import Collection, Mapping, Set
from enum import StrEnum
from itertools import chain

import numpy as np
from narwhals.dependencies import is_pandas_series
from scipy.sparse import issparse
from sklearn.utils import check_array
lazy import pandas as pd

from coterie.arrays import Data, Ints
from coterie.data.cells import normalize_columns
from coterie.data.containers import is_raw_frame, normalize_input
from coterie.data.text import is_missing_number
from coterie.data.values import MAX_CODES, match_dtypes
from coterie.errors import DataError

N_PROBE_ROWS = 8  # most tables have a value other than 0 and 1 in their first rows
N_AMBIGUITY_ROWS = 1000  # enough for a table whose columns share values to repeat one in a row


class Form(StrEnum):
    """What a row of the input represents."""

    BASKETS = "baskets"
    """A collection of items."""

    FLAGS = "flags"
    """One indicator for each item: a sparse row, or cells that are all 0, 1 or missing."""

    TABLE = "table"
    """One value for each column."""


def as_table(data: Data) -> pd.DataFrame:
    """Return two-dimensional data as a DataFrame.

    Parameters
    ----------
    data : array, data frame or list of rows

    Returns
    -------
    DataFrame
        Its columns of numbers have numeric dtypes, also if an array stores them as text. A
        numeric array is not copied.
    """
    data = normalize_input(data)
    if not isinstance(data, pd.DataFrame) or data.empty:
        reject_sets(data, "a table")
        cells = np.array(data, dtype=object) if isinstance(data, list | tuple) else data
        data = pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False), copy=False)
        if data.dtypes.iloc[0].kind in "OSU":
            data = normalize_columns(data.infer_objects()).apply(_parse_plain_numbers)
    elif data.shape[1] > len(data) and is_raw_frame(data) and _is_fragmented(data):
        data = data.copy()  # consolidates the blocks, each of which adds to every operation's time
    table: pd.DataFrame = data.infer_objects()
    return table


def _is_fragmented(frame: pd.DataFrame) -> bool:
    """Return whether the last two columns are in separate blocks, as after `pandas.read_csv`."""
    pair = frame.iloc[:, -2:]
    return not np.may_share_memory(pair.to_numpy(), pair.to_numpy())


def _parse_plain_numbers(column: pd.Series) -> pd.Series:
    """Return a text column as floats if it has only numbers, unless they are a few codes."""
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    cells = pd.Series(column.dropna().unique())
    numbers = pd.to_numeric(cells, errors="coerce")
    are_codes = len(cells) <= MAX_CODES and not (numbers % 1 > 0).any()
    if are_codes or not all(map(is_missing_number, cells[numbers.isna()])):
        return column
    return pd.to_numeric(column, errors="coerce").astype(float)


def select_rows(data: Data, indices: Ints) -> Data:
    """Return a copy of some rows.

    Parameters
    ----------
    data : array, sparse matrix, data frame, series or list
    indices : int array
        The row indices, counted from 0 whatever the index of a DataFrame is.

    Returns
    -------
    data
        In the container that `normalize_input` returns for `data`.
    """
    data = normalize_input(data)
    if isinstance(data, list | tuple):
        return [data[index] for index in indices]
    if isinstance(data, np.ndarray) and data.flags.c_contiguous:
        return data.take(indices, axis=0)  # several times as fast as indexing for narrow rows
    return data.iloc[indices] if hasattr(data, "iloc") else data[indices]


def detect_form(data: Data) -> Form:
    """Determine whether `data` consists of baskets, of flags, or of the rows of a table.

    Parameters
    ----------
    data : array, sparse matrix, data frame, series or list

    Returns
    -------
    Form
    """
    if are_baskets(data):
        return Form.BASKETS
    return Form.FLAGS if are_flags(data) else Form.TABLE


def are_baskets(data: Data) -> bool:
    """Return whether the rows are sets, or collections that cannot be the rows of a table."""
    data = normalize_input(data)
    is_list = isinstance(data, list | tuple)
    if issparse(data) or not (is_list or getattr(data, "ndim", 2) == 1):
        return False
    row_types = set(map(type, data))
    if not any(map(is_basket_type, row_types)):
        return False
    if not is_list or any(issubclass(each, Set) or not is_basket_type(each) for each in row_types):
        return True
    lengths = set(map(len, data))
    return len(lengths) > 1 or lengths == {0}


def are_flags(data: Data) -> bool:
    """Return whether `data` is sparse, or every cell is 0, 1, Boolean or missing."""
    if issparse(data):
        return True
    table = as_table(data)
    head = table.iloc[:N_PROBE_ROWS]
    return all(map(_has_only_flags, (head.iloc[:, :1], head, table)))


def _has_only_flags(table: pd.DataFrame) -> bool:
    if match_dtypes(table, "mM").any():
        return False
    return bool((table.eq(0) | table.eq(1) | table.isna()).to_numpy(dtype=bool).all())


def is_single_column(data: Data) -> bool:
    """Return whether `data` is a Series or a flat list."""
    return is_pandas_series(data) or (isinstance(data, list) and np.ndim(data[:1]) == 1)


def is_basket_type(row_type: type) -> bool:
    """Return whether a value of `row_type` is a collection of items."""
    return issubclass(row_type, Collection) and not issubclass(row_type, str | bytes | Mapping)


def reject_ambiguous_lists(data: Data) -> None:
    """Raise a `DataError` for equally long lists of strings that could also be baskets."""
    if not isinstance(data, list) or are_baskets(data):
        return
    rows = data[:N_AMBIGUITY_ROWS]
    are_strings = all(is_basket_type(type(row)) and set(map(type, row)) == {str} for row in rows)
    if not are_strings or any(len(set(row)) < len(row) for row in rows):
        return
    column_counts = Counter(chain.from_iterable(map(set, zip(*rows, strict=True))))
    if 2 * sum(count > 1 for count in column_counts.values()) > len(column_counts):
        raise DataError(
            "These lists of equal length could be baskets, or the rows of a table. Pass a set for "
            "each basket, or the table as a DataFrame."
        )


def reject_sets(data: Data, expected_input: str) -> None:
    """Raise a `DataError` that names `expected_input` if the rows of `data` are sets."""
    is_sequence = isinstance(data, list | tuple) or getattr(data, "ndim", 2) == 1
    if is_sequence and isinstance(next(iter(data), None), set | frozenset):
        raise DataError(
            f"These rows are sets, and {expected_input} is needed. For baskets, use 'rock', "
            "'auto' or the similarity 'jaccard'."
        )


def require_rows(data: Data) -> None:
    """Raise a `DataError` if `data` has no rows."""
    if getattr(data, "shape", ())[:1] == (0,) or (isinstance(data, list | tuple) and not data):
        raise DataError("The data has no rows (0 samples). At least one is required.")
