"""The base class of the transformers of tables, sequences and baskets."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from coterie.arrays import Data, Ints
from coterie.data import match_dtypes


def find_numeric_columns(frame: pd.DataFrame) -> Ints:
    """Return the indices of the integer and float columns of `frame`."""
    return np.flatnonzero(match_dtypes(frame, "iuf"))


class TableStep(TransformerMixin, BaseEstimator):
    """A transformer that accepts strings and NaN. Each subclass describes its input and output."""

    def fit(self, X: Data, y: object = None) -> Self:
        """Fit the transformer.

        Parameters
        ----------
        X : DataFrame, array or list
            The training rows.
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X)
        return self

    def transform(self, X: Data) -> Data:
        """Transform rows with the parameters that `fit` computed.

        Parameters
        ----------
        X : DataFrame, array or list
            The columns of a DataFrame are matched by name.

        Returns
        -------
        DataFrame, array or list of frozenset
        """
        check_is_fitted(self)
        return self._transform(X)

    def _fit(self, X: Data) -> None:
        raise NotImplementedError

    def _transform(self, X: Data) -> Data:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
