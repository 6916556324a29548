"""The encoder of rows as sets of items."""

from typing import Self

import numpy as np
from attrs import frozen

from coterie.arrays import Bools, Data, Ints
from coterie.data.containers import normalize_input
from coterie.data.forms import detect_form, reject_ambiguous_lists
from coterie.data.item_baskets import BasketReader, FlagReader
from coterie.data.item_rows import ItemRows
from coterie.data.item_tables import BinnedColumn, TableReader
from coterie.parameters import OneOf, is_auto
from coterie.registry.records import stored

type Reader = BasketReader | FlagReader | TableReader

READERS: dict[str, type[Reader]] = {
    reader.form: reader for reader in (BasketReader, FlagReader, TableReader)
}


@stored("item-encoder")
@frozen
class ItemEncoder:
    """Encodes rows of any `Form` as sets.

    "baskets" are sets, or lists of unequal length. "flags" are a sparse matrix, or cells that are
    all 0, 1 or Boolean. Anything else is a "table", with an item for each ``column=value``, none
    for a missing value, and one for each bin of a measurement.

    An unseen item counts toward the size of a new row and matches no training row. Its column
    index is `n_items` or more, so new rows may be wider than the training rows.

    Examples
    --------
    >>> encoder, rows = ItemEncoder.fit_encode([["a", "x"], ["b", None]])
    >>> encoder.form, encoder.item_names, rows.toarray().tolist()
    ('table', ['x0=a', 'x0=b', 'x1=x'], [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0]])
    """

    reader: Reader

    @classmethod
    def fit_encode(cls, data: Data, read_as: str = "auto") -> tuple[Self, ItemRows]:
        """Validate and encode the training data.

        Parameters
        ----------
        data : array, sparse matrix, data frame or list
        read_as : {"auto", "baskets", "flags", "table"}, default="auto"
            The form of `data`. "auto" detects it.

        Returns
        -------
        encoder : ItemEncoder
        rows : CSR array
        """
        OneOf("auto", *READERS).check("read_as", read_as)
        data = normalize_input(data)
        if is_auto(read_as):
            reject_ambiguous_lists(data)
            read_as = detect_form(data)
        reader, rows = READERS[read_as].fit_encode(data)
        return cls(reader), rows

    def encode(self, data: Data) -> ItemRows:
        return self.reader.encode(normalize_input(data))

    @property
    def form(self) -> str:
        """The form of the training data: "baskets", "flags" or "table"."""
        return self.reader.form

    @property
    def n_columns(self) -> int | None:
        """The number of input columns, or None for baskets."""
        return self.reader.n_columns

    @property
    def items(self) -> list[object]:
        """The items: the values in the baskets, the columns of flags, or ``column=value``."""
        return list(self.reader.items)

    @property
    def item_names(self) -> list[str]:
        """The items as strings."""
        return [str(item) for item in self.reader.items]

    @property
    def n_items(self) -> int:
        """The number of items in the training data."""
        return len(self.reader.items)

    @property
    def item_columns(self) -> Ints:
        """The column index of each item of a table. It is 0 for all items of the other forms."""
        if not isinstance(self.reader, TableReader):
            return np.zeros(self.n_items, np.int64)
        return np.repeat(np.arange(self.reader.n_columns), self.reader.item_counts)

    @property
    def is_bin(self) -> Bools:
        """Whether each item is a bin of a measurement. A column's bins are in increasing order."""
        if not isinstance(self.reader, TableReader):
            return np.zeros(self.n_items, bool)
        is_binned = [isinstance(column, BinnedColumn) for column in self.reader.columns]
        return np.repeat(is_binned, self.reader.item_counts)
