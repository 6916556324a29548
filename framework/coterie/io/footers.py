"""Removal of rows that are not data: subtotals, totals, footnotes and repeated headers."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from attrs import evolve

from coterie.arrays import Bools, Floats
from coterie.data import factorize, match_dtypes
from coterie.data.number_parsing import parse_number
from coterie.data.sheet import Sheet, select_sheet_rows
from coterie.data.text import as_text, is_missing_number, normalize_text
from coterie.io.grid import format_excerpt
from coterie.messages import format_count, format_list

SUM = r"(grand ?|sub[ -]?|zwischen)?(totals?|totale|totaal|sum|summe|gesamt)"
TOTAL = re.compile(rf"({SUM}|average|mean):?")
SUBTOTAL = re.compile(rf"\b{SUM}\b", re.IGNORECASE)  # as in "North Total"
FOOTNOTE = re.compile(r"# |```|\* ?\w|(source|notes?):|\(?[0-9]+ rows?\b")
MAX_FOOTER_ROWS = 10  # longer than the footer of a typical export
MIN_SUMMED_ROWS = 5  # among fewer rows, one may equal the sum of the others by chance
N_SCREENED_ROWS = 30  # an ordinary last value is rarely the largest of so many
MIN_SUBTOTALS = 2  # a single match is a grand total or a coincidence
SUM_TOLERANCE = 1e-3  # relative; exported values may be rounded


def remove_footers(sheet: Sheet) -> Sheet:
    """Return `sheet` without the rows that are not data, and with a note on each kind."""
    cells, notes = sheet.cells, list[str]()
    if subtotals := _find_subtotals(cells, sheet.decimal):
        rows = format_list(map(str, subtotals))
        notes.append(f"Excluded {format_count(len(subtotals), 'subtotal')}, in rows {rows}.")
        cells = cells.drop(subtotals)
    for _ in range(min(MAX_FOOTER_ROWS, len(cells) - 1)):
        if not (kind := _classify_last_row(cells, sheet.decimal)):
            break
        excerpt = format_excerpt(_format_last_row(cells))
        notes.insert(0, f"Excluded row {cells.index[-1]}, a {kind}: {excerpt}.")
        cells = cells.iloc[:-1]
    if len(repeats := _find_repeated_headers(cells, sheet.header)):
        count = format_count(len(repeats), "repeat")
        notes.append(f"Excluded {count} of the header, from row {repeats[0]}.")
    if not notes:
        return sheet
    cells = select_sheet_rows(sheet.cells, sheet.cells.index.isin(cells.index.difference(repeats)))
    return evolve(sheet, cells=cells, notes=sheet.notes + notes)


def _format_last_row(cells: pd.DataFrame) -> list[str]:
    return ["" if pd.isna(cell) else as_text(cell) for cell in cells.iloc[-1]]


def _classify_last_row(cells: pd.DataFrame, decimal: str | None) -> str | None:
    """Return "total" or "footnote" if the last row is one, or None if it is data."""
    is_numeric = match_dtypes(cells, "iuf")
    numeric, text = cells.loc[:, is_numeric], cells.loc[:, ~is_numeric]
    row = dict(zip(text.columns, _format_last_row(text), strict=True))
    filled = [name for name, cell in row.items() if not is_missing_number(cell)]
    words = {name: normalize_text(row[name]) for name in filled if not parse_number(row[name])}
    n_typed_numbers = int(numeric.iloc[-1].count())
    has_numbers = n_typed_numbers or len(filled) > len(words)
    if len(set(words.values())) == 1 and has_numbers:  # a merged cell repeats its word
        name, word = next(iter(words.items()))
        if TOTAL.fullmatch(word) and (cells[name] == row[name]).sum() == 1:
            return "total"
    if not has_numbers and list(words) == [cells.columns[0]] and cells.shape[1] > 1:
        follows_blank_row = cells.index[-1] > cells.index[-2] + 1
        follows_numbers = parse_number(as_text(cells.iloc[0, 0])) is not None
        is_footnote = follows_blank_row or follows_numbers or FOOTNOTE.match(words[filled[0]])
        return "footnote" if is_footnote else None
    n_typed_sums = _count_sums(numeric, lambda block: block.to_numpy(float))
    formatted = text[[name for name in filled if name not in words]]
    n_sums = n_typed_sums + _count_sums(formatted, partial(_parse_block, decimal=decimal))
    if n_sums and any(map(SUBTOTAL.search, words.values())):
        return "total"
    has_enough_sums = n_sums > (1 if words else 0)  # next to text, one may be a coincidence
    return "total" if has_enough_sums and n_typed_sums == n_typed_numbers else None


def _count_sums(cells: pd.DataFrame, parse: Callable[[pd.DataFrame], Floats]) -> int:
    """Return the number of columns whose last value equals the sum of the others."""
    tail = np.abs(parse(cells.iloc[-N_SCREENED_ROWS:]))
    is_candidate = ~(tail[:-1] >= tail[-1]).any(axis=0)  # avoids parsing most columns in full
    if not is_candidate.any():
        return 0
    values = parse(cells.loc[:, is_candidate])
    with np.errstate(all="ignore"):
        totals = values[:-1].sum(axis=0, where=~np.isnan(values[:-1]))  # `nansum` would copy
        is_sum = np.isclose(totals, values[-1], rtol=SUM_TOLERANCE, atol=0)
    return int((np.count_nonzero(values[:-1, is_sum], axis=0) >= MIN_SUMMED_ROWS).sum())


def _parse_block(cells: pd.DataFrame, decimal: str | None) -> Floats:
    columns = [_parse_floats(column, decimal) for _, column in cells.items()]
    return np.reshape(columns, cells.shape[::-1]).T


def _find_subtotals(cells: pd.DataFrame, decimal: str | None) -> list[int]:
    """Return the rows that have a total's label and equal the sum since the previous such row."""
    tail = cells.iloc[-MAX_FOOTER_ROWS:, ~match_dtypes(cells, "iuf")]  # the last group's subtotal
    if not any(isinstance(cell, str) and SUBTOTAL.search(cell) for cell in tail.to_numpy().flat):
        return []
    text_columns = (column for _, column in cells.items() if column.dtype.kind == "O")
    indices = np.flatnonzero(np.any(list(map(_match_total_labels, text_columns)), axis=0))
    if len(indices) < MIN_SUBTOTALS:
        return []
    is_grand_total = np.diff(indices, prepend=-2) == 1  # directly follows a subtotal
    for _, column in cells.items():
        values = _parse_floats(column, decimal)
        stated_sums, values[indices] = values[indices], 0
        with np.errstate(all="ignore"):
            sums = np.diff(np.nancumsum(values)[indices], prepend=0)
            is_match = np.isclose(sums, stated_sums, rtol=SUM_TOLERANCE, atol=0)
        nonzero_matches = np.count_nonzero(is_match & (sums != 0))
        if nonzero_matches >= MIN_SUBTOTALS and 2 * is_match.sum() > (~is_grand_total).sum():
            return list(cells.index[indices[is_match | is_grand_total]])
    return []


def _match_total_labels(column: pd.Series) -> Bools:
    codes, uniques = factorize(column, reuse_codes=True)
    return np.isin(codes, [code for code, cell in enumerate(uniques) if SUBTOTAL.search(str(cell))])


def _parse_floats(column: pd.Series, decimal: str | None) -> Floats:
    """Return the values of `column` as a new array, with NaN for a cell that is not a number."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, copy=True)
    codes, uniques = factorize(column, reuse_codes=True)
    numbers = [*map(parse_number, map(as_text, uniques)), None]  # code -1 selects the None
    values = [number.get_value(decimal) if number else np.nan for number in numbers]
    return np.array(values, dtype=float).take(codes)


def _find_repeated_headers(cells: pd.DataFrame, header: list[str]) -> pd.Index:
    """Return the rows that equal `header` in concatenated files that have a numeric column."""
    is_all_text = not cells.empty and match_dtypes(cells, "O").all()
    if is_all_text and any(map(parse_number, _format_last_row(cells))):
        return cells.index[(cells == header).all(axis="columns")]
    return cells.index[:0]
