"""Extraction of the table or baskets from a `Grid`, for text files and workbooks alike."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from attrs import evolve

from coterie.data import match_dtypes
from coterie.data.number_parsing import find_decimal_marks, parse_number
from coterie.data.sheet import Record, Sheet, are_blank, make_column_names, select_sheet_rows
from coterie.errors import DataError
from coterie.io.baskets import extract_baskets, has_basket_rows
from coterie.io.footers import remove_footers
from coterie.io.grid import (
    PROBE_COLUMNS,
    CellGrid,
    Grid,
    count_values,
    format_excerpt,
    measure_width,
)
from coterie.io.header import find_header, is_units_row, transpose_records
from coterie.io.request import ReadRequest


def extract_sheet(grid: Grid, request: ReadRequest, notes: list[str]) -> Sheet:
    """Extract the data from `grid`, without titles, units, blank rows, totals and footnotes.

    Parameters
    ----------
    grid : Grid
        All rows of the file.
    request : ReadRequest
        The options that override layout detection.
    notes : list of str
        The reader's notes, which precede those on the layout.

    Returns
    -------
    Sheet
        The data rows, indexed by their 1-based row numbers in `grid`.
    """
    if has_basket_rows(grid, request):
        sheet = extract_baskets(grid, request.format.header)
    else:
        sheet = remove_footers(_extract_table(grid, request))
    return evolve(sheet, notes=notes + sheet.notes)


def _extract_table(grid: Grid, request: ReadRequest) -> Sheet:
    """Return the non-blank rows below the header and any row of units."""
    header, start, notes = find_header(grid, request.format.header, request.expected_names)
    head = list(filter(count_values, grid.read_head(start)))
    if not head:
        raise DataError("The file has a header but no rows. Check that the export is complete.")
    width, body_start = len(header), start
    if is_units_row(head[0], head[1:]):
        body_start, _ = next(_iter_nonblank_records(grid, start, width))
        units = format_excerpt(head.pop(0))
        notes.append(f"Excluded row {body_start}, which contains units: {units}.")
    sample = transpose_records(head, width)
    decimal = request.format.decimal or _detect_decimal_mark(grid, sample[:PROBE_COLUMNS])
    cells = grid.parse_body(body_start, sample, decimal)
    cells.index = pd.RangeIndex(body_start + 1, body_start + 1 + len(cells), name="row")

    while width > measure_width(header) and are_blank(cells[width - 1]).all():
        width -= 1  # a trailing separator is not a column
    cells = cells.iloc[:, :width].set_axis(make_column_names(header[:width]), axis="columns")
    iter_records = partial(_iter_nonblank_records, grid, start, width)
    if _has_row_without_values(cells):  # only the record distinguishes blank cells from "n/a"
        cells = select_sheet_rows(cells, cells.index.isin([row for row, _ in iter_records()]))
    return Sheet(cells, header[:width], iter_records, decimal, notes)


def _detect_decimal_mark(grid: Grid, sample: list[list[str]]) -> str | None:
    """Return the decimal mark that `sample` or the separator implies, or None if neither does."""
    if isinstance(grid, CellGrid):  # typed numbers are formatted with a point
        return "."
    marks = find_decimal_marks(parse_number(cell) for column in sample for cell in set(column))
    if len(marks) == 1:
        return marks.pop()
    return "." if grid.separator in ", " else None


def _has_row_without_values(cells: pd.DataFrame) -> bool:
    """Return whether any row is all blank or missing. Numeric columns, the fastest, are first."""
    rows = cells.index
    for index in np.argsort(match_dtypes(cells, "O"), kind="stable"):
        column = cells.iloc[:, index]
        rows = rows[are_blank(column if len(rows) == len(column) else column.loc[rows])]
        if rows.empty:
            return False
    return True


def _iter_nonblank_records(grid: Grid, start: int, width: int) -> Iterator[tuple[int, Record]]:
    """Yield the row number and `width` cells of each non-blank record from index `start`."""
    for row, (_, record) in islice(enumerate(grid.iter_records(), 1), start, None):
        if "".join(record).strip():
            yield row, record if len(record) == width else (record + [""] * width)[:width]
