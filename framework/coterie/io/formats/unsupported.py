"""Files that are not tables, or not in a supported format, recognized so as to name them."""

import csv
import re

from coterie.errors import DataError
from coterie.io.grid import find_mode
from coterie.io.source import list_members

HEAD_BYTES = 2048  # contains every signature
EXPORT = "Export the table as CSV, xlsx or Parquet."
EXTRACT = "Extract it, and pass one file."

# What the file seems to be, the pattern that its content starts with, and the next step.
SIGNATURES = [
    ("a PDF document", rb"%PDF-", EXPORT),
    ("an RTF document", rb"\{\\rtf", EXPORT),
    ("an image", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", EXPORT),
    ("a program", rb"\x7fELF|MZ\x90\0|#! ?/", EXPORT),
    ("an HDF5 or NetCDF file", rb"\x89HDF|CDF[\x01\x02\x05]", EXPORT),
    ("an SQLite database", rb"SQLite format 3\0", EXPORT),
    ("a Python pickle, which is unsafe to load", rb"\x80[\x02-\x05]", EXPORT),
    ("an Arrow or Feather file", rb"ARROW1\0|FEA1\0", EXPORT),
    ("an Avro or ORC file", rb"Obj\x01|ORC[\0-\x08\x11]", EXPORT),
    ("an R data file", rb"RD[AX][23]\n|X\n\0\0\0", EXPORT),
    ("an SPSS file", rb"\$FL[23]@", EXPORT),
    ("a Stata file", rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0", EXPORT),
    ("a SAS file", rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", EXPORT),
    ("a tar, 7z or RAR archive", rb".{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a", EXTRACT),
    ("a Git LFS pointer", rb"version https://git-lfs", "Fetch the file with git lfs pull."),
    (
        "an HTML page",
        rb"(?i)\s*(<[?!][^>]*>\s*)*<(!doctype html|html|head|body|meta|style|table|div)\b"
        rb"|mime-version:",
        "If it shows a table, open it in a spreadsheet program and save it as xlsx or CSV.",
    ),
    ("an XML document", rb"\s*(<\?xml|<!--|<([\w:]+)[^<>]*>\s*<[\w:]+[^<>]*>)", EXPORT),
    ("a Jupyter notebook", rb'\s*\{\s*"cells":\s*\[\s*\{.*"cell_type"', EXPORT),
    ("a YAML document", rb"%YAML|---\s*\n\s*(- )?\w+:\s|- \w+: [^\n]*\n  \w+:\s", EXPORT),
    (
        "an SQL script",
        rb"(?i)(\s*+(--[^\n]*+|/\*[^\n]*+))*+\s*(create table|insert into|drop table|pragma) ",
        EXPORT,
    ),
    ("a Matrix Market file", rb"%%MatrixMarket", "Convert it with scipy.sparse.save_npz."),
    (
        "in the LIBSVM format",
        rb"(#[^\n]*\n)*[-+.\d]+ \d+:[-+.\de]+ \d+:[-+.\de]+\s",
        "Load it with sklearn.datasets.load_svmlight_file.",
    ),
    ("a FASTA file", rb">[^\n]*\n[A-Za-z*-]{10,}\s", "Export a table with one sequence per row."),
]
DOCUMENT_MEMBERS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
}
# A sentence or its end; a call, an assignment or a block; a statement; an indented or list line.
PROSE_OR_CODE = re.compile(
    r"\b(the|is|are|that|this|be|you|not|THE|OR) |\w{3}[.!?]\s*$|\w\(|\s=\s|[{}]\s*$|\w: \S"
    r"|^(import|from|class|return) |^\s{2,}[^\s\d.+-]|^[-*] "
)
MIN_PROSE_FRACTION = 0.3  # of the lines
MIN_DISTINCT_FRACTION = 0.85  # of the cells; the items of baskets recur, even if they are phrases


def reject_prose(lines: list[str], separator: str) -> None:
    """Raise a `DataError` if `lines` are neither rows nor baskets, and read like prose or code."""
    records = list(csv.reader(lines, delimiter=separator))
    width, n_regular = find_mode(map(len, records))
    if width > 1 and 2 * n_regular > len(records):
        return
    cells = [cell for record in records for cell in record if cell.strip()]
    if len(set(cells)) < MIN_DISTINCT_FRACTION * len(cells):
        return
    n_matches = sum(bool(PROSE_OR_CODE.search(line)) for line in lines)
    if n_matches > MIN_PROSE_FRACTION * len(lines):
        raise DataError(
            "The file seems to be prose, source code or configuration, and not a table. If it is "
            "one, pass --separator; if each line is a list of items, pass --baskets."
        )


def reject_unsupported(content: bytes) -> None:
    """Raise a `DataError` that names the kind of `content`, if it is a known unsupported one."""
    for description, pattern, remedy in SIGNATURES:
        if re.match(pattern, content[:HEAD_BYTES], re.DOTALL):
            raise DataError(f"The file seems to be {description}. {remedy}")
    for member in DOCUMENT_MEMBERS.keys() & list_members(content):
        raise DataError(f"The file seems to be {DOCUMENT_MEMBERS[member]}. {EXPORT}")
