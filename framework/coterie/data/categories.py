"""Conversion of text columns to categories and item sets, with one spelling for each value."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
lazy import pandas as pd

from coterie.data.text import (
    as_text,
    is_missing,
    match_codes,
    normalize_name,
    normalize_text,
    normalize_whitespace,
)
from coterie.data.values import Codes, factorize
from coterie.messages import format_list

ITEM_SEPARATORS = re.compile(r"[,;|]")
GEOGRAPHIC_NAME = re.compile(r"country|region|continent|market|nation|territory")
MAX_LISTED_CHANGES = 3
BOOLEANS = {"true": True, "false": False}


def to_categories(
    column: pd.Series, spellings: Sequence[str] = (), key: Callable[[str], str] = normalize_text
) -> tuple[pd.Series, list[str]]:
    """Convert a column to categories, and merge the cells that have the same `key`.

    Parameters
    ----------
    column : Series
    spellings : list of str
        The training data's categories. Any other category takes its most frequent spelling.
    key : callable
        Returns the same string for all spellings of a category.

    Returns
    -------
    categories : Series
    notes : list of str
        Examples of the cells whose spelling was changed, if there are any.
    """
    codes, values = factorize(column, reuse_codes=True)
    cells = [normalize_whitespace(as_text(value)) for value in values]
    is_na_missing = "NA" not in spellings and _is_na_missing(column.name, [*cells, *spellings])
    keys = [
        "" if is_missing(cell) or (cell == "NA" and is_na_missing) else key(cell) for cell in cells
    ]
    order = range(len(cells)) if len(set(keys)) == len(keys) else _sort_by_frequency(codes, cells)
    spelling_by_key = {keys[index]: cells[index] for index in order if keys[index]}
    retyped = match_codes(list(spelling_by_key.values()), spellings)
    spelling_by_key |= {key(cell): spelling for cell, spelling in retyped.items()}
    spelling_by_key |= {key(spelling): spelling for spelling in spellings}
    new_cells = list(map(spelling_by_key.get, keys))
    categories = _build_categorical(codes, new_cells)
    changes = [(old, new) for old, new in zip(cells, new_cells, strict=True) if new and new != old]
    examples = format_list((f"{old!r} as {new!r}" for old, new in changes), MAX_LISTED_CHANGES)
    notes = [f"In {column.name!r}, read {examples}."] if changes else []
    return pd.Series(categories, column.index, name=column.name), notes


def _build_categorical(codes: Codes, cells: list[str | None]) -> pd.Categorical[str]:
    """Return the `cells` at `codes`, with sorted categories. None and code -1 are missing."""
    names = sorted(set(filter(None, cells)))
    if names != cells:
        indices: dict[str | None, int] = {name: index for index, name in enumerate(names)}
        codes = np.array([*(indices.get(cell, -1) for cell in cells), -1], np.int32)[codes]
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype=str), validate=False)


def _sort_by_frequency(codes: Codes, cells: list[str]) -> Sequence[int]:
    """Return the indices of `cells` by increasing count. In a tie, title case comes last."""
    counts = np.bincount(codes[codes >= 0], minlength=len(cells)).tolist()
    sort_keys = [(count, cell.istitle(), cell) for count, cell in zip(counts, cells, strict=True)]
    return sorted(range(len(cells)), key=sort_keys.__getitem__)


def _is_na_missing(name: object, cells: list[str]) -> bool:
    """Return whether "NA" is R's missing value, and not Namibia, North America or another code."""
    is_geographic = GEOGRAPHIC_NAME.search(normalize_name(str(name)))
    return not is_geographic and any(cell != cell.upper() for cell in cells)


def list_spellings(column: pd.Series) -> list[str]:
    """Return the categories or items of a converted column, or an empty list if it has none."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return list(column.cat.categories)
    return sorted(set().union(*column)) if isinstance(column.iloc[0], frozenset) else []


def cast_booleans(categories: pd.Series) -> pd.Series:
    """Return `categories` with a Boolean dtype if each one is "true" or "false"."""
    values = [BOOLEANS.get(normalize_text(category)) for category in categories.cat.categories]
    if not values or None in values:
        return categories
    booleans = categories.cat.rename_categories(values).astype("boolean")
    return booleans if booleans.hasnans else booleans.astype(bool)


def to_item_sets(column: pd.Series, spellings: Sequence[str] = ()) -> tuple[pd.Series, list[str]]:
    """Convert collections or delimited strings to sets, spelling items as `to_categories` does."""
    item_lists = [_split_items(cell) for cell in column]
    all_items = pd.Series([*items for items in item_lists], dtype=object, name=column.name)
    categories, notes = to_categories(all_items, spellings)
    lookup = np.array([*categories.cat.categories, None], dtype=object)  # code -1 selects the None
    new_items = iter(lookup[categories.cat.codes].tolist())
    sets = [frozenset(filter(None, islice(new_items, len(items)))) for items in item_lists]
    return pd.Series(sets, column.index, dtype=object, name=column.name), notes


def _split_items(cell: object) -> list[object]:
    if isinstance(cell, list):
        return cell
    if isinstance(cell, str):
        return list(ITEM_SEPARATORS.split(cell))
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)  # the iteration order of a set differs between processes
    return list(cell) if isinstance(cell, Iterable) else [cell]
