"""Conversion of a transformer's output to the container that the next step takes."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, TransformerMixin

from coterie.arrays import Data
from coterie.data import are_baskets, as_named_table, match_columns, match_dtypes
from coterie.registry.records import stored


def convert_container(data: Data, as_array: bool = False) -> Data:
    """Convert any rows to a DataFrame with string column names, or to CSR if they are sparse.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or baskets
        Baskets become one column of sets.
    as_array : bool
        Whether a table of floats becomes a C-contiguous array instead.

    Returns
    -------
    DataFrame, array or csr_array
    """
    if issparse(data):
        return csr_array(data)
    if are_baskets(data):
        return pd.DataFrame({"items": list(map(frozenset, data))})
    frame = as_named_table(data)
    is_matrix = as_array and match_dtypes(frame, "f").all()
    return np.array(frame, order="C") if is_matrix else frame


@stored("container-converter")
class ContainerConverter(TransformerMixin, BaseEstimator):
    """A stateless step that selects `columns`, by default all, and calls `convert_container`."""

    def __init__(self, as_array: bool = False, columns: list[str] | None = None) -> None:
        self.as_array = as_array
        self.columns = columns

    def fit(self, X: Data, y: object = None) -> Self:
        """Return this step, which has nothing to fit."""
        return self

    def transform(self, X: Data) -> Data:
        """Return `X` in the converted container."""
        return convert_container(match_columns(X, self.columns), self.as_array)
