"""The values of one column, as measurements or as category codes."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.data.text import as_text, match_codes
from coterie.errors import DataError

type Codes = NDArray[np.integer]

MAX_CODES = 10  # codes and rating scales rarely have more distinct values
NUMERIC_KINDS = "iufmM"  # the dtypes of numbers, durations and dates


def is_numeric(column: pd.Series) -> bool:
    """Return whether the dtype of `column` is a number, a date or a duration."""
    return column.dtype.kind in NUMERIC_KINDS


def match_dtypes(table: pd.DataFrame, kinds: str) -> Bools:
    """Find the columns of certain dtypes without extracting any, which is slow in a wide table.

    Parameters
    ----------
    table : DataFrame
    kinds : str
        NumPy's codes for the dtypes, such as "iuf" for integers and floats.

    Returns
    -------
    bool array of shape (n_columns,)
    """
    return np.array([dtype.kind in kinds for dtype in table.dtypes.tolist()], bool)


def find_measurements(table: pd.DataFrame) -> Bools:
    """Determine which columns hold measurements, as opposed to categories or their codes.

    Parameters
    ----------
    table : DataFrame

    Returns
    -------
    bool array of shape (n_columns,)
        False for a column that is not numeric, and for one with at most `MAX_CODES` distinct
        values that are integers or that recur.
    """
    is_measured = match_dtypes(table, NUMERIC_KINDS)
    numbers = table.loc[:, is_measured]
    values = np.sort(as_float_matrix(numbers).T)
    n_present = np.count_nonzero(~np.isnan(values), axis=1)
    n_distinct = np.count_nonzero(values[:, 1:] > values[:, :-1], axis=1) + (n_present > 0)
    is_fractional = (values > np.floor(values)).any(axis=1) | match_dtypes(numbers, "mM")
    is_mostly_distinct = n_distinct > np.maximum(2, n_present / 2)
    is_measured[is_measured] = (n_distinct > MAX_CODES) | (is_fractional & is_mostly_distinct)
    return is_measured


def find_nonbinary_numbers(table: pd.DataFrame) -> Bools:
    """Return whether each column consists of numbers, and has one other than 0 and 1."""
    is_number = match_dtypes(table, "iuf")
    values = table.loc[:, is_number].to_numpy(float)
    is_number[is_number] = ((values != 0) & (values != 1) & ~np.isnan(values)).any(axis=0)
    return is_number


def as_float_matrix(table: pd.DataFrame) -> Floats:
    """Return `as_floats` of every column of `table`, as a matrix that may share its memory."""
    if match_dtypes(table, "iuf").all() and not np.isinf(values := table.to_numpy(float)).any():
        return values
    return np.column_stack([as_floats(column) for _, column in table.items()])


def as_floats(column: pd.Series) -> Floats:
    """Return a numeric column as floats, with NaN for missing values and times in microseconds."""
    if column.dtype.kind in "mM":
        is_present = column.notna().to_numpy()  # Arrow converts dates only without missing values
        times = np.full(len(column), np.nan)
        times[is_present] = column[is_present].to_numpy(f"{column.dtype.kind}8[us]").view(np.int64)
        return times
    try:
        values: Floats = column.to_numpy(dtype=float, na_value=np.nan)
    except ValueError as error:
        raise DataError(f"Column {column.name!r} must be numeric ({error}).") from None
    if np.isinf(values).any():
        raise DataError(f"Column {column.name!r} has infinity. Use NaN for a missing value.")
    return values


def factorize(column: pd.Series, *, reuse_codes: bool = False) -> tuple[Codes, list[object]]:
    """Encode a column as category codes.

    Parameters
    ----------
    column : Series
    reuse_codes : bool, default=False
        Whether to return the existing codes and categories of a categorical column, which is
        faster. `values` is then in the order of the dtype, and may contain unused categories.

    Returns
    -------
    codes : int array
        The index of each cell in `values`, or -1 for a missing value or an empty string.
    values : list
        The distinct values, in order of first occurrence.
    """
    if reuse_codes and isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    try:
        codes, distinct = column.array.factorize()
    except TypeError:  # lists and dicts are unhashable
        codes, distinct = column.map(as_text, na_action="ignore").array.factorize()
    values = to_python_values(distinct.tolist())
    if "" in values:
        del values[empty_code := values.index("")]
        codes = np.where(codes == empty_code, -1, codes - (codes > empty_code))
    return codes, values


def factorize_sorted(column: pd.Series) -> tuple[Codes, list[object]]:
    """Return the result of `factorize` with sorted values, which no order of the rows changes."""
    codes, values = factorize(column)
    order = sorted(range(len(values)), key=lambda index: get_sort_key(values[index]))
    return np.append(np.argsort(order), -1)[codes], [values[index] for index in order]


def get_sort_key(value: object) -> tuple[bool, float, str]:
    """Return a key that sorts numbers by value, followed by all other values by their text."""
    return (False, float(value), "") if isinstance(value, Real) else (True, 0, str(value))


def encode_categories(column: pd.Series, categories: list[object]) -> Ints:
    """Return each cell's index in `categories`: -1 if missing, and their number if unseen."""
    codes, values = factorize(column)
    indices = index_categories(categories, values)
    return np.array([*(indices.get(value, len(categories)) for value in values), -1])[codes]


def index_categories(categories: list[object], values: list[object]) -> dict[object, int]:
    """Map each of `categories`, and any of `values` that is one in another type, to its index."""
    indices = {category: index for index, category in enumerate(categories)}
    unseen = [value for value in values if value not in indices]
    return indices | {
        value: indices[each] for value, each in match_codes(unseen, categories).items()
    }


def to_python_values(values: Iterable[object]) -> list[object]:
    """Replace NumPy scalars with Python's, which a model file can store."""
    return [value.item() if isinstance(value, np.generic) else value for value in values]
