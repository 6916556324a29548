"""Rows of cells in which the table has not been located yet, and functions on single records."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pandas as pd
from attrs import frozen

from coterie.data.sheet import Record
from coterie.data.text import as_text

# The common spellings of a missing number. A column with any other one is parsed as text, slower.
COMMON_MISSING_VALUES = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A"]
HEAD_ROWS = 100  # enough non-blank rows to detect the layout
HEAD_CHARACTERS = 200_000  # a very wide table has a shorter head, which bounds the time
MIN_HEAD_ROWS, MAX_HEAD_ROWS = 5, 10_000  # the maximum includes blank rows
PROBE_COLUMNS = 200  # enough to detect the header and the decimal mark of a wide table
MAX_EXCERPT_LENGTH = 60  # fits on one line of a message


class Grid(ABC):
    """All rows of a text file or worksheet, including titles, blank rows and totals."""

    separator: str

    @abstractmethod
    def iter_records(self, *, strict: bool = False) -> Iterator[tuple[int, Record]]:
        """Yield the first line number and the cells of every record; `strict` validates them."""

    @abstractmethod
    def parse_body(self, start: int, sample: list[list[str]], decimal: str | None) -> pd.DataFrame:
        """Return the records from index `start`, including blank ones, as typed columns.

        Parameters
        ----------
        start : int
            The number of records to skip.
        sample : list of list of str
            The first cells of each of the table's columns.
        decimal : str or None
            The decimal mark, or None if it is unknown.

        Returns
        -------
        DataFrame
            Columns labeled 0, 1, 2 and so on. A column is numeric if every cell is an unformatted
            number or missing, Boolean if every cell is true or false, and text otherwise.
        """

    def read_head(self, start: int = 0) -> list[Record]:
        """Return the first records from index `start`."""
        return select_head(record for _, record in islice(self.iter_records(), start, None))


@frozen
class CellGrid(Grid):
    """Equally long rows of typed cells, such as a worksheet's. A blank cell is an empty string."""

    rows: Sequence[Sequence[object]]
    separator: str = ","  # joins the items of a basket in the output

    def iter_records(self, *, strict: bool = False) -> Iterator[tuple[int, Record]]:
        return enumerate((list(map(as_text, row)) for row in self.rows), 1)

    def parse_body(self, start: int, sample: list[list[str]], decimal: str | None) -> pd.DataFrame:
        cells = pd.DataFrame(list(self.rows[start:]), dtype=object)
        typed = cells.mask(cells.isin(COMMON_MISSING_VALUES)).infer_objects()
        text_columns = typed.select_dtypes(exclude=["number", "bool"]).columns
        typed[text_columns] = cells[text_columns].map(as_text)
        return typed


def select_head[Row: Sequence[str]](rows: Iterable[Row]) -> list[Row]:
    """Return as many of the first `rows`, lines or records, as layout detection examines."""
    head, nonblank_count, size = [], 0, 0
    for row in islice(rows, MAX_HEAD_ROWS):
        head.append(row)
        text = row if isinstance(row, str) else "".join(row)
        nonblank_count += bool(text.strip())
        size += len(text) + len(row)
        if nonblank_count >= (MIN_HEAD_ROWS if size > HEAD_CHARACTERS else HEAD_ROWS):
            break
    return head


def count_values(record: Record) -> int:
    """Return the number of non-blank cells in `record`."""
    return len(record) - list(map(str.strip, record)).count("")


def measure_width(record: Record) -> int:
    """Return the length of `record` without its trailing blank cells."""
    width = len(record)
    while width and not record[width - 1].strip():
        width -= 1
    return width


def format_excerpt(record: Iterable[str]) -> str:
    """Return the first characters of `record`, quoted for a message."""
    return repr(", ".join(filter(None, map(str.strip, record)))[:MAX_EXCERPT_LENGTH])


def find_mode(values: Iterable[int]) -> tuple[int, int]:
    """Return the most frequent of `values`, the largest on a tie, and its frequency."""
    return max(Counter(values).items(), key=lambda item: item[::-1], default=(0, 0))
