"""Detection of the separator of delimited text from its first lines."""

import csv
import re
from itertools import chain

from coterie.data.number_parsing import parse_number
from coterie.errors import DataError, ParameterError
from coterie.io import limits
from coterie.io.grid import find_mode
from coterie.io.repairs import split_line

SEPARATORS = "\t;|,"  # in order of precedence on a tie: commas are the most common inside cells
MIN_SPACED_FRACTION = 0.9  # of the lines, which in prose rarely have the same number of words


def detect_dialect(lines: list[str], separator: str | None) -> tuple[str, bool]:
    """Detect how the cells of `lines` are delimited.

    Parameters
    ----------
    lines : list of str
        The first non-blank lines of the file.
    separator : str or None
        The user's separator, or None to detect it.

    Returns
    -------
    separator : str
        One ASCII character.
    skip_initial_space : bool
        Whether the spaces after a separator are padding.
    """
    if not lines:
        raise DataError("The file is empty. Check that the export is complete.")
    if 4 * lines[0].count("\0") > len(lines[0]):
        raise DataError("The file is not text. If it is UTF-16, pass --encoding utf-16-le.")
    separator = "\t" if separator in ("tab", r"\t") else separator or _detect_separator(lines)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise ParameterError(f"separator must be one ASCII character or 'tab'; got {separator!r}.")
    column_count = 1 + max(line.count(separator) for line in lines)
    limits.require_at_most(column_count, limits.MAX_COLUMNS, "columns")
    is_padded = [f"{separator} " in line for line in lines if separator in line]
    return separator, separator == " " or (bool(is_padded) and all(is_padded))


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most `lines`, into the most consistent width."""
    if declaration := re.match(r'"?sep=(.)', lines[0]):  # Excel's directive
        return declaration[1]
    candidates = SEPARATORS
    if "," not in lines[0] and all(parse_number(line) for line in lines[1:] if "," in line):
        candidates = SEPARATORS.replace(",", "")  # every comma is a decimal mark

    def score_separator(separator: str) -> tuple[int, int]:
        widths = [len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1]
        return len(widths), find_mode(widths)[1]

    best = max(candidates, key=score_separator)
    if 2 * score_separator(best)[0] > len(lines) or (best in lines[0] and best in lines[-1]):
        return " " if _are_spaced_numbers(lines, best) else best
    first, *rest = (split_line(line, " ") for line in lines)
    if len(first) > 1 and rest and all(map(parse_number, chain(*rest))):
        return " "
    width, n_regular = find_mode(map(len, rest))
    has_numbers = bool(rest) and any(map(parse_number, rest[-1]))
    is_table = width > 2 or (width == 2 and has_numbers and (len(first) == 2 or '"' in lines[0]))
    if is_table and n_regular >= MIN_SPACED_FRACTION * len(rest):
        return " "
    return "," if "," in candidates and any("," in line for line in lines) else "\t"


def _are_spaced_numbers(lines: list[str], separator: str) -> bool:
    """Return whether spaces delimit numbers, and `separator` is only in or next to some cells."""
    if " " not in lines[-1].strip():
        return False
    tokens = split_line(lines[-1], " ")
    if separator in tokens or 2 * sum(map(bool, map(parse_number, tokens))) <= len(tokens):
        return False
    if any(len(split_line(line, " ")) != len(tokens) for line in lines):
        return False
    cells = (cell for line in lines for cell in split_line(line, separator) if " " in cell.strip())
    runs = (cell.split() for cell in cells if not parse_number(cell))
    return separator not in lines[0] or any(all(map(parse_number, run)) for run in runs)
