"""Detection of title rows, the header and a row of units in the first records of a `Grid`."""

import re
from collections.abc import Collection
from itertools import islice, pairwise, zip_longest

from coterie.data.number_parsing import parse_number
from coterie.data.sheet import Record
from coterie.data.text import is_missing, is_missing_number, normalize_text
from coterie.errors import DataError, ParameterError
from coterie.io.grid import (
    PROBE_COLUMNS,
    Grid,
    count_values,
    find_mode,
    format_excerpt,
    measure_width,
)
from coterie.messages import format_count

COMMENT = re.compile(r"\s*(#\s|```|sep=)")
MAX_TITLE_ROWS = 30  # longer than the preamble of a typical export
TYPE_SAMPLE_SIZE = 20  # enough values to decide whether a column is numeric
MIN_INCREASING_NAMES = 5  # fewer numbers are often increasing by chance
YEARS = range(1900, 2101)


def find_header(
    grid: Grid, header_row: int | None, expected_names: Collection[str]
) -> tuple[Record, int, list[str]]:
    """Find the column names of the table in `grid`.

    Parameters
    ----------
    grid : Grid
        All rows of the file.
    header_row : int or None
        The 1-based row number of the header, 0 if there is none, or None to detect it.
    expected_names : collection of str
        A first row that contains one of these names is always a header.

    Returns
    -------
    names : list of str
        The header's cells, or generated names if there is no header.
    start : int
        The index of the first record below the header.
    notes : list of str
        Notes on skipped titles and on a missing header.
    """
    head = grid.read_head(header_row - 1 if header_row else 0)
    if header_row:
        if not head or not count_values(head[0]):
            raise ParameterError(f"Row {header_row} is blank or does not exist. Check --header.")
        return head[0], header_row, []
    if not any(map(count_values, head)):
        raise DataError("The file has no values. Check that the export is complete.")
    index = find_table_start(head)
    first, below = head[index], list(filter(count_values, head[index + 1 :]))
    top, names = _find_two_row_header(head, index) if header_row is None else (index, [])
    notes = []
    if titles := list(filter(count_values, head[:top])):
        row_count = format_count(len(titles), "row")
        notes.append(f"Skipped {row_count} above the table: {format_excerpt(titles[0])}.")
    if names:
        return names, top + 2, [*notes, f"Named the columns by rows {top + 1} and {top + 2}."]
    if header_row is None:
        if contains_any_name([first], expected_names) or _is_header(first, below):
            return first, index + 1, notes
        notes.append(f"Read row {index + 1} as data. If it is a header, pass --header {index + 1}.")
    width = max(measure_width(first), find_mode(map(len, [first, *below]))[0])
    return [f"column_{number + 1}" for number in range(width)], index, notes


def contains_any_name(head: list[Record], names: Collection[str]) -> bool:
    """Return whether a cell in the first records of `head` matches one of `names`."""
    cells = (normalize_text(cell) for record in head[:MAX_TITLE_ROWS] for cell in record)
    return bool(names) and not set(map(normalize_text, names)).isdisjoint(cells)


def find_table_start(head: list[Record]) -> int:
    """Return the index of the first record in `head` that is not a title, a comment or blank."""
    nonblank = [index for index, record in enumerate(head) if count_values(record)]
    width = find_mode(measure_width(head[index]) for index in nonblank)[0]
    for index in nonblank[:MAX_TITLE_ROWS]:
        if not _is_title(head[index], head[index + 1 : index + MAX_TITLE_ROWS], width):
            return index
    return next(iter(nonblank), 0)


def is_units_row(record: Record, below: list[Record]) -> bool:
    """Return whether `record` has no number, and has a unit above a numeric column of `below`."""
    if any(map(parse_number, record)):
        return False
    pairs = list(zip(record, transpose_records(below, len(record)), strict=True))
    units = [cell for cell, column in pairs if _is_numeric(column) and not is_missing(cell)]
    is_data = any(cell in column for cell, column in pairs if not is_missing_number(cell))
    return any(normalize_text(cell) != "na" for cell in units) and not is_data


def transpose_records(records: list[Record], width: int) -> list[list[str]]:
    """Return the first `width` columns of `records`, padded with empty strings."""
    columns = zip_longest([""] * width, *records, fillvalue="")
    return [list(column[1:]) for column in islice(columns, width)]


def _find_two_row_header(head: list[Record], index: int) -> tuple[int, Record]:
    """Return the start and the names of a header in which neither row names every column.

    The upper row is the one at `index`, or the one above it if that was taken for a title. If
    there is no such header, the start is `index` and the list is empty.
    """
    first, below = head[index], list(filter(count_values, head[index + 1 :]))
    labels = [cell.strip() for cell in first[: max(map(measure_width, [first, *below[:1]]))]]
    is_ambiguous = len(set(labels)) < len(labels) or not all(labels[1:])
    if not (is_ambiguous and below and _can_be_names(first)):
        return index, []
    if _can_be_names(lower := head[index + 1]):
        is_years = any(map(_is_year, lower)) and _is_header(lower, below[1:])
        if is_years or is_units_row(lower, below[1:]):
            return index, _join_header_rows(first, lower)
    if index and count_values(head[index - 1][1:]) and _is_header(first, below):
        return index - 1, _join_header_rows(head[index - 1], first)
    return index, []


def _join_header_rows(upper: Record, lower: Record) -> Record:
    """Return names such as ``Sales Q1``. A group's name also applies to the blanks on its right."""
    names, group = [], ""
    for top, bottom in zip_longest(map(str.strip, upper), map(str.strip, lower), fillvalue=""):
        group = top or (group if bottom else "")
        names.append(bottom if group == bottom else f"{group} {bottom}".strip())
    return names


def _is_title(record: Record, below: list[Record], width: int) -> bool:
    """Return whether `record` is a title or comment above a table of `width` columns."""
    if not any(map(count_values, below)):
        return False
    if COMMENT.match(record[0]) and (measure_width(record) != width or width == 1):
        return True
    count = count_values(record) + (not record[0].strip())  # an index column is unnamed
    if count < width:
        is_short = 2 * count <= width and measure_width(record) < width
        has_wider_header = any(count_values(row) > count and _can_be_names(row) for row in below)
        return (is_short and _can_be_names(record[:1])) or has_wider_header
    # A title as wide as the table is a key and value ("Exported:,1 May") or an isolated phrase.
    is_phrase = count == 1 and " " in record[0].strip() and not count_values(below[0])
    next_record = next(filter(count_values, below))
    return (is_phrase or record[0].rstrip().endswith(":")) and _can_be_names(next_record)


def _can_be_names(record: Record) -> bool:
    """Return whether `record` contains no numbers other than years."""
    return not any(parse_number(cell) and not _is_year(cell) for cell in record)


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[0-9]{4}\s*", cell)) and int(cell) in YEARS


def _is_numeric(cells: list[str]) -> bool:
    """Return whether most of the first non-missing `cells` are numbers."""
    values = [cell for cell in cells if not is_missing_number(cell)][:TYPE_SAMPLE_SIZE]
    return 2 * sum(parse_number(cell) is not None for cell in values) > len(values)


def _is_header(first: Record, below: list[Record]) -> bool:
    """Return whether the table's `first` record contains column names rather than data."""
    first = first[:PROBE_COLUMNS]
    pairs = [
        (cell.strip(), column)
        for cell, column in zip(first, transpose_records(below, len(first)), strict=True)
        if not is_missing_number(cell)
    ]
    numbers = [(cell, column) for cell, column in pairs if parse_number(cell)]
    words = [(cell, column) for cell, column in pairs if not parse_number(cell)]
    if any(_is_numeric(column) for _, column in words):
        return True
    are_names = 2 * sum(cell in column for cell, column in words) <= len(words)  # categories recur
    if not numbers:
        return are_names
    follow_names = bool(words) and are_names
    return _are_years_or_indices(numbers) or (follow_names and _are_increasing(numbers))


def _are_increasing(numbers: list[tuple[str, list[str]]]) -> bool:
    """Return whether the first cells are a long increasing run of integers, such as wavelengths."""
    integers = [float(cell) for cell, _ in numbers if cell.isdecimal()]
    is_increasing = all(left < right for left, right in pairwise(integers))
    return len(numbers) == len(integers) >= MIN_INCREASING_NAMES and is_increasing


def _are_years_or_indices(numbers: list[tuple[str, list[str]]]) -> bool:
    """Return whether the first cells are years above other values, or 0, 1, ... above floats."""
    cells = [cell for cell, _ in numbers]
    values = [value for _, column in numbers for value in column if not is_missing(value)]
    if all(map(_is_year, cells)):
        return len(cells) > 1 and 2 * sum(map(_is_year, values)) < len(values)
    are_indices = len(cells) > 1 and cells == list(map(str, range(len(cells))))
    return are_indices and bool(values) and not any(value.strip().isdecimal() for value in values)
