"""Rows in their original column names and units, split into measurements and binary items."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack, issparse

from coterie.arrays import Bools, Data, Ints
from coterie.base.clusterer import Clusterer
from coterie.data import (
    ItemEncoder,
    are_baskets,
    as_named_table,
    factorize,
    find_measurements,
    match_dtypes,
    select_rows,
)
from coterie.data.item_rows import ItemRows, build_item_rows
from coterie.data.values import find_nonbinary_numbers
from coterie.inspection.clustering import Clustering
from coterie.tables import Kmers, Role, TableClusterer

ITEMS_COLUMN = "items"


class Items(NamedTuple):
    """A binary column for each category, flag and item, with its name and its source.

    The source of a category is its column, and that of a flag or an item is its own name.
    """

    rows: ItemRows
    names: list[str]
    sources: list[str]


def build_display_table(clustering: Clustering, indices: Ints) -> pd.DataFrame:
    """Return the rows at `indices` as a table. Baskets and sparse rows become a column of sets."""
    data, model = select_rows(clustering.data, indices), clustering.model
    if issparse(data) or are_baskets(data) or is_read_as_baskets(clustering):
        data = pd.DataFrame({ITEMS_COLUMN: _as_sets(data)})
    elif _is_one_column(data):
        data = pd.DataFrame(data)
    has_index = isinstance(clustering.data, pd.DataFrame | pd.Series)
    table = as_named_table(data).set_axis(clustering.data.index[indices] if has_index else indices)
    schema = model.schema_ if isinstance(model, Clusterer | TableClusterer) else None
    for name, role in schema.roles.items() if schema else ():
        if role == Role.DATE and name in table:
            table[name] = pd.to_datetime(table[name], unit="D").dt.round("s")
    return table


def build_profile_table(clustering: Clustering, indices: Ints) -> pd.DataFrame:
    """Return `build_display_table`, with sequences and texts as the model's sets of items."""
    if clustering.unwrapped.transforms and _is_one_column(clustering.data):
        prepared = clustering.unwrapped.transform(select_rows(clustering.data, indices))
        if issparse(prepared) or are_baskets(prepared):
            return pd.DataFrame({ITEMS_COLUMN: _as_sets(prepared)})
    table = build_display_table(clustering, indices)
    is_table_model = isinstance(clustering.model, TableClusterer)
    for step in clustering.model.preparation_.steps_ if is_table_model else ():
        if isinstance(step, Kmers):
            table = pd.DataFrame(step.transform(table))
    return table


def split_features(table: pd.DataFrame, *, may_be_codes: bool) -> tuple[pd.DataFrame, Items]:
    """Split `table` into its measurement columns, and items for all else, missing cells too."""
    is_measured = _find_measured_columns(table, may_be_codes)
    parts = [Items(csr_array((len(table), 0)), [], [])]
    for name, column in table.loc[:, ~is_measured].items():
        parts.append(_encode_items(str(name), column, is_only_column=table.shape[1] == 1))
    is_missing = table.isna()
    parts.append(_encode_flags(is_missing.loc[:, is_missing.any()].add_suffix(" missing")))
    rows, names, sources = zip(*parts, strict=True)
    items = Items(csr_array(hstack(rows, "csr")), [*n for n in names], [*s for s in sources])
    return table.loc[:, is_measured], items


def is_read_as_baskets(clustering: Clustering) -> bool:
    """Return whether the estimator read the user's data, untransformed, as baskets."""
    encoder = getattr(clustering.estimator, "encoder_", None)
    has_basket_encoder = isinstance(encoder, ItemEncoder) and encoder.form == "baskets"
    return has_basket_encoder and not clustering.unwrapped.transforms


def _is_one_column(data: Data) -> bool:
    head = data[:1] if isinstance(data, list | tuple) else data
    return not are_baskets(data) and np.ndim(head) == 1


def _as_sets(data: Data) -> list[frozenset[object]]:
    encoder, rows = ItemEncoder.fit_encode(data, "flags" if issparse(data) else "baskets")
    items = encoder.items
    return [frozenset(items[i] for i in row) for row in np.split(rows.indices, rows.indptr[1:-1])]


def _find_measured_columns(table: pd.DataFrame, may_be_codes: bool) -> Bools:
    """Return which columns are summarized by their medians, as opposed to their categories."""
    if may_be_codes:
        is_measured = find_measurements(table) & match_dtypes(table, "iuf")
    else:
        is_measured = find_nonbinary_numbers(table)
    return is_measured | match_dtypes(table, "M")


def _encode_flags(flags: pd.DataFrame) -> Items:
    names = flags.columns.tolist()
    return Items(csr_array(flags.to_numpy(bool, na_value=False), dtype=float), names, names)


def _encode_items(name: str, column: pd.Series, is_only_column: bool) -> Items:
    if isinstance(column.iloc[0], Set):
        encoder, rows = ItemEncoder.fit_encode(column, "baskets")
        names = [f"item {item}" if isinstance(item, int) else str(item) for item in encoder.items]
        names = names if is_only_column else [f"{name} has {item}" for item in names]
        return Items(rows[:, : len(names)], names, names)
    codes, values = factorize(column)
    if all(value in (0, 1) for value in values):
        return _encode_flags(column.eq(1).to_frame(name))
    names = [
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for value in values
    ]
    rows = build_item_rows(codes, np.ones(len(codes), int), len(names))
    return Items(rows, names, [name] * len(names))
