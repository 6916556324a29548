"""Workbooks in the xlsx, xlsb, xls and ods formats."""

import re
from collections import Counter
from io import BytesIO
from zipfile import ZipFile

from coterie.data.sheet import Sheet
from coterie.io import limits
from coterie.io.grid import CellGrid
from coterie.io.isolation import call_with_memory_limit
from coterie.io.layout import extract_sheet
from coterie.io.request import ReadRequest
from coterie.io.source import ZIP_SIGNATURE, list_members, read_stream, translate_archive_errors
from coterie.io.worksheets import load_worksheet

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # xls, or encrypted xlsx
ODS_MEMBER = "content.xml"
UNBOUNDED_MEMBERS = {ODS_MEMBER, "xl/workbook.bin"}  # ods and xlsb
SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
SHARED_STRING_REFERENCE = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})""")


def is_workbook(content: bytes) -> bool:
    """Return whether `content` starts with the signature of a workbook."""
    return content.startswith((ZIP_SIGNATURE, OLE_SIGNATURE))


def read_workbook(request: ReadRequest) -> Sheet:
    """Read the sheet that `request` names, or else the first visible one that has a table."""
    content, requested_name = request.content, request.format.sheet
    members = list_members(content)
    arguments = requested_name, ODS_MEMBER not in members  # calamine has no merged ranges for ods
    if members and UNBOUNDED_MEMBERS.isdisjoint(members):
        _require_bounded_xlsx(content)
        rows, name, other_names = load_worksheet(content, *arguments)
    else:
        rows, name, other_names = call_with_memory_limit(load_worksheet, content, *arguments)
    limits.require_table_fits(len(rows), len(rows[0]) if rows else 0)
    note = f"Read the sheet {name!r}. --sheet selects another: {', '.join(map(repr, other_names))}."
    notes = [note] if other_names and requested_name is None else []
    return extract_sheet(CellGrid(rows), request, notes)


@translate_archive_errors()
def _require_bounded_xlsx(content: bytes) -> None:
    """Check the number of bytes that calamine will allocate, before it parses `content`.

    calamine ignores the sizes that the archive declares, and copies a shared string into every
    cell that references it.
    """
    archive = ZipFile(source := BytesIO(content))
    byte_count, lengths, references = 0, dict[int, int](), Counter[bytes]()
    for entry in archive.infolist():
        entry.file_size = limits.MAX_BYTES  # zipfile would stop at the declared size
        with archive.open(entry) as stream:
            member = read_stream(stream, source)
        limits.require_size(len(content), byte_count := byte_count + len(member))
        references.update(SHARED_STRING_REFERENCE.findall(member))
        if entry.filename.lower().endswith("sharedstrings.xml"):
            lengths = dict(enumerate(map(len, SHARED_STRING.split(member)[1:])))
    copied_bytes = sum(lengths.get(int(index), 0) * count for index, count in references.items())
    limits.require_size(len(content), copied_bytes)
