"""Parsing of delimited text that has more columns than rows, such as gene expression."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.data.sheet import Record
from coterie.io.grid import COMMON_MISSING_VALUES, measure_width

NAN_BY_MARKER = dict.fromkeys(COMMON_MISSING_VALUES, "nan")


def parse_wide_records(records: Iterable[Record], is_numeric: list[bool]) -> pd.DataFrame | None:
    """Return the numeric columns as one block, and the others as text.

    pandas makes a block for each column, and every later operation pays for each block. The result
    is None if a record is too long, or has text in a numeric column.
    """
    width, is_text = len(is_numeric), [not each for each in is_numeric]
    numbers, texts = [], []
    for record in records:
        cells = record + [""] * (width - len(record))
        row = _parse_floats(list(compress(cells, is_numeric)))
        if row is None or measure_width(record) > width:
            return None
        numbers.append(row)
        texts.append(list(compress(cells, is_text)))
    blocks = [
        pd.DataFrame(np.array(numbers), columns=np.flatnonzero(is_numeric), copy=False),
        pd.DataFrame(texts, columns=np.flatnonzero(is_text), dtype=object),
    ]
    return pd.concat(blocks, axis="columns").sort_index(axis="columns")


def _parse_floats(cells: list[str]) -> Floats | None:
    for values in (cells, (NAN_BY_MARKER.get(cell, cell) for cell in cells)):
        try:
            return np.fromiter(map(float, values), float, len(cells))
        except ValueError:
            continue
    return None
