"""Detection and extraction of files with one basket per row."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from coterie.data.long_form import find_long_form_columns
from coterie.data.number_parsing import parse_number
from coterie.data.sheet import Record, Sheet
from coterie.data.text import normalize_name
from coterie.errors import DataError
from coterie.io.grid import Grid, count_values, find_mode, format_excerpt, measure_width
from coterie.io.header import COMMENT, contains_any_name, find_table_start
from coterie.io.request import ReadRequest
from coterie.messages import format_count

ITEMS = "items"
HEADING = re.compile(r"(article|basket|item|order|product|purchase|tag|transaction)(s|\(s\))? ?\d*")
KEY = re.compile(r"\s*[^\d\s]*(\d{1,18}):?\s*")  # 7, or T100
MIN_KEYED_ROWS = 4  # in fewer, the first items often increase by chance
MIN_RAGGED_FRACTION = 0.25  # a table has a few short rows, whereas basket sizes vary widely


def has_basket_rows(grid: Grid, request: ReadRequest) -> bool:
    """Return whether each row of `grid` is a basket, as `request` states or else as detected."""
    if request.format.baskets is not None or request.format.header is not None:
        return bool(request.format.baskets)
    head = grid.read_head()
    candidates = [record for record in head if measure_width(record) > 1] or head  # not a heading
    is_long_form = any(map(find_long_form_columns, head[:1]))
    items = (item for row in head[1:] for item in row[1:])
    if head and _is_item_heading(head[0]) and not any(map(parse_number, items)):
        head = head[1:]
    has_header = is_long_form or contains_any_name(candidates, request.expected_names)
    return not has_header and (request.expects_baskets or _are_item_lists(head))


def extract_baskets(grid: Grid, header_row: int | None) -> Sheet:
    """Extract one basket from each row of `grid`.

    Parameters
    ----------
    grid : Grid
        All rows of the file. A blank row between two baskets is an empty basket.
    header_row : int or None
        The number of leading rows to skip, or None to detect a heading.

    Returns
    -------
    Sheet
        One column of lists of items.
    """
    baskets = [record[: measure_width(record)] for _, record in grid.iter_records(strict=True)]
    nonblank = [index for index in range(header_row or 0, len(baskets)) if baskets[index]]
    indices = [index for index in nonblank if not COMMENT.match(baskets[index][0])]
    notes = []
    if indices and header_row is None and _is_item_heading(baskets[indices[0]]):
        del indices[0]
    elif indices and header_row is None and _is_disjoint_from_rest(baskets, first := indices[0]):
        is_heading = all(map(_is_heading_cell, baskets[first]))
        if is_heading or not baskets[first + 1]:  # a title is followed by a blank row
            del indices[0]
        elif len(baskets[first]) == 1:
            notes.append(
                f"Read row {first + 1}, {format_excerpt(baskets[first])}, as a basket. If it is a "
                f"heading, pass --baskets --header {first + 1}."
            )
    if not indices:
        raise DataError("The file has no baskets. Check that the export is complete.")
    rows = pd.RangeIndex(indices[0] + 1, indices[-1] + 2, name="row")
    if skipped_count := sum(not indices[0] <= index <= indices[-1] for index in nonblank):
        notes.append(f"Skipped {format_count(skipped_count, 'line')} of titles or comments.")
    if empty_count := len(rows) - len(nonblank) + skipped_count:
        notes.append(f"Read {format_count(empty_count, 'blank line')} as empty baskets.")
    items = baskets[indices[0] : indices[-1] + 1]
    if _has_leading_numbers(list(filter(None, items))):
        items = [basket[1:] for basket in items]
        notes.append("Ignored the first cell of each line, which numbers the basket or its items.")
    cells = pd.Series(items, rows, dtype=object).to_frame(ITEMS)

    def iter_records() -> Iterator[tuple[int, Record]]:
        return ((row, [grid.separator.join(baskets[row - 1])]) for row in rows)

    return Sheet(cells, [ITEMS], iter_records, notes=notes)


def _is_heading_cell(cell: str) -> bool:
    return bool(HEADING.fullmatch(normalize_name(cell)))


def _is_item_heading(record: Record) -> bool:
    """Return whether `record` is like ``id,items``, ``id,Item 1,Item 2`` or pandas's ``,0,1,2``."""
    names = record[1 : measure_width(record)]
    are_indices = names == list(map(str, range(len(names)))) and len(names) > 1
    has_headings = bool(names) and all(map(_is_heading_cell, names))
    return (are_indices or has_headings) and not any(map(str.isdecimal, record[0]))


def _has_leading_numbers(baskets: list[Record]) -> bool:
    """Return whether each first cell is an increasing key, or the number of items after it."""
    if len(baskets) < MIN_KEYED_ROWS or all(len(basket) == 1 for basket in baskets):
        return False
    numbers = []
    for basket in baskets:
        if not (key := KEY.fullmatch(basket[0])):
            return False
        numbers.append(int(key[1]))
    are_counts = numbers == [len(basket) - 1 for basket in baskets]
    if are_counts or all(left < right for left, right in pairwise(numbers)):
        return True
    keys, items = {basket[0] for basket in baskets}, [*basket[1:] for basket in baskets]
    return len(keys) == len(baskets) and keys.isdisjoint(items) and 2 * len(set(items)) < len(items)


def _are_item_lists(head: list[Record]) -> bool:
    """Return whether the records vary in length, and have no blanks, fractions or header."""
    records = [row[: measure_width(row)] for row in filter(count_values, head)]
    records = [record for record in records if not COMMENT.match(record[0])]
    ragged_count = len(records) - find_mode(map(len, records))[1]
    if ragged_count < max(2, MIN_RAGGED_FRACTION * len(records)):
        return False
    cells = [cell.strip().casefold() for record in records for cell in record]
    if not all(cells) or any(parse_number(cell) and not cell.isdecimal() for cell in cells):
        return False
    counts, first = Counter(cells), list(filter(str.strip, head[find_table_start(head)]))
    recurring_count = sum(counts[cell.strip().casefold()] > 1 for cell in first)
    recurring_count += _has_leading_numbers(records)
    return 2 * recurring_count >= len(first) or sum(len(row) > len(first) for row in records) > 1


def _is_disjoint_from_rest(baskets: list[Record], index: int) -> bool:
    """Return whether baskets follow the one at `index`, and none shares an item with it."""
    items, rest = set(baskets[index]), baskets[index + 1 :]
    return any(rest) and all(map(items.isdisjoint, rest))
