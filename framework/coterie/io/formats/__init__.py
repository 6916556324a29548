"""The tables of readers. Each file format is one module of this package and one entry here.

A format with named, typed columns calls `make_typed_sheet`. A format with only rows of cells
passes a `Grid` to `extract_sheet`, which detects titles, the header, totals and baskets.
"""

from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from coterie.data.sheet import Sheet
from coterie.errors import ParameterError
from coterie.io.formats import arff, json, matlab, npy, parquet, text, workbook
from coterie.io.formats.unsupported import reject_unsupported
from coterie.io.request import ReadRequest


class Reader(NamedTuple):
    """A predicate on a file's content, and the function that reads the files that satisfy it."""

    accepts: Callable[[bytes], bool]
    read: Callable[[ReadRequest], Sheet]
    has_sheets: bool = False


BINARY_READERS = (
    Reader(parquet.is_parquet, parquet.read_parquet),
    Reader(npy.is_numpy, npy.read_numpy, has_sheets=True),
    Reader(matlab.is_matlab, matlab.read_matlab, has_sheets=True),
    Reader(workbook.is_workbook, workbook.read_workbook, has_sheets=True),
)
TEXT_READERS = (  # they receive UTF-8
    Reader(json.is_json, json.read_json),
    Reader(arff.is_arff, arff.read_arff),
)
SUFFIXES = {".arff", ".csv", ".json", ".jsonl", ".mat", ".ndjson", ".npy", ".npz", ".ods"}
SUFFIXES |= {".parquet", ".tsv", ".txt", ".xls", ".xlsb", ".xlsm", ".xlsx"}


def read_sheet(request: ReadRequest) -> Sheet:
    """Read `request` with the first reader that accepts its content, or else as delimited text."""
    reject_unsupported(request.content)
    reader = next((each for each in BINARY_READERS if each.accepts(request.content)), None)
    if request.format.sheet is not None and not (reader and reader.has_sheets):
        sheet_name = request.format.sheet
        raise ParameterError(f"Got sheet={sheet_name!r}, but the file is not a workbook. Omit it.")
    if reader:
        return reader.read(request)
    content, notes = text.transcode_to_utf8(request.content, request.format.encoding)
    if content is not request.content:
        reject_unsupported(content)
        request = evolve(request, content=content, path=None)
    readers = TEXT_READERS if request.format.separator is None else ()
    read = next((each.read for each in readers if each.accepts(content)), text.read_text)
    sheet = read(request)
    return evolve(sheet, notes=notes + sheet.notes)
