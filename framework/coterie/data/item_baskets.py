"""Encoding of baskets and of indicator matrices as sets."""

from itertools import chain, count
from typing import Self

import numpy as np
from attrs import frozen
from scipy.sparse import csr_array, issparse, vstack
from sklearn.utils import check_array
lazy import pandas as pd

from coterie.arrays import Data, Ints
from coterie.compute import block_rows, map_chunks
from coterie.data.columns import get_column_names, require_width
from coterie.data.forms import Form, are_baskets, are_flags, as_table, is_basket_type
from coterie.data.item_rows import ItemRows, build_item_rows
from coterie.data.values import get_sort_key, index_categories, to_python_values
from coterie.errors import DataError
from coterie.registry.records import stored


@stored("basket-items")
@frozen
class BasketReader:
    """Reads each row as a collection of items."""

    items: list[object]

    form = Form.BASKETS.value
    n_columns = None

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, ItemRows]:
        """Return the reader and the sets. Items are sorted, as set order varies by process."""
        codes, lengths, values = _factorize_baskets(data)
        reader = cls(sorted((item for item in values if item != ""), key=get_sort_key))
        return reader, reader.build_rows(codes, lengths, values)

    def encode(self, data: Data) -> ItemRows:
        """Return the sets of baskets, or of flags whose column names or indices are the items."""
        if getattr(data, "ndim", 1) == 2 and are_flags(data):
            reader, rows = FlagReader.fit_encode(data)
            codes = rows.indices.astype(np.int64)
            return self.build_rows(codes, np.diff(rows.indptr), reader.items)
        return self.build_rows(*_factorize_baskets(data))

    def build_rows(self, codes: Ints, lengths: Data, values: list[object]) -> ItemRows:
        """Build sets from `codes` into `values`. Unseen items are indexed after `items`."""
        indices = index_categories(self.items, values)
        unseen = count(len(self.items))
        lookup = [-1 if v == "" else indices[v] if v in indices else next(unseen) for v in values]
        return build_item_rows(np.array([*lookup, -1], np.int32)[codes], lengths, len(self.items))


@stored("flag-items")
@frozen
class FlagReader:
    """Reads each column as an item, which a row contains if its cell is not zero or missing."""

    items: list[object]

    form = Form.FLAGS.value

    @property
    def n_columns(self) -> int:
        """The number of input columns."""
        return len(self.items)

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, ItemRows]:
        """Return the reader and the sets. The items are the column names, or else the indices."""
        rows, names = _read_flags(data), get_column_names(data)
        return cls(list(range(rows.shape[1]) if names is None else names)), rows

    def encode(self, data: Data) -> ItemRows:
        """Return the sets of flags, or of baskets that contain column names or indices."""
        if not are_baskets(data):
            rows = _read_flags(data)
            require_width(rows.shape[1], self.n_columns)
            return rows
        codes, lengths, values = _factorize_baskets(data)
        item_by_index: dict[object, object] = dict(enumerate(self.items))
        items = [item_by_index.get(value, value) for value in values]
        return BasketReader(self.items).build_rows(codes, lengths, items)


def _factorize_baskets(data: Data) -> tuple[Ints, Ints, list[object]]:
    """Return the code of every item (-1 if missing), the basket lengths, and the distinct items."""
    baskets = np.asarray(data, dtype=object) if getattr(data, "ndim", 1) == 2 else data
    if not len(baskets):
        raise DataError("There are no baskets. Pass at least one row.")
    if invalid_types := {each for each in set(map(type, baskets)) if not is_basket_type(each)}:
        index, row = next((i, row) for i, row in enumerate(baskets) if type(row) in invalid_types)
        raise DataError(f"Row {index} is {row!r}, but must be a set or a list of items.")
    lengths = np.fromiter(map(len, baskets), np.int64, len(baskets))
    all_items = np.fromiter(chain.from_iterable(baskets), object, lengths.sum())
    try:
        codes, values = pd.factorize(all_items)
    except TypeError as error:
        raise DataError(f"An item must be a string, a number or a tuple ({error}).") from None
    return codes, lengths, to_python_values(values)


def _read_flags(data: Data) -> ItemRows:
    if issparse(data):
        cells = check_array(data, accept_sparse="csr", ensure_all_finite=False)
    else:
        table = as_table(data)

        def read_block(start: int, stop: int) -> csr_array[np.bool_]:
            return csr_array(abs(table.iloc[start:stop].to_numpy(float, na_value=np.nan)) > 0)

        try:
            cells = vstack(map_chunks(read_block, len(table), block_rows(table.shape[1])), "csr")
        except ValueError as error:
            raise DataError(f"Flags must be 0, 1 or Boolean ({error}).") from None
    items = np.where(abs(cells.data) > 0, cells.indices, -1)
    return build_item_rows(items, np.diff(cells.indptr), cells.shape[1])
