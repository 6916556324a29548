"""Transformers that change which columns a table has."""

import numpy as np
import pandas as pd

from coterie.arrays import Data
from coterie.compute import require_memory
from coterie.data import ItemEncoder, as_named_table, match_columns
from coterie.errors import DataError, ParameterError
from coterie.messages import format_list
from coterie.parameters import FRACTION
from coterie.preprocessing.base import TableStep, find_numeric_columns
from coterie.preprocessing.item_steps import CategoriesToItems, find_set_columns
from coterie.registry.records import stored


@stored("constant-filter")
class ConstantFilter(TableStep):
    """Drop the columns that are nearly constant.

    Parameters
    ----------
    max_share : float
        A column is dropped if a larger fraction of its cells are equal, or are missing.

    Attributes
    ----------
    kept_, dropped_ : list of str

    Examples
    --------
    >>> frame = pd.DataFrame({"currency": ["EUR", "EUR"], "spend": [3, 4]})
    >>> list(ConstantFilter().fit_transform(frame))
    ['spend']
    """

    kept_: list[str]
    dropped_: list[str]

    def __init__(self, max_share: float = 0.95) -> None:
        self.max_share = max_share

    def _fit(self, X: Data) -> None:
        FRACTION.check("max_share", self.max_share)
        frame = as_named_table(X)
        counts = (frame[name].value_counts(normalize=True, dropna=False) for name in frame.columns)
        self.dropped_ = list(frame.columns[[each.max() > self.max_share for each in counts]])
        self.kept_ = list(frame.columns.drop(self.dropped_))
        if not self.kept_:
            raise ParameterError(
                f"Every column has one value in over {self.max_share:.1%} of the rows, so none "
                "would be left. Increase max_share."
            )

    def _transform(self, X: Data) -> Data:
        return match_columns(as_named_table(X), self.kept_)


@stored("indicators")
class Indicators(TableStep):
    """Encode each category and each item as a 0/1 column, after the numeric columns.

    An unseen category is 0 in every column.

    Examples
    --------
    >>> frame = pd.DataFrame({"spend": [3.5, 4.0], "plan": ["Pro", None]})
    >>> Indicators().fit_transform(frame).to_dict("list")
    {'spend': [3.5, 4.0], 'plan=Pro': [1.0, 0.0]}
    """

    numeric_columns_: list[str]
    other_columns_: list[str]
    itemiser_: CategoriesToItems | None
    encoder_: ItemEncoder | None

    def _fit(self, X: Data) -> None:
        frame = as_named_table(X)
        self.numeric_columns_ = list(frame.columns[find_numeric_columns(frame)])
        self.other_columns_ = list(frame.columns.drop(self.numeric_columns_))
        others = frame[self.other_columns_]
        self.itemiser_ = CategoriesToItems().fit(others) if find_set_columns(others) else None
        items = self._select_items(frame)
        self.encoder_ = ItemEncoder.fit_encode(items)[0] if others.size else None
        if not self.numeric_columns_ and not (self.encoder_ and self.encoder_.n_items):
            raise DataError(f"Every cell is blank in {format_list(map(repr, frame.columns))}.")

    def _transform(self, X: Data) -> pd.DataFrame:
        frame = match_columns(as_named_table(X), self.numeric_columns_ + self.other_columns_)
        numbers: pd.DataFrame = frame[self.numeric_columns_]
        if self.encoder_ is None:
            return numbers
        n_items = self.encoder_.n_items
        require_memory(
            np.dtype(float).itemsize * len(frame) * n_items,
            f"A 0/1 column for each of {n_items:,} categories and items",
            "Use 'auto' or 'rock', which need no such encoding.",
        )
        flags = self.encoder_.encode(self._select_items(frame))[:, :n_items].toarray()
        indicators = pd.DataFrame(flags, frame.index, self.encoder_.item_names, copy=False)
        return pd.concat([numbers, indicators], axis="columns")

    def _select_items(self, frame: pd.DataFrame) -> Data:
        others = frame[self.other_columns_]
        return self.itemiser_.transform(others) if self.itemiser_ else others
