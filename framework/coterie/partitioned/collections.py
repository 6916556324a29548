"""A common view of Dask arrays and DataFrames as sequences of row partitions."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
lazy import pandas as pd

from coterie.arrays import Data
from coterie.errors import DataError

type Collection = Any  # Dask is optional, so its types can't be named


def is_partitioned(data: Data) -> bool:
    """Return whether `data` is a Dask collection or a path, which is read as Parquet."""
    is_wrapper = hasattr(type(data), "dims")  # xarray has Dask's protocol even without a graph
    return isinstance(data, str | PathLike) or (
        hasattr(type(data), "__dask_graph__") and not is_wrapper
    )


def as_collection(data: Data) -> Collection:
    """Return `data` as a Dask DataFrame or Series, or as a Dask array chunked only by rows."""
    if isinstance(data, str | PathLike):
        return _read_parquet(data)
    if hasattr(type(data), "index"):
        return data  # optimizing it could misalign its partitions with those of its source
    if hasattr(type(data), "rechunk") and data.ndim == 2:
        return data.rechunk({1: -1})
    raise DataError(f"Expected a Dask DataFrame or a Dask array of rows and columns, not {data}.")


def _read_parquet(path: str | PathLike[str]) -> Collection:
    is_local = "://" not in str(path) and "*" not in str(path)
    if is_local and not (Path(path).is_dir() or Path(path).suffix in {".parquet", ".pq"}):
        raise DataError(
            f"{str(path)!r} is not Parquet or a directory of Parquet files. Read other files with "
            "coterie.tables.read_table."
        )
    try:
        import dask.dataframe
    except ImportError as error:
        raise DataError(f"Reading {path} needs coterie's `dask` extra ({error}).") from None
    with dask.config.set({"dataframe.convert-string": False}):  # it would convert lists to text
        return dask.dataframe.read_parquet(path)


def concatenate_partitions(partitions: tuple[Data, ...]) -> Data:
    """Concatenate `partitions` into one array or table."""
    if sparse.issparse(partitions[0]):
        return sparse.vstack(partitions, "csr")
    if isinstance(partitions[0], np.ndarray):
        return np.concatenate(partitions)
    return pd.concat(partitions, ignore_index=True)
