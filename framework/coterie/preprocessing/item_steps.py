"""Transformers that convert categories and sequences to items, and filter items."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from coterie.arrays import Data
from coterie.data import ItemEncoder, are_baskets, as_named_table, match_columns
from coterie.errors import DataError, ParameterError
from coterie.parameters import AUTO, COUNT, FRACTION, is_auto
from coterie.preprocessing.base import TableStep
from coterie.registry.records import stored

ItemSets = list[frozenset[object]]

KMER_SPACE_FACTOR = 20  # an unrelated sequence then contains a given k-mer with probability 1/20


@stored("kmers")
class Kmers(TableStep):
    """Convert each sequence to the set of its substrings of length `k`, ignoring case.

    A missing sequence becomes an empty set.

    Parameters
    ----------
    k : int or "auto"
        By default, the smallest length at which unrelated sequences rarely share a k-mer.
    columns : list of str, optional
        The columns to replace, in a DataFrame. Without them, the input is one column of
        sequences, and the output a list of sets.

    Examples
    --------
    >>> sorted(Kmers(3).fit_transform(["ACGTA"])[0])
    ['ACG', 'CGT', 'GTA']
    """

    k_: int

    def __init__(self, k: int | str = "auto", columns: Sequence[str] | None = None) -> None:
        self.k = k
        self.columns = columns

    def _fit(self, X: Data) -> None:
        (COUNT | AUTO).check("k", self.k)
        cells = match_columns(X, self.columns).to_numpy().ravel() if self.columns else X
        sequences = [sequence for sequence in _normalize_sequences(cells) if sequence]
        if not sequences:
            raise DataError("There are no sequences. Each must be a string, such as 'ACGT'.")
        length = float(np.median([len(sequence) for sequence in sequences]))
        n_letters = max(2, len(set().union(*sequences)))
        min_length = math.ceil(math.log(KMER_SPACE_FACTOR * length, n_letters))
        self.k_ = min(min_length, math.ceil(length / 2)) if is_auto(self.k) else int(self.k)

    def _transform(self, X: Data) -> Data:
        if not self.columns:
            return self._extract_kmers(X)
        sequences = match_columns(X, self.columns)
        return X.assign(**{name: self._extract_kmers(sequences[name]) for name in sequences})

    def _extract_kmers(self, cells: Data) -> ItemSets:
        k = self.k_
        return [
            frozenset(sequence[start : start + k] for start in range(len(sequence) - k + 1))
            for sequence in _normalize_sequences(cells)
        ]


def _normalize_sequences(cells: Data) -> list[str]:
    """Return the sequences in upper case, without alignment gaps."""
    column = np.asarray(cells, dtype=object)
    if column.size != len(column):
        raise DataError("Kmers takes one column of sequences; name several in `columns`.")
    return [cell.upper().replace("-", "") if isinstance(cell, str) else "" for cell in column.flat]


@stored("categories-to-items")
class CategoriesToItems(TableStep):
    """Convert each row of a table to a set of items, as `coterie.data.ItemEncoder` does.

    A category becomes ``column=value`` and a measurement becomes its bin. A missing cell has no
    item, and a column of sets contributes its items. An unseen category becomes an item that no
    training row has.

    Examples
    --------
    >>> frame = pd.DataFrame({"plan": ["Pro", "Basic"], "city": ["Oslo", None]})
    >>> [sorted(items) for items in CategoriesToItems().fit_transform(frame)]
    [['city=Oslo', 'plan=Pro'], ['plan=Basic']]
    """

    set_columns_: list[str]
    other_columns_: list[str]
    encoder_: ItemEncoder | None

    def _fit(self, X: Data) -> None:
        frame = as_named_table(X)
        self.set_columns_ = find_set_columns(frame)
        others = frame.drop(columns=self.set_columns_)
        self.other_columns_ = list(others.columns)
        self.encoder_ = ItemEncoder.fit_encode(others)[0] if self.other_columns_ else None

    def _transform(self, X: Data) -> ItemSets:
        frame = match_columns(as_named_table(X), self.set_columns_ + self.other_columns_)
        if self.encoder_ is None and len(self.set_columns_) == 1:
            return list(frame.iloc[:, 0])
        parts: list[Iterable[Iterable[object]]] = [
            [[f"{name}={item}" for item in items] for items in frame[name]]
            for name in self.set_columns_
        ]
        if self.encoder_:
            rows = self.encoder_.encode(frame[self.other_columns_])
            unseen = [f"{name}=(unseen)" for name in self.other_columns_]
            items = np.array(self.encoder_.item_names + unseen, dtype=object)[rows.indices]
            parts.append(items[start:stop] for start, stop in pairwise(rows.indptr))
        return [frozenset().union(*row) for row in zip(*parts, strict=True)]


def find_set_columns(frame: pd.DataFrame) -> list[str]:
    """Return the names of the columns that hold sets of items."""
    first_row = frame.iloc[0, (frame.dtypes == np.dtype(object)).to_numpy()]
    return [str(name) for name, cell in first_row.items() if isinstance(cell, Set)]


@stored("item-filter")
class ItemFilter(TableStep):
    """Remove the rare and the near-universal items from a list of sets.

    Parameters
    ----------
    min_share, max_share : float
        An item is kept if the fraction of training rows that contain it is within these bounds.

    Attributes
    ----------
    dropped_ : list
        The items that are removed.

    Examples
    --------
    >>> ItemFilter(max_share=0.9).fit_transform([{"bag", "tea"}, {"bag", "jam"}])
    [frozenset({'tea'}), frozenset({'jam'})]
    """

    dropped_: list[object]

    def __init__(self, min_share: float = 0.0, max_share: float = 0.95) -> None:
        self.min_share = min_share
        self.max_share = max_share

    def _fit(self, X: Data) -> None:
        FRACTION.check("min_share", self.min_share)
        FRACTION.check("max_share", self.max_share)
        counts = Counter(chain.from_iterable(_as_sets(X)))
        low, high = self.min_share, self.max_share
        dropped = [item for item, count in counts.items() if not low <= count / len(X) <= high]
        if len(dropped) == len(counts):
            raise ParameterError(
                f"No item is in between {low:.1%} and {high:.1%} of the rows, "
                "so none would be left. Decrease min_share or increase max_share."
            )
        self.dropped_ = sorted(dropped, key=str)

    def _transform(self, X: Data) -> ItemSets:
        dropped = frozenset(self.dropped_)
        return [items - dropped for items in _as_sets(X)]


def _as_sets(rows: Data) -> ItemSets:
    if not are_baskets(rows):
        raise DataError("ItemFilter takes a list of sets. Put CategoriesToItems before it.")
    return [frozenset(items) for items in rows]
