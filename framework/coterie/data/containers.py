"""Conversion of other libraries' containers to NumPy arrays, CSR matrices and pandas objects."""

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from scipy.sparse import issparse
lazy import pandas as pd

from coterie.arrays import Data
from coterie.compute.devices import to_host
from coterie.data.cells import normalize_column, normalize_columns

TYPED_KEY = "coterie_typed"  # in DataFrame.attrs, which survives slicing, pipelines and pickling


def normalize_input(data: Data) -> Data:
    """Convert the containers of other libraries to the ones that coterie works on.

    Parameters
    ----------
    data : array, tensor, sparse matrix, data frame, series or list

    Returns
    -------
    data
        A pandas object for a data frame, a series, a structured array or a dict of columns; a CSR
        matrix for a sparse matrix; and a NumPy array for any other array, with masked cells
        missing. A column of vectors is expanded to a column for each component.
    """
    if issparse(data):
        return data.tocsr()
    if isinstance(data, list | tuple):
        return data
    if isinstance(data, np.ndarray):
        return _normalize_array(data)
    if is_pandas_dataframe(data):
        return normalize_columns(data) if is_raw_frame(data) else data
    if is_pandas_series(data):
        return normalize_column(data) if data.dtype.kind in "OSU" else data
    converted = _convert_container(data)
    return data if converted is data else normalize_input(converted)


def mark_typed(data: Data) -> Data:
    """Declare that every column is a converted feature, so that `fit` infers no roles.

    Parameters
    ----------
    data : array, sparse matrix, DataFrame or list

    Returns
    -------
    data
        A shallow copy of a DataFrame, with the mark in its ``attrs``. Other data is unchanged.
    """
    if is_pandas_dataframe(data):
        data = data.copy(deep=False)
        data.attrs[TYPED_KEY] = True
    return data


def is_raw_frame(data: Data) -> bool:
    """Return whether `data` is a DataFrame that `mark_typed` has not marked."""
    return is_pandas_dataframe(data) and not data.attrs.get(TYPED_KEY)


def _normalize_array(array: Data) -> Data:
    if array.dtype.names:
        columns = {name: _normalize_array(array[name]) for name in array.dtype.names}
        return normalize_columns(pd.DataFrame({k: _as_cells(v) for k, v in columns.items()}))
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder())
    if array.dtype.kind == "V" and "float" in array.dtype.name:  # bfloat16, as JAX exports it
        array = array.astype(np.float32)
    if np.ma.is_masked(array):
        dtype = np.result_type(array, np.float32) if array.dtype.kind in "biuf" else object
        array = array.astype(dtype).filled(np.nan)
    return np.asarray(array)


def _convert_container(data: Data) -> Data:
    if isinstance(data, dict) and all(np.ndim(value) for value in data.values()):
        return pd.DataFrame(data)
    if hasattr(data, "detach"):  # a tensor; NumPy has no gradients, bfloat16 or float8
        is_short_float = "bfloat" in str(data.dtype) or "float8" in str(data.dtype)
        data = data.detach().float() if is_short_float else data.detach()
    if hasattr(data, "data_vars"):  # an xarray Dataset
        return data.to_dataframe()
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    if isinstance(wrapped, nw.DataFrame):
        return pd.DataFrame({each.name: _extract_values(each) for each in wrapped.iter_columns()})
    if isinstance(wrapped, nw.Series):
        return pd.Series(_extract_values(wrapped), name=wrapped.name or None)
    data = to_host(data)
    return np.asarray(data) if hasattr(data, "__array__") else data


def _extract_values(column: nw.Series[Data]) -> Data:
    """Convert through NumPy, because ``to_pandas`` needs pyarrow, which is optional."""
    if isinstance(column.dtype, nw.Enum):
        return pd.Categorical(column.cast(nw.String).to_numpy(), column.dtype.categories, True)
    if column.dtype == nw.Categorical:
        is_ordered = nw.is_ordered_categorical(column)
        levels = column.cat.get_categories().to_list() if is_ordered else None
        return pd.Categorical(column.cast(nw.String).to_numpy(), levels, is_ordered)
    if column.dtype == nw.Struct:
        return column.to_list()
    return _as_cells(column.to_numpy())


def _as_cells(values: Data) -> Data:
    return values if values.ndim == 1 else list(values)
