"""The encoder of rows that mix measurements and categories."""

from typing import Self

import numpy as np
from attrs import frozen
lazy import pandas as pd

from coterie.arrays import Data, Floats
from coterie.data.columns import require_width
from coterie.data.forms import as_table
from coterie.data.values import as_floats, encode_categories, factorize_sorted, is_numeric
from coterie.registry.records import stored


@stored("measurement-column")
@frozen
class Measurement:
    """A numeric column, scaled so that its training range is [0, 1]."""

    low: float
    span: float

    def encode(self, column: pd.Series) -> Floats:
        """Return the scaled values."""
        return (as_floats(column) - self.low) / self.span


@stored("category-column")
@frozen
class Category:
    """A categorical column, coded 0, 1, ... in sorted order."""

    values: list[object]

    def encode(self, column: pd.Series) -> Floats:
        """Return the codes, with NaN for a missing value and -1 for an unseen category."""
        lookup: Floats = np.append(np.arange(len(self.values)), [-1, np.nan])
        return lookup[encode_categories(column, self.values)]


@stored("mixed-encoder")
@frozen
class MixedEncoder:
    """Encodes a table so that ``min(|a - b|, 1)`` is the distance of two cells in any column."""

    columns: list[Measurement | Category]

    @property
    def n_columns(self) -> int:
        """The number of input columns."""
        return len(self.columns)

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, Floats]:
        table = as_table(data)
        encoder = cls([_fit_column(column) for _, column in table.items()])
        return encoder, encoder.encode(table)

    def encode(self, data: Data) -> Floats:
        table = as_table(data)
        require_width(table.shape[1], self.n_columns)
        pairs = zip(self.columns, table.items(), strict=True)
        return np.column_stack([encoder.encode(column) for encoder, (_, column) in pairs])


def _fit_column(column: pd.Series) -> Measurement | Category:
    if not is_numeric(column):
        return Category(factorize_sorted(column)[1])
    values = as_floats(column)
    values = values[~np.isnan(values)]
    if not len(values):
        return Measurement(0.0, 1.0)
    return Measurement(float(values.min()), float(np.ptp(values)) or 1.0)
