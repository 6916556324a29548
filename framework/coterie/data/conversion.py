"""Conversion of columns to the dtypes that their roles require."""

from collections.abc import Mapping, Sequence

import numpy as np
lazy import pandas as pd

from coterie.data.categories import cast_booleans, to_categories, to_item_sets
from coterie.data.containers import is_raw_frame
from coterie.data.dates import ONE_DAY, to_days
from coterie.data.number_parsing import parse_numbers
from coterie.data.ordinals import to_ranks
from coterie.data.roles import Role
from coterie.data.text import as_text, is_missing, is_missing_number, normalize_whitespace
from coterie.data.values import factorize, match_dtypes
from coterie.errors import DataError
from coterie.messages import format_count

BOOLEAN_SPELLINGS = ["False", "True"]
BOOLEAN_NUMBERS = {"false": "0", "true": "1"}


def convert_columns(
    frame: pd.DataFrame,
    roles: Mapping[str, str],
    decimal: str | None = ".",
    spellings: Mapping[str, Sequence[str]] | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    day_first: bool | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Convert each column of `frame` for its role. Numbers and Booleans keep their dtypes.

    Parameters
    ----------
    frame : DataFrame
    roles : dict of str to Role
    decimal : {".", ",", None}
        The decimal mark of numbers that are ambiguous without it.
    spellings : dict of str to list of str, optional
        The categories or items that each column had in the training data.
    levels : dict of str to list of str, optional
        The order of each ordinal column that does not consist of numbers.
    day_first : bool, optional
        Whether a date that is ambiguous without it starts with the day.

    Returns
    -------
    frame : DataFrame
    notes : list of str
        The cells that were not read as they are written.
    """
    converted, notes = {}, []
    levels = levels if levels and is_raw_frame(frame) else {}  # a typed frame has ranks
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        if (role := roles[name]) == Role.NUMBER and dtype.kind in "iuf":
            continue
        categories = (spellings or {}).get(name, ())
        if role == Role.CATEGORY and categories and _has_only_categories(dtype, categories):
            continue
        column_notes: list[str] = []
        if name in levels:
            converted[name], column_notes = to_ranks(frame[name], levels[name])
        elif role == Role.DATE:
            converted[name] = to_days(frame[name], day_first)
        elif role != Role.CATEGORY or categories or (spellings is None and dtype != np.bool_):
            converted[name], column_notes = convert_column(
                frame[name], Role(role), decimal, categories
            )
        elif dtype != np.bool_:  # it was Boolean in the training data
            converted[name] = cast_booleans(to_categories(frame[name], BOOLEAN_SPELLINGS)[0])
        notes += column_notes
    return _replace_columns(frame, pd.DataFrame(converted, copy=False)), notes


def _has_only_categories(dtype: object, spellings: Sequence[str]) -> bool:
    """Return whether a column of `dtype` is already categorical, with the training `spellings`."""
    return isinstance(dtype, pd.CategoricalDtype) and set(dtype.categories).issubset(spellings)


def cast_numbers(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `frame` with float64 numbers in which infinities are NaN, and notes on those."""
    needs_cast = match_dtypes(frame, "iuf") & (frame.dtypes != np.float64).to_numpy()
    frame = _replace_columns(frame, frame.loc[:, needs_cast].astype(float))
    floats, notes, finite = frame.loc[:, match_dtypes(frame, "f")], list[str](), {}
    if not (is_infinite := np.isinf(floats.to_numpy(float))).any():
        return frame, notes
    for name in floats.columns[is_infinite.any(axis=0)]:
        finite[name], column_notes = _to_numbers(floats[name], ".")
        notes += column_notes
    return _replace_columns(frame, pd.DataFrame(finite)), notes


def _replace_columns(frame: pd.DataFrame, replacements: pd.DataFrame) -> pd.DataFrame:
    if replacements.empty:
        return frame
    unchanged = frame.drop(columns=replacements.columns)
    return pd.concat([unchanged, replacements], axis="columns")[frame.columns]


def convert_column(
    column: pd.Series, role: Role, decimal: str | None = ".", spellings: Sequence[str] = ()
) -> tuple[pd.Series, list[str]]:
    """Return `column` converted for `role`, and notes. See `convert_columns`."""
    match role:
        case Role.NUMBER | Role.ORDINAL:
            return _to_numbers(column, decimal)
        case Role.SEQUENCE:
            return column.astype(object).map(_to_sequence), []
        case Role.ITEMS:
            return to_item_sets(column, spellings)
        case Role.CATEGORY:
            categories, notes = to_categories(column, spellings)
            return categories if spellings else cast_booleans(categories), notes
        case _:
            return to_categories(column, spellings, key=normalize_whitespace)


def _to_numbers(column: pd.Series, decimal: str | None) -> tuple[pd.Series, list[str]]:
    """Convert to floats. A duration is counted in days, and an invalid cell becomes NaN."""
    notes: list[str] = []
    if column.dtype.kind in "biufm":
        is_duration = column.dtype.kind == "m"
        numbers = (pd.to_timedelta(column) / ONE_DAY if is_duration else column).astype(float)
        is_invalid = np.isinf(numbers.to_numpy())
    else:
        codes, distinct = factorize(column, reuse_codes=True)
        cells = [BOOLEAN_NUMBERS.get(cell.strip().lower(), cell) for cell in map(as_text, distinct)]
        values, notes = parse_numbers(cells, str(column.name), decimal)
        numbers = pd.Series(np.append(values, np.nan)[codes], column.index, name=column.name)
        unparsed = np.flatnonzero(~np.isfinite(values))
        is_invalid = np.isin(codes, [i for i in unparsed if not is_missing_number(cells[i])])
    if is_invalid.any():
        first = int(is_invalid.argmax())
        example = f"{as_text(column.iloc[first])!r} in row {column.index[first]}"
        numbers = numbers.mask(is_invalid)
        if not numbers.count():
            raise DataError(
                f"Column {column.name!r} must contain numbers, but has {example}. "
                "Correct the column, or assign it another role with --role."
            )
        count = format_count(int(is_invalid.sum()), "non-numeric cell")
        notes.append(f"In {column.name!r}, treated {count} as missing: {example}.")
    return numbers, notes


def _to_sequence(cell: object) -> str | None:
    return "".join(cell.split()).upper() if isinstance(cell, str) and not is_missing(cell) else None
