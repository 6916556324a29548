"""Baskets in long form: a table with one row for each item of a basket."""

import re
import shlex
from collections.abc import Mapping

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.data.categories import to_categories
from coterie.data.roles import Column, Role
from coterie.data.text import normalize_name, normalize_whitespace

MIN_REPEATED_FRACTION = 0.1  # of the rows, for a key column to group them into baskets
BASKET_NAME = re.compile(
    r"(basket|order|transaction|invoice|receipt|cart|session|user|customer|member)"
    r"( ?(id|key|no|nr|number|name))?|t?id"
)
ITEM_WORD = re.compile(r"item|product|article|sku")
ITEM_NAME = re.compile(rf"({ITEM_WORD.pattern})s?( ?(id|code|no|nr|number|name|description))?")
ORDER_LINE_NAME = re.compile(r"\b(quantity|qty|count|units|(unit)?price|amount|total|discount)\b")


def infer_basket_roles(
    frame: pd.DataFrame, columns: Mapping[str, Column]
) -> tuple[dict[str, Column], list[str]]:
    """Detect a table in long form.

    Parameters
    ----------
    frame : DataFrame
    columns : dict of str to Column
        The result of `infer_roles`.

    Returns
    -------
    columns : dict of str to Column
        The basket column and the item column, or an empty dict.
    notes : list of str
        How to request baskets, if the table could be read in either way.
    """
    pair = find_long_form_columns(list(columns))
    if not pair or frame[pair[0]].dropna().duplicated().sum() <= MIN_REPEATED_FRACTION * len(frame):
        return {}, []
    basket, item = pair
    others = [name for name in columns if name not in pair and columns[name].role.is_feature]
    if all(ORDER_LINE_NAME.search(normalize_name(name)) for name in others):
        return {basket: Column(Role.BASKET), item: Column(Role.ITEMS)}, []
    options = shlex.join(["--role", f"{basket}=basket", "--role", f"{item}=items"])
    return {}, [f"Clustered individual rows. To cluster baskets, pass {options}."]


def find_long_form_columns(names: list[str]) -> tuple[str, str] | None:
    """Return the names of a basket column and an item column, such as ``order`` and ``product``."""
    if not ITEM_WORD.search(" ".join(names).lower()):  # much faster on thousands of names
        return None
    baskets, items = (
        [name for name in names if pattern.fullmatch(normalize_name(name))]
        for pattern in (BASKET_NAME, ITEM_NAME)
    )
    return (baskets[0], items[0]) if baskets and items else None


def group_items(cells: pd.DataFrame, basket: str, item: str) -> tuple[pd.DataFrame, Ints]:
    """Return one row for each basket, with a list of its items, and each input row's basket."""
    codes, keys = to_categories(cells[basket], key=normalize_whitespace)[0].factorize()
    item_lists: list[list[object]] = [[] for _ in range(len(keys) + 1)]  # the last is for code -1
    for code, cell in zip(codes.tolist(), cells[item].tolist(), strict=True):
        item_lists[code].append(cell)
    distinct, first_rows = np.unique(codes, return_index=True)
    grouped = cells.iloc[first_rows[distinct >= 0]].set_axis(pd.Index(list(keys), name=basket))
    return grouped.assign(**{item: pd.Series(item_lists[:-1], grouped.index, dtype=object)}), codes
