"""Encoding of a table as sets, with one item for each cell."""

from itertools import pairwise
from typing import Self

import numpy as np
from attrs import frozen
lazy import pandas as pd

from coterie.arrays import Data, Ints
from coterie.data.columns import as_named_table, require_width
from coterie.data.forms import Form, as_table
from coterie.data.item_rows import ItemRows, build_item_rows
from coterie.data.scales import EvenScale
from coterie.data.values import (
    Codes,
    as_floats,
    encode_categories,
    factorize_sorted,
    find_measurements,
)
from coterie.registry.records import stored

N_BINS = 5  # few enough that close values usually share a bin
CLIPPED_FRACTION = 0.05  # at each end, so that an outlier does not push all values into one bin
EDGE_TOLERANCE = 1e-5  # of a bin's width, so that rounding cannot move a value across an edge


@stored("binned-column")
@frozen
class BinnedColumn:
    """A measurement, divided into bins of equal width on `scale`. The outer bins are unbounded."""

    name: str
    scale: EvenScale

    n_items = N_BINS

    @property
    def items(self) -> list[str]:
        """The name of each bin, as a condition on the column."""
        edges = [f"{self.scale.inverse_transform(n / N_BINS):g}" for n in range(1, N_BINS)]
        inner = [f"{low}<={self.name}<{high}" for low, high in pairwise(edges)]
        return [f"{self.name}<{edges[0]}", *inner, f"{self.name}>={edges[-1]}"]

    def encode(self, column: pd.Series) -> Ints:
        """Return the bin index of each cell, or -1 if it is missing."""
        bins = self.scale.transform(as_floats(column)) * N_BINS + EDGE_TOLERANCE
        return np.asarray(np.nan_to_num(bins.clip(0, N_BINS - 1), nan=-1), np.int64)


@stored("valued-column")
@frozen
class CategoricalColumn:
    """A column with one item for each distinct value."""

    name: str
    values: list[object]

    @property
    def n_items(self) -> int:
        """The number of distinct values."""
        return len(self.values)

    @property
    def items(self) -> list[str]:
        """The name of each value, as ``column=value``."""
        return [f"{self.name}={value}" for value in self.values]

    def encode(self, column: pd.Series) -> Ints:
        """Return the index of each cell in `values`: -1 if missing, and `n_items` if unseen."""
        return encode_categories(column, self.values)


@stored("table-items")
@frozen
class TableReader:
    """Reads each non-missing cell as an item: a category, or the bin of a measurement."""

    columns: list[BinnedColumn | CategoricalColumn]

    form = Form.TABLE.value

    @property
    def n_columns(self) -> int:
        """The number of input columns."""
        return len(self.columns)

    @property
    def items(self) -> list[str]:
        """The items of all columns, in column order."""
        return [item for column in self.columns for item in column.items]

    @property
    def item_counts(self) -> Ints:
        """The number of items of each column."""
        return np.array([column.n_items for column in self.columns])

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, ItemRows]:
        """Find the bins or categories of each column, and return the reader and the sets."""
        table = as_named_table(data)
        pairs = zip(table.items(), find_measurements(table), strict=True)
        fitted = [_fit_column(column, is_measured) for (_, column), is_measured in pairs]
        reader = cls([column for column, _ in fitted])
        return reader, reader._build_rows([codes for _, codes in fitted])

    def encode(self, data: Data) -> ItemRows:
        """Return the sets of a table that has the training columns."""
        table = as_table(data)
        require_width(table.shape[1], self.n_columns)
        pairs = zip(self.columns, table.items(), strict=True)
        return self._build_rows([encoder.encode(column) for encoder, (_, column) in pairs])

    def _build_rows(self, codes: list[Codes]) -> ItemRows:
        """Build the sets. The unseen values of column ``i`` are the item ``n_items + i``."""
        counts, n_rows = self.item_counts, len(codes[0])
        n_items = int(counts.sum())
        items = np.empty((self.n_columns, n_rows), np.int32)
        for index, (end, count) in enumerate(zip(np.cumsum(counts), counts, strict=True)):
            lookup = np.append(np.arange(end - count, end), [n_items + index, -1])
            items[index] = lookup[codes[index]]
        return build_item_rows(items.T.ravel(), np.full(n_rows, self.n_columns), n_items)


def _fit_column(
    column: pd.Series, is_measured: bool
) -> tuple[BinnedColumn | CategoricalColumn, Codes]:
    if is_measured:
        scale = EvenScale.from_data(as_floats(column.dropna()), CLIPPED_FRACTION)
        binned = BinnedColumn(str(column.name), scale)
        return binned, binned.encode(column)
    codes, values = factorize_sorted(column)
    # A missing value converts integer codes to floats, which must not rename their items.
    values = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    return CategoricalColumn(str(column.name), values), codes
