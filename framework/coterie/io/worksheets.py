"""Loading of one worksheet with calamine. A child process imports this, so it avoids pandas."""

from io import BytesIO
from typing import NamedTuple

import python_calamine as calamine

from coterie.errors import DataError, ParameterError, TooLargeError
lazy from coterie.data.text import find_name

MAX_SPARSE_CELLS = 10_000_000  # fast to read, even if nearly all are blank
MAX_CELLS_PER_BYTE = 10  # a non-blank cell occupies at least one byte of the file


class Worksheet(NamedTuple):
    """The rows of a sheet from row 1, its name, and the names of the workbook's other sheets."""

    rows: list[list[object]]
    name: str
    other_names: list[str]


def load_worksheet(content: bytes, name: str | None, fill_merged: bool) -> Worksheet:
    """Load the sheet `name`, or else the first visible one that has a table."""
    try:
        with calamine.CalamineWorkbook.from_filelike(BytesIO(content)) as workbook:
            sheet = _select_sheet(workbook, name, fill_merged)
            other_names = [other for other in workbook.sheet_names if other != sheet.name]
    except (calamine.CalamineError, OSError, OverflowError) as error:
        if "Cell limit exceeded" in str(error):  # calamine has no exception type for this
            raise TooLargeError(
                "The sheet spans over 100 million cells. Delete the cells outside the table, "
                "or export the table as CSV."
            ) from error
        raise DataError(
            f"Can't read the workbook ({error}). Export the sheet as CSV, without a password."
        ) from error
    if sheet.height * sheet.width > max(MAX_SPARSE_CELLS, MAX_CELLS_PER_BYTE * len(content)):
        raise TooLargeError(
            f"The sheet spans {sheet.height:,} rows and {sheet.width:,} columns, nearly all blank. "
            "Delete the cells outside the table."
        )
    rows: list[list[object]] = [
        [cell.value if type(cell) is calamine.CellError else cell for cell in row]
        for row in sheet.to_python(preserve_errors=True)
    ]
    if fill_merged:
        _fill_merged_cells(rows, sheet)
    blank_row: list[object] = [""] * sheet.width
    leading_rows = [blank_row] * (sheet.start or (0, 0))[0]  # preserves the row numbers
    return Worksheet(leading_rows + rows, sheet.name, other_names)


def _select_sheet(
    workbook: calamine.CalamineWorkbook, name: str | None, fill_merged: bool
) -> calamine.CalamineSheet:
    """Return the sheet `name`, or else the first visible one of at least 2 x 2 cells."""
    if name is not None:
        names = [find_name(name, workbook.sheet_names, "sheet")]
    else:
        selectable = (calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet)
        metadata = workbook.sheets_metadata
        names = [entry.name for entry in metadata if (entry.visible, entry.typ) == selectable]
    default = None
    for sheet in (
        workbook.get_sheet_by_name(name, load_merged_cells=fill_merged) for name in names
    ):
        if sheet.height > 1 and sheet.width > 1:  # neither blank nor a cover page
            return sheet
        default = default if default and default.height else sheet
    if default is None:
        raise ParameterError("The workbook has no visible sheet. Select one with --sheet.")
    return default


def _fill_merged_cells(rows: list[list[object]], sheet: calamine.CalamineSheet) -> None:
    """Copy the value of each merged range to all its cells, if it is among the data."""
    first_row, first_column = sheet.start or (0, 0)
    numeric_rows = (index for index, row in enumerate(rows) if {int, float} & set(map(type, row)))
    body_start = next(numeric_rows, 1)
    n_remaining = sheet.height * sheet.width  # only the ranges of a corrupt file overlap
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        top, bottom = top - first_row, min(bottom + 1 - first_row, sheet.height)
        left, right = left - first_column, min(right + 1 - first_column, sheet.width)
        if not (0 <= top < bottom and 0 <= left < right):
            continue
        if (n_remaining := n_remaining - (bottom - top) * (right - left)) < 0:
            raise DataError("The sheet's merged cells overlap. Export the sheet as CSV.")
        # A header stays as a CSV export has it, and a title is alone in its row.
        if top >= body_start and rows[top].count("") < sheet.width - 1:
            values = [rows[top][left]] * (right - left)
            for row in rows[top:bottom]:
                row[left:right] = values
