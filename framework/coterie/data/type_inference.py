"""Inference of each column's role from its name, its dtype and a sample of its cells."""

import re
from collections import Counter

import numpy as np
lazy import pandas as pd

from coterie.arrays import Floats
from coterie.data.categories import ITEM_SEPARATORS
from coterie.data.dates import DATE_CELL
from coterie.data.forms import is_basket_type
from coterie.data.identifiers import (
    AMBIGUOUS_NAME,
    IDENTIFIER_NAME,
    MIN_ACCOUNT_NUMBER,
    PERSONAL_IDENTIFIER,
    are_account_numbers,
    are_distinct,
    is_serial_number,
)
from coterie.data.number_parsing import parse_number
from coterie.data.ordinals import count_cells, find_answer_scale
from coterie.data.roles import Column, Role
from coterie.data.text import as_text, is_missing, is_missing_number, normalize_name, normalize_text
from coterie.data.values import MAX_CODES, match_dtypes

N_SAMPLE_BLOCKS, SAMPLE_BLOCK_SIZE = 5, 100  # enough rows to distinguish the column types
MIN_SAMPLE_SIZE = 5  # in fewer rows, a category often occurs only once
MAX_PLACEHOLDERS = 3  # a numeric column may have this many distinct words for "unknown"
MAX_INVALID_FRACTION = 0.1  # of the cells of a numeric column, which may be typing errors
MAX_CATEGORIES = 20  # with more distinct values, a column called "name" or "id" is an identifier
MAX_PADDED_CODES = 60  # states or weeks; more values with leading zeros are measurements
SERIAL_DATE_RANGE = 10_000, 60_000  # the years 1927 to 2064 as spreadsheet day numbers
MIN_FREE_TEXT_VALUES = 11  # fewer distinct sentences are the answers to a closed question
MIN_FREE_TEXT_WORDS = 7  # a category name is shorter than a sentence
UNNAMED_PREFIX = "Unnamed: "  # pandas's name for a column without one, also found in its exports

PERSONAL_DATA_NAME = re.compile(r"(.* )?(\w*name|e ?mail|address|description)")
COMMENT_NAME = re.compile(r"comments?|notes|remarks?")
DATE_NAME = re.compile(
    r"(.* )?((date|joined|created|updated|born|since)( .*)?|sign(ed)? ?up|registered|dob|birthday)"
)
ITEM_LIST_NAME = re.compile(r"basket|items|products|tags")
RESULT_NAME = re.compile(r"cluster( \d+)?")
SPECIAL_NAME = re.compile(
    "|".join(name.pattern for name in (IDENTIFIER_NAME, AMBIGUOUS_NAME, DATE_NAME))
)

SEQUENCE_CELL = re.compile(r"[acgtun-]{12,}|[ac-ik-np-tv-y*-]{30,}")  # nucleotides or amino acids
ZERO_PADDED_CELL = re.compile(r"0\d+")

NUMBERS = Column(Role.NUMBER)
ORDINALS = Column(Role.ORDINAL)
CATEGORIES = Column(Role.CATEGORY)
IDENTIFIERS = Column(Role.IGNORE, "identifiers")
DATES = Column(Role.IGNORE, "dates")
EMPTY = Column(Role.IGNORE, "empty")
UNIQUE = Column(Role.IGNORE, "nearly all different")
FREE_TEXT = Column(Role.IGNORE, "free text")
NAMES = Column(Role.IGNORE, "names or free text")
ROW_NUMBERS = Column(Role.IGNORE, "row numbers")
IDENTIFYING_COLUMNS = {IDENTIFIERS, UNIQUE, FREE_TEXT, NAMES, ROW_NUMBERS}
CELL_PATTERNS = {DATE_CELL: DATES, SEQUENCE_CELL: Column(Role.SEQUENCE)}


def infer_roles(frame: pd.DataFrame, *, has_user_dtypes: bool) -> dict[str, Column]:
    """Infer the role of every column.

    Parameters
    ----------
    frame : DataFrame
        Its column names are distinct strings.
    has_user_dtypes : bool
        Whether the user chose the dtypes. If so, codes stored as categories or as strings are
        categories, although they could be parsed as numbers.

    Returns
    -------
    dict of str to Column
    """
    sample = _sample_rows(frame)
    numbers = sample.loc[:, match_dtypes(frame, "iuf")]
    long_names, dense_names = _find_identifier_candidates(numbers, len(frame))
    columns = {}
    # A plain numeric column is never extracted, which would dominate the time on a wide frame.
    for name, dtype, count in zip(
        frame.columns.tolist(), frame.dtypes.tolist(), sample.count().tolist(), strict=True
    ):
        words = normalize_name(name)
        if not words or name.startswith(UNNAMED_PREFIX):
            columns[name] = Column(Role.IGNORE, "no name")
        elif RESULT_NAME.fullmatch(words):
            columns[name] = Column(Role.IGNORE, "an earlier result")
        elif count and dtype.kind == "b":
            columns[name] = CATEGORIES
        elif (
            count
            and dtype.kind in "iuf"
            and not (name in long_names or SPECIAL_NAME.fullmatch(words))
        ):
            columns[name] = NUMBERS
        else:
            columns[name] = _infer_from_cells(words, sample[name], frame[name])
            if has_user_dtypes and columns[name] == NUMBERS and _has_code_dtype(sample[name]):
                columns[name] = CATEGORIES
    serials = [
        name
        for name in dense_names
        if columns[name] == NUMBERS and is_serial_number(normalize_name(name), frame[name])
    ]
    if sum(column.role.is_feature for column in columns.values()) > len(serials):
        columns |= dict.fromkeys(serials, ROW_NUMBERS)
    return columns


def _sample_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Return evenly spaced blocks of rows, which are much faster to select than single rows."""
    if len(frame) <= N_SAMPLE_BLOCKS * SAMPLE_BLOCK_SIZE:
        return frame
    starts = np.linspace(0, len(frame) - SAMPLE_BLOCK_SIZE, N_SAMPLE_BLOCKS, dtype=int)
    return pd.concat(frame.iloc[start : start + SAMPLE_BLOCK_SIZE] for start in starts)


def _find_identifier_candidates(sample: pd.DataFrame, n_rows: int) -> tuple[set[str], list[str]]:
    """Return the numeric columns that may be account numbers, and those that may be row numbers."""
    first_values = sample.iloc[:1].to_numpy(float, na_value=np.nan)[0]
    sample = sample.loc[:, ~(first_values > np.floor(first_values))]
    values = np.sort(sample.to_numpy(float, na_value=np.nan), axis=0)
    with np.errstate(all="ignore"):
        steps = np.diff(values, axis=0)
        is_dense = (np.nansum(steps, axis=0) < n_rows**2) & ~(steps < 1).any(axis=0)
    is_dense &= (steps >= 1).sum(axis=0) >= MAX_CODES
    return set(sample.columns[values[0] >= MIN_ACCOUNT_NUMBER]), list(sample.columns[is_dense])


def _has_code_dtype(sample: pd.Series) -> bool:
    """Return whether the dtype is categorical, or a string with a few distinct integers."""
    if isinstance(sample.dtype, pd.CategoricalDtype):
        return True
    values = sample.dropna().tolist()
    are_digits = all(isinstance(value, str) and value.isdecimal() for value in values)
    return are_digits and len(set(values)) <= MAX_CODES


def _infer_from_cells(words: str, sample: pd.Series, column: pd.Series) -> Column:
    """Infer the role of `column`, whose normalized name is `words`."""
    sample = sample.dropna()
    if len(sample) < MIN_SAMPLE_SIZE:
        sample = column.dropna().iloc[:SAMPLE_BLOCK_SIZE]
    if COMMENT_NAME.fullmatch(words) and column.dtype.kind == "O":
        return FREE_TEXT
    if sample.empty:
        return EMPTY
    if column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype):
        return NUMBERS if column.dtype.kind == "m" else DATES
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return ORDINALS
    if column.dtype.kind in "iuf":
        return _infer_from_numbers(words, sample.to_numpy(float))
    if isinstance(sample.iloc[0], set | frozenset | list | tuple | np.ndarray | dict):
        return _infer_from_collections(sample)
    counts = Counter(map(as_text, sample.tolist()))
    if all(map(is_missing, counts)):  # the values may all lie outside the sample
        counts = Counter(map(as_text, column.dropna().unique()[:SAMPLE_BLOCK_SIZE]))
    counts = Counter({cell: count for cell, count in counts.items() if not is_missing(cell)})
    if len(values := _parse_numeric_cells(counts)):
        return _infer_from_numbers(words, values)
    inferred = _infer_from_text(words, counts) if counts else EMPTY
    is_ordinal = inferred.reason in ("", UNIQUE.reason) and find_answer_scale(counts)
    return ORDINALS if is_ordinal and find_answer_scale(count_cells(column)) else inferred


def _infer_from_collections(sample: pd.Series) -> Column:
    """Return the role of collections that `normalize_columns` has not expanded."""
    elements = [*cell for cell in sample if is_basket_type(type(cell))]
    if isinstance(sample.iloc[0], dict) or any(
        isinstance(e, dict | list | np.ndarray) for e in elements
    ):
        return Column(Role.IGNORE, "nested values")
    if any(isinstance(element, float | np.floating) and element % 1 > 0 for element in elements):
        return Column(Role.IGNORE, "vectors of unequal length")
    return Column(Role.ITEMS)


def _infer_from_numbers(words: str, values: Floats) -> Column:
    earliest, latest = SERIAL_DATE_RANGE
    if DATE_NAME.fullmatch(words) and earliest <= values.min() <= values.max() <= latest:
        return DATES
    if (values != values.round()).any():
        return NUMBERS
    if are_account_numbers(words, values):
        return IDENTIFIERS
    if not IDENTIFIER_NAME.fullmatch(words):
        return IDENTIFIERS if AMBIGUOUS_NAME.fullmatch(words) and are_distinct(values) else NUMBERS
    distinct = np.unique(values)
    if len(distinct) > min(MAX_CATEGORIES, len(values) / 2):
        return IDENTIFIERS
    return NUMBERS if set(distinct) <= {0, 1} else CATEGORIES  # flags must stay numeric


def _infer_from_text(words: str, cell_counts: Counter[str]) -> Column:
    counts = Counter[str]()
    for cell, count in cell_counts.items():
        counts[normalize_text(cell)] += count
    n_cells, n_distinct = counts.total(), len(counts)
    for pattern, column in CELL_PATTERNS.items():
        if 2 * sum(count for cell, count in counts.items() if pattern.fullmatch(cell)) > n_cells:
            return column
    if 2 * sum(bool(PERSONAL_IDENTIFIER.fullmatch(cell)) for cell in counts) >= n_distinct:
        return IDENTIFIERS
    if ITEM_LIST_NAME.fullmatch(words) and any(map(ITEM_SEPARATORS.search, counts)):
        return Column(Role.ITEMS)
    mean_word_count = sum(len(cell.split()) for cell in counts) / n_distinct
    if n_distinct >= MIN_FREE_TEXT_VALUES and mean_word_count >= MIN_FREE_TEXT_WORDS:
        return FREE_TEXT
    is_mostly_unique = 2 * sum(count == 1 for count in counts.values()) > n_cells
    if is_mostly_unique or n_distinct > MAX_CATEGORIES:
        if PERSONAL_DATA_NAME.fullmatch(words):
            return NAMES
        if IDENTIFIER_NAME.fullmatch(words):
            return IDENTIFIERS
    if is_mostly_unique and n_cells >= MIN_SAMPLE_SIZE:
        return UNIQUE
    return CATEGORIES


def _are_padded_codes(example: str, values: Floats) -> bool:
    """Return whether numbers with leading zeros, such as `example`, are codes or identifiers."""
    is_long = 10 ** len(example) > MIN_ACCOUNT_NUMBER
    return is_long or len(np.unique(values)) <= MAX_PADDED_CODES or are_distinct(values)


def _parse_numeric_cells(counts: Counter[str]) -> Floats:
    """Return the numbers in a text column, or an empty array if the column is not numeric."""
    numbers = {cell: number.get_value(".") for cell in counts if (number := parse_number(cell))}
    values = np.repeat(list(numbers.values()), [counts[cell] for cell in numbers])
    padded = [cell for cell in map(str.strip, numbers) if ZERO_PADDED_CELL.fullmatch(cell)]
    if not numbers or (padded and _are_padded_codes(padded[0], values)):
        return np.empty(0)
    invalid = [cell for cell in counts if cell not in numbers and not is_missing_number(cell)]
    n_invalid = sum(counts[cell] for cell in invalid)
    # A few integers next to a value such as "5+" are codes, and that value is one of them.
    are_codes = len(numbers) <= MAX_CODES and (values == values.round()).all()
    max_errors = MAX_INVALID_FRACTION * counts.total()
    are_errors = len(invalid) <= MAX_PLACEHOLDERS or n_invalid <= max_errors
    is_numeric = n_invalid < len(values) and (n_invalid <= 1 or (are_errors and not are_codes))
    return values if is_numeric else np.empty(0)
