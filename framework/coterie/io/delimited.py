"""Delimited text as a `Grid`: the csv module yields single records, and pandas parses the body."""

import csv
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from sys import float_info
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

from coterie.data.number_parsing import parse_number
from coterie.data.sheet import Record
from coterie.errors import DataError
from coterie.io import limits
from coterie.io.grid import COMMON_MISSING_VALUES, Grid, format_excerpt, measure_width
from coterie.io.wide import parse_wide_records

PLAIN_NUMBER = r" *+[-+]?+(?:0|[1-9][0-9]*+)?+(?:{}[0-9]++)?+(?:[eE][-+]?[0-9]++)?+ *+"  # not 007
NO_DECIMAL_MARK = "\1"  # restricts pandas to integers while the decimal mark is unknown
MIN_WIDE_COLUMNS = 100  # with fewer, the overhead per column is negligible
BLOCK_BYTES = 2**19  # fits in the CPU cache


@frozen
class DelimitedGrid(Grid):
    """UTF-8 text whose cells are delimited by `separator`."""

    content: bytes
    separator: str
    skip_initial_space: bool
    path: Path | None  # a file with exactly this content, which pandas parses on several threads

    def iter_records(self, *, strict: bool = False) -> Iterator[tuple[int, Record]]:
        if strict:
            limits.require_at_most(count_lines(self.content), limits.MAX_ROWS, "rows")
        reader = csv.reader(
            iter_lines(self.content),
            delimiter=self.separator,
            skipinitialspace=self.skip_initial_space,
            strict=strict,
        )
        line_number = 1
        try:
            for record in reader:
                yield line_number, record
                line_number = reader.line_num + 1
        except csv.Error as error:
            raise DataError(
                f"Line {line_number} has a quotation mark that is not closed at the end of its "
                'cell. Quote the whole cell, and double the quotation marks inside it ("").'
            ) from error

    def parse_body(self, start: int, sample: list[list[str]], decimal: str | None) -> pd.DataFrame:
        """Parse the body once, with the types that `sample` predicts.

        Only a column that contradicts its prediction is parsed again, as text.
        """
        first_line, first_record = next(islice(self.iter_records(), start, None))
        content = _normalize_control_characters(self.content)
        line_count = count_lines(content) - (first_line - 1)
        stream = BytesIO(content)
        offset = sum(map(len, islice(stream, first_line - 1)))
        path = self.path if content is self.content and first_line == start + 1 else None
        mark = decimal if decimal and decimal != self.separator else NO_DECIMAL_MARK
        numeric, dtypes = _predict_types(sample, mark)
        if len(numeric) > max(line_count, MIN_WIDE_COLUMNS):
            limits.require_table_fits(line_count, len(sample))
            records = (record for _, record in islice(self.iter_records(strict=True), start, None))
            is_numeric = [str(index) in numeric for index in range(len(sample))]
            has_plain_floats = mark == "." or content.find(b".", offset) < 0
            if has_plain_floats and (block := parse_wide_records(records, is_numeric)) is not None:
                return block
        na_values = dict.fromkeys(numeric, COMMON_MISSING_VALUES)

        def parse_columns(width: int) -> pd.DataFrame:
            limits.require_table_fits(line_count, width)
            stream.seek(offset)
            options = {"decimal": mark, "dtype": dtypes or None, "na_values": na_values}
            return self._read_csv(path or stream, width, skiprows=start if path else 0, **options)

        width, cells = len(sample), None
        if len(first_record) <= width:  # pandas rejects any long record except the first
            with suppress(pd.errors.ParserError):
                cells = parse_columns(width)
        if cells is None or len(cells) < line_count:  # an unclosed quotation mark joins lines
            width = self._validate_records(start, width)
        if cells is None:
            cells = parse_columns(width)
        columns = zip(cells.columns, sample, strict=False)
        if names := [name for name, head in columns if _is_mistyped(cells[name], head, numeric)]:
            # With `usecols`, pandas pads short records only to the length of a header.
            header = self.separator.join(['""'] * width) + "\n"
            body = BytesIO(header.encode() + content[offset:])
            options = {"usecols": names, "nrows": len(cells), "dtype": object}
            cells[names] = self._read_csv(body, width, header=0, **options)
        return cells.rename(columns=int)

    def _read_csv(self, source: Path | BytesIO, width: int, **options: Any) -> pd.DataFrame:
        """Call pandas with the dialect of `iter_records`, and columns labeled "0", "1", ..."""
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells: pd.DataFrame = pd.read_csv(
                source,
                compression=None,
                sep=self.separator,
                skipinitialspace=self.skip_initial_space,
                skip_blank_lines=False,
                keep_default_na=False,
                names=list(map(str, range(width))),
                **options,
            )
        return cells

    def _validate_records(self, start: int, width: int) -> int:
        """Reject invalid quoting or a value beyond `width`; return the maximum record length."""
        max_length = width
        for line_number, record in islice(self.iter_records(strict=True), start, None):
            if len(record) > width and measure_width(record) > width:
                raise DataError(
                    f"Line {line_number} has {measure_width(record)} cells, but the table has "
                    f"{width} columns: {format_excerpt(record)}. Quote any cell that contains "
                    f"{self.separator!r}, or see --header, --separator and --baskets."
                )
            max_length = max(max_length, len(record))
        return max_length


def iter_lines(content: bytes) -> Iterator[str]:
    """Yield the lines of UTF-8 `content`, and allow the csv module fields of the same length."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    stream = TextIOWrapper(BytesIO(content), encoding="utf-8", newline="")
    for line in iter(partial(stream.readline, limits.MAX_LINE_BYTES + 1), ""):
        limits.require_at_most(len(line), limits.MAX_LINE_BYTES, "characters on one line")
        yield line


def count_lines(content: bytes) -> int:
    """Count lines with NumPy, which is several times as fast as `bytes.count`."""
    blocks = np.array_split(np.frombuffer(content, np.uint8), 1 + len(content) // BLOCK_BYTES)
    newline_count = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
    return newline_count + (not content.endswith(b"\n"))


def _normalize_control_characters(content: bytes) -> bytes:
    """Replace NUL and lone CR characters, which pandas tokenizes unlike the csv module."""
    if b"\r" in content and re.search(rb"\r[^\n]", content):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.replace(b"\0", b"\x1f") if b"\0" in content else content


def _predict_types(sample: list[list[str]], decimal: str) -> tuple[set[str], dict[str, str]]:
    """Return the labels of the numeric columns, and the dtypes that keep other columns as text.

    A text column gets no dtype where pandas would infer text itself, which is faster.
    """
    markers = "|".join(map(re.escape, COMMON_MISSING_VALUES))
    cell = f"(?:{PLAIN_NUMBER.format(re.escape(decimal))}|{markers})"
    plain_numbers = re.compile(f"(?:{cell}\0)*+")  # one match for a whole column
    numeric, dtypes = set(), {}
    for index, cells in enumerate(sample):
        if plain_numbers.fullmatch("\0".join(cells) + "\0"):
            numeric.add(str(index))
        elif all(map(parse_number, set(cells).difference(COMMON_MISSING_VALUES))):
            dtypes[str(index)] = "object"
        elif 2 * len(set(cells)) < len(cells):
            dtypes[str(index)] = "category"
    return numeric, dtypes


def _is_mistyped(column: pd.Series, sample: list[str], numeric: set[str]) -> bool:
    """Return whether the type of the parsed `column` differs from its prediction."""
    if column.name in numeric:  # one blank cell converts integers to floats, which rounds long ids
        has_long_ids = any(len(cell) > float_info.dig and cell.isdecimal() for cell in sample)
        return column.dtype.kind not in ("iu" if has_long_ids else "iuf")
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    return pd.api.types.infer_dtype(values) not in ("string", "boolean")
