"""Normalization of text in cells and column names, and the strings that denote a missing value."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from coterie.errors import DataError
from coterie.messages import format_list

SPREADSHEET_ERRORS = {"#div/0!", "#n/a", "#name?", "#null!", "#num!", "#ref!", "#value!"}
MISSING_MARKERS = {"", "?", "n/a", "n.a", "nan", "null", "<na>", "\\n", *SPREADSHEET_ERRORS}
# In a text column these may be categories: Namibia, no insurance, a negative test result.
NUMERIC_MISSING_MARKERS = {"na", "none", "nil", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
BOOLEAN_CODES = {"false": "0", "no": "0", "true": "1", "yes": "1"}
WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")
PADDED_INTEGER = re.compile(r"(-?)0*([0-9]+?)(?:\.0*)?")


def as_text(value: object) -> str:
    """Format a typed cell as a spreadsheet would export it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return repr(float(value)).removesuffix(".0")
        case list() | np.ndarray():
            return ",".join(map(as_text, value))
        case bytes():
            return value.decode(errors="replace")
        case _:
            return str(value)


def format_label(label: object) -> str:
    """Return a column label as a string, with the levels of a MultiIndex joined by spaces."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def normalize_whitespace(cell: str) -> str:
    """Return `cell` in Unicode form NFC, stripped, with runs of whitespace collapsed."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def normalize_text(cell: str) -> str:
    """Return a comparison key that ignores case, spacing, letter width and a final period."""
    return " ".join(unicodedata.normalize("NFKC", cell).split()).casefold().removesuffix(".")


def normalize_name(name: str) -> str:
    """Return a column name as lowercase words: ``customerID`` becomes ``customer id``."""
    return normalize_text(WORD_BOUNDARY.sub(" ", name))


def is_missing(cell: str) -> bool:
    """Return whether `cell` denotes a missing value in a column of any type."""
    return normalize_text(cell) in MISSING_MARKERS


def is_missing_number(cell: str) -> bool:
    """Return whether `cell` denotes a missing value in a numeric column."""
    key = normalize_text(cell)
    return key in MISSING_MARKERS or key in NUMERIC_MISSING_MARKERS


def normalize_code(value: object) -> str:
    """Return a key that ignores a code's type and padding: ``1`` for "01", 1.0, True or "yes"."""
    cell = as_text(value).strip()
    if integer := PADDED_INTEGER.fullmatch(cell):
        return integer[1] + integer[2]
    return BOOLEAN_CODES.get(cell.lower(), cell)


def match_codes[Value, Known](
    values: Sequence[Value], known: Sequence[Known]
) -> dict[Value, Known]:
    """Map each of `values` to the element of `known` that has its `normalize_code`, if any."""
    lookup = {normalize_code(each): each for each in reversed(known)} if values else {}
    keys = map(normalize_code, values if lookup else ())
    return {value: lookup[key] for value, key in zip(values, keys, strict=False) if key in lookup}


def match_names(names: Sequence[str], candidates: Sequence[str]) -> dict[str, str]:
    """Map each of `names` to a candidate that equals it, or else that differs only in style.

    A candidate that equals one name is not matched to another. Unmatched names are omitted.
    """
    matches: dict[str, str] = {}
    for key in (str, normalize_text, normalize_name):
        if unmatched := [name for name in names if name not in matches]:
            used = set(matches.values())
            lookup = {key(each): each for each in reversed(candidates) if each not in used}
            matches |= {name: lookup[key(name)] for name in unmatched if key(name) in lookup}
    return matches


def find_name(name: str, names: Sequence[str], noun: str = "column") -> str:
    """Return the element of `names` that `match_names` finds, or raise a `DataError`."""
    if matches := match_names([name], names):
        return matches[name]
    closest = get_close_matches(name, names, max(1, len(names)), cutoff=0)
    raise DataError(f"There is no {noun} {name!r}, only {format_list(map(repr, closest))}.")


def make_unique_name(name: str, existing_names: Iterable[str]) -> str:
    """Return the first of `name`, ``name_2``, ``name_3``, ... that matches no existing name."""
    keys = {normalize_text(existing) for existing in existing_names}
    candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(keys) + 2))
    return next(candidate for candidate in candidates if normalize_text(candidate) not in keys)


def deduplicate_names(names: list[str]) -> list[str]:
    """Return `names` with a suffix, such as ``_2``, on each repetition of a name."""
    if len(set(names)) == len(names):
        return names
    keys, counts = set(map(normalize_text, names)), Counter[str]()
    unique_names = []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and normalize_text(f"{name}_{counts[name]}") in keys:
            counts[name] += 1
        unique_names.append(f"{name}_{counts[name]}" if counts[name] > 1 else name)
    return unique_names
