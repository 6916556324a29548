"""Rewriting of delimited text that is a regular table except for comments, tabs or its header.

No line is added or removed, so row numbers stay those of the file.
"""

import csv
import re
from itertools import pairwise

from coterie.data.number_parsing import parse_number
from coterie.io.grid import count_values, find_mode
from coterie.messages import format_count

MIN_REGULAR_FRACTION = 0.75  # of the lines, which have the same width in a table but not in baskets
SPACED_MARK = rb"#| (?!of )"  # follows the "#" of a comment; "# of visits" is a column name
LAST_LEADING_COMMENT = re.compile(
    rb"(?:\s*+#.*+(?=\s*+#))*+\s*+(?P<mark>#(?:%b)[# ]*+)(?P<text>[^\r\n]*)" % SPACED_MARK
)


def repair_text(content: bytes, lines: list[str], separator: str) -> tuple[bytes, list[str]]:
    """Return the repaired `content` and notes, given its first non-comment `lines`."""
    if separator == " " and b"\t" in content:
        content = content.replace(b"\t", b" ")
    if separator == "\t" and b"\t\t" in content:
        content = _collapse_tabs(content, lines)
    records = [split_line(line, separator) for line in lines]
    width, n_regular = find_mode(map(len, records))
    if n_regular < min(MIN_REGULAR_FRACTION * len(records), len(records) - 1):
        return content, []
    notes: list[str] = []
    if content.startswith(b"#") or (b"#" in content and b"\n#" in content):
        content = _uncomment_header(content, separator, records[0])
        content, notes = _remove_comments(content, separator, width)
    if _lacks_index_name(lines, records, separator):
        header = lines[0].strip("\r\n").encode()
        content = content.replace(header, f'""{separator}'.encode() + header, 1)
    return content, notes


def split_line(line: str, separator: str) -> list[str]:
    """Return the cells of `line`. The separator " " stands for any run of spaces and tabs."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _collapse_tabs(content: bytes, lines: list[str]) -> bytes:
    """Remove repeated tabs from the lines that have a value for every column."""
    records = [line.split("\t") for line in lines]
    width = max(map(count_values, records))
    has_blank_cells = any("" in row[1:-1] and 1 < count_values(row) < width for row in records)
    if has_blank_cells or min(map(len, records)) == max(map(len, records)) > width:
        return content
    full_line = rb"(?m)^(?=.*\t\t)[^\t\n]+(?:\t++[^\t\r\n]+){%d}\t*\r?$" % max(0, width - 1)
    return re.sub(full_line, lambda line: re.sub(rb"\t+", b"\t", line[0]), content)


def _uncomment_header(content: bytes, separator: str, first_record: list[str]) -> bytes:
    """Remove the ``#`` from the last leading comment if it names the columns, as NumPy's does."""
    match = LAST_LEADING_COMMENT.match(content)
    if not (match and any(map(parse_number, first_record))):
        return content
    names = split_line(match["text"].decode(), separator)
    if len(names) != len(first_record) or any(map(parse_number, names)):
        return content
    return content[: match.start("mark")] + content[match.start("text") :]


def _remove_comments(content: bytes, separator: str, width: int) -> tuple[bytes, list[str]]:
    """Blank the lines that start with ``#``, unless they are rows or inside a quoted cell."""
    parts, start, is_quoted = [], 0, False
    # A line such as "#12,a,b" that has all the separators of a row is a row.
    escaped = re.escape(separator.encode())
    not_row = rb"(?!(?:[^%b\n]*+%b){%d})" % (escaped, escaped, width - 1)
    for match in re.finditer(rb"(?m)^#(?:%b|%b)[^\r\n]*" % (SPACED_MARK, not_row), content):
        parts.append(content[start : match.start()])
        is_quoted ^= parts[-1].count(b'"') % 2 == 1
        start = match.start() if is_quoted else match.end()
    if not parts:
        return content, []
    note = f"Skipped {format_count(len(parts), 'comment line')}."
    return b"".join([*parts, content[start:]]), [note]


def _lacks_index_name(lines: list[str], records: list[list[str]], separator: str) -> bool:
    """Return whether the rows start with a row name that has no header cell, as R writes them."""
    header, *rows = records
    if not rows or any(len(row) != len(header) + 1 or not row[-1].strip() for row in rows):
        return False
    is_quoted = all(line.startswith('"') for line in lines)
    if not (is_quoted or (separator.isspace() and len(header) > 1)):
        return False  # an unquoted decimal comma also adds a cell
    names = [row[0] for row in rows]
    are_increasing = all(map(str.isdecimal, names)) and all(
        int(left) < int(right) for left, right in pairwise(names)
    )
    are_words = not any(map(parse_number, names)) and any(map(parse_number, rows[0]))
    return len(set(names)) == len(names) and (is_quoted or are_increasing or are_words)
