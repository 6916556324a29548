"""Column names, and the matching of new data's columns to the training data's."""

from collections.abc import Sequence

import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import NDArray
lazy import pandas as pd

from coterie.arrays import Data
from coterie.data.containers import normalize_input
from coterie.data.forms import as_table
from coterie.data.text import deduplicate_names, format_label, match_names
from coterie.errors import DataError
from coterie.messages import format_list


def get_column_names(data: Data) -> NDArray[np.object_] | None:
    """Return the column names of any data frame.

    Parameters
    ----------
    data : array, sparse matrix, data frame or list

    Returns
    -------
    array of str, or None
        The names as distinct strings. None if `data` is not a data frame, or if its column
        labels are the default ones: 0, 1, 2 and so on.
    """
    data = normalize_input(data)
    if not is_pandas_dataframe(data) or data.columns.equals(pd.RangeIndex(data.shape[1])):
        return None
    if _has_distinct_string_labels(data):
        return np.array(data.columns, dtype=object)
    return np.array(deduplicate_names(list(map(format_label, data.columns))), dtype=object)


def _has_distinct_string_labels(frame: pd.DataFrame) -> bool:
    labels = frame.columns
    return labels.inferred_type == "string" and labels.is_unique and not labels.hasnans


def as_named_table(data: Data) -> pd.DataFrame:
    """Return two-dimensional data as a DataFrame whose column names are distinct strings.

    Parameters
    ----------
    data : array, data frame or list of rows

    Returns
    -------
    DataFrame
        If `data` has no column names, they are ``x0``, ``x1`` and so on.
    """
    table = as_table(data)
    if _has_distinct_string_labels(table):
        return table
    names = get_column_names(table)
    default_names = (f"x{index}" for index in range(table.shape[1]))
    return table.set_axis(list(default_names if names is None else names), axis="columns")


def find_columns(frame: pd.DataFrame, names: Sequence[str]) -> dict[str, int]:
    """Return the column index of each of `names` that `frame` has, in the order of `names`."""
    labels = as_named_table(frame).columns.tolist()
    indices = {label: index for index, label in enumerate(labels)}
    if all(name in indices for name in names):
        return {name: indices[name] for name in names}
    for index, label in enumerate(frame.columns.tolist()):
        if isinstance(label, int | np.integer):  # the name of label 2 depends on the other labels
            indices.setdefault(str(label), index)
            indices.setdefault(f"x{label}", index)
    matches = match_names(names, list(indices))
    return {name: indices[matches[name]] for name in names if name in matches}


def match_columns(data: Data, names: Sequence[str] | NDArray[np.object_] | None) -> Data:
    """Select the training columns of a data frame by name, ignoring case and spacing.

    Parameters
    ----------
    data : array, sparse matrix, data frame or list
    names : list of str, or None
        The names of the training columns.

    Returns
    -------
    data
        A DataFrame with the columns `names`, in that order. If `data` or the training data has no
        column names, `data` is returned with all its columns.
    """
    data = normalize_input(data)
    if names is None or not is_pandas_dataframe(data) or data.columns.tolist() == list(names):
        return data
    indices = find_columns(data, list(names))
    missing = [name for name in names if name not in indices]
    if not missing:
        return data.iloc[:, list(indices.values())].set_axis(list(indices), axis="columns")
    if get_column_names(data) is None:
        return data
    raise DataError(
        f"The data has no column {format_list(map(repr, missing))}. It needs every column that "
        "the model was fitted on."
    )


def describe_column(data: Data, index: int) -> str:
    """Return the words by which a message refers to a column: its name, or else its index."""
    names = get_column_names(data)
    return f"Column {index if names is None else names[index]!r}"


def require_width(n_columns: int, expected: int) -> None:
    """Raise a `DataError`, worded as scikit-learn's checks require, if the widths differ."""
    if n_columns != expected:
        raise DataError(
            f"X has {n_columns} features, but coterie is expecting {expected} features as input."
        )
