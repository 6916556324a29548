"""Delimited text: CSV, TSV and files with one basket per line."""

from codecs import BOM_UTF8

from charset_normalizer import from_bytes

from coterie.data.sheet import Sheet
from coterie.errors import DataError
from coterie.io.delimited import DelimitedGrid, iter_lines
from coterie.io.formats.unsupported import reject_prose
from coterie.io.grid import select_head
from coterie.io.layout import extract_sheet
from coterie.io.repairs import repair_text
from coterie.io.request import ReadRequest
from coterie.io.separators import detect_dialect

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # distinguishable without a language model


def read_text(request: ReadRequest) -> Sheet:
    """Read the table or baskets in the delimited text of `request`."""
    content = request.content
    lines = select_head(line for line in iter_lines(content) if not line.startswith("#"))
    if sum(bool(line.strip()) for line in lines) < 2:  # the rows themselves start with "#"
        lines = select_head(iter_lines(content))
    lines = [line for line in lines if line.strip()]
    separator, skip_initial_space = detect_dialect(lines, request.format.separator)
    notes: list[str] = []
    if not (request.format.baskets or request.expects_baskets):
        if request.format.separator is None:
            reject_prose(lines, separator)
        content, notes = repair_text(content, lines, separator)
    path = request.path if content is request.content else None
    return extract_sheet(
        DelimitedGrid(content, separator, skip_initial_space, path), request, notes
    )


def transcode_to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return `content` as UTF-8 without a BOM, and a note if another encoding was detected."""
    if encoding is not None:
        try:
            return content.decode(encoding).encode().removeprefix(BOM_UTF8), []
        except (LookupError, UnicodeError) as error:
            raise DataError(f"Can't decode the file as {encoding}: {error}.") from error
    # A table is not prose, so chunk_size=0 disables the scoring of the decoded text.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise DataError("The file's format or encoding is unknown. If it is text, pass --encoding.")
    note = f"Decoded the file as {match.encoding}. If characters are wrong, pass --encoding."
    if match.encoding == "utf_8":
        return content.removeprefix(BOM_UTF8), []
    return str(match).encode().removeprefix(BOM_UTF8), [note]
