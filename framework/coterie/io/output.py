"""Writing CSV files in which a spreadsheet evaluates no cell as a formula."""

import csv
import re
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coterie.compute import report_progress
from coterie.data import match_dtypes
from coterie.data.number_parsing import parse_number
from coterie.data.sheet import Record
from coterie.data.table import Table
from coterie.data.text import make_unique_name
from coterie.errors import DataError, ParameterError
from coterie.io.atomic import write_atomically
from coterie.messages import format_count

LABEL_COLUMN = "cluster"
PROGRESS_INTERVAL_ROWS = 20_000  # about ten reports per second
BINARY_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".gz", ".bz2", ".xz", ".zip"}
FORMULA = re.compile(r"\s*[-+=@]\s*\S")
# A prefilter for `FORMULA` on a whole row of NUL-prefixed cells. It skips plain signed numbers.
FORMULA_IN_ROW = re.compile(r"\0\s*(?:[=@]|[-+](?![0-9.,]+(?:\0|\Z)))")


def write_clusters(
    table: Table,
    labels: ArrayLike,
    to: str | PathLike[str] | TextIO,
    extra_columns: Mapping[str, ArrayLike] | None = None,
) -> list[str]:
    """Write the rows of `table` as UTF-8 CSV, with `labels` after the last column.

    Parameters
    ----------
    table : Table
        The table from `read_table`. An excluded row, such as a total, gets an empty label.
    labels : array-like of shape (n_samples,)
        The cluster of each row of ``table.frame``.
    to : str, path or text stream
        The destination. A file name that ends in ``.tsv`` selects tabs as the separator.
    extra_columns : dict of str to array-like of shape (n_samples,), optional
        Further columns by name, which follow the labels.

    Returns
    -------
    list of str
        Notes on escaped cells and on the name of the label column.
    """
    if np.shape(labels) != (len(table.frame),):
        raise DataError(f"labels has shape {np.shape(labels)}, for {len(table.frame)} rows.")
    name = make_unique_name(LABEL_COLUMN, table.sheet.header)
    extras = {make_unique_name(k, table.sheet.header): v for k, v in (extra_columns or {}).items()}
    records = _iter_labeled_records(table, {name: labels} | extras)
    if isinstance(to, str | PathLike):
        require_text_suffix(to)
        with write_atomically(to) as path, path.open("w", encoding="utf-8", newline="") as file:
            count = _write_records(records, file, "\t" if path.suffix.lower() == ".tsv" else ",")
    else:
        count = _write_records(records, to, ",")
    notes = []
    if name != LABEL_COLUMN:
        notes.append(f"The table has a column {LABEL_COLUMN!r}, so the labels are in {name!r}.")
    if count:
        notes.append(f"Escaped the formulas in {format_count(count, 'cell')} with a leading '.")
    return notes


def write_frame(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write `frame` as CSV without its index, and with its formulas escaped."""
    escaped = frame.rename(columns=_escape_formula)
    for index in np.flatnonzero(match_dtypes(frame, "O")).tolist():
        escaped.isetitem(index, frame.iloc[:, index].map(_escape_formula).array)
    with write_atomically(path) as temporary_path:
        escaped.to_csv(temporary_path, index=False)


def require_text_suffix(path: str | PathLike[str]) -> None:
    """Raise `ParameterError` if the suffix of `path` denotes a binary format."""
    if Path(path).suffix.lower() in BINARY_SUFFIXES:
        raise ParameterError(f"The output is plain text, so {path} must end in .csv or .tsv.")


def _is_formula(cell: str) -> bool:
    """Return whether a spreadsheet would evaluate `cell` as a formula."""
    return bool(FORMULA.match(cell)) and parse_number(cell) is None


def _escape_formula[Cell](cell: Cell) -> Cell | str:
    return f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell


def _write_records(records: Iterator[Record], file: TextIO, separator: str) -> int:
    """Write `records` with their formulas escaped, and return the number of formulas."""
    writer, formula_count = csv.writer(file, delimiter=separator), 0
    for record in records:
        if FORMULA_IN_ROW.search("\0" + "\0".join(record)):
            formula_count += sum(map(_is_formula, record))
            record = list(map(_escape_formula, record))
        writer.writerow(record)
    return formula_count


def _iter_labeled_records(table: Table, columns: Mapping[str, ArrayLike]) -> Iterator[Record]:
    """Yield the header and then each record, with `columns` appended."""
    rows, indices = table.sheet.cells.index.to_numpy(), np.asarray(table.row_indices)
    is_kept = indices >= 0
    values = (np.asarray(column)[indices[is_kept]].tolist() for column in columns.values())
    cells = zip(*(map(str, column) for column in values), strict=True)
    cells_by_row = dict(zip(rows[is_kept].tolist(), cells, strict=True))
    blanks = ("",) * len(columns)
    yield [*table.sheet.header, *columns]
    for row, record in table.sheet.records():
        if row % PROGRESS_INTERVAL_ROWS == 0:
            report_progress("Writing the rows", row, int(rows[-1]))
        yield [*record, *cells_by_row.get(row, blanks)]
