"""Conversion of columns whose cells are objects: decimals, vectors, records and written lists."""

import re
from decimal import Decimal
from numbers import Real

import numpy as np
lazy import pandas as pd

from coterie.data.text import deduplicate_names, format_label, is_missing
from coterie.data.values import match_dtypes

N_PROBE_CELLS = 20  # enough to tell vectors from baskets
MAX_MEMBERS = 1000  # a column of objects with more distinct keys is a mapping, not a record
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|NaN"
_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ELEMENT = re.compile(rf"({_STRING})|({_NUMBER})")
_ELEMENTS = rf"\s*(?:(?>{_STRING}|{_NUMBER})(?:[,\s]++|(?=[\]}})])))*+"
# A list, set, tuple or array as `str` formats it, which is how CSV files and Dask store one.
WRITTEN_LIST = re.compile(
    rf"\[{_ELEMENTS}\]|(?:frozenset\()?\{{{_ELEMENTS}\}}\)?|(?:frozen)?set\(\)"
    rf"|\((?=.*, |.*,\)){_ELEMENTS}\)"
)


def normalize_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with numeric dtypes for numbers, and with its compound columns expanded.

    A column ``v`` of equally long vectors becomes ``v[0]``, ``v[1]``, ..., and a column ``r`` of
    dicts becomes ``r.key`` for each key. Lists of items stay in their column.
    """
    dtypes = frame.dtypes.tolist()
    if not all(dtype.isnative for dtype in set(dtypes) if isinstance(dtype, np.dtype)):
        pairs = zip(frame.columns, dtypes, strict=True)
        frame = frame.astype(
            {name: d.newbyteorder("=") for name, d in pairs if isinstance(d, np.dtype)}
        )
    parts, start = [], 0
    for index in _find_convertible_columns(frame):
        column = frame.iloc[:, index]
        if (normalized := normalize_column(column)) is not column:
            parts += [frame.iloc[:, start:index], pd.DataFrame(normalized)]
            start = index + 1
    if not parts:
        return frame
    result = pd.concat([*parts, frame.iloc[:, start:]], axis="columns")
    if result.shape[1] == frame.shape[1] and not result.columns.difference(frame.columns).size:
        return result
    return result.set_axis(deduplicate_names(list(map(format_label, result))), axis="columns")


def _find_convertible_columns(frame: pd.DataFrame) -> list[int]:
    """Return the indices of the columns of objects whose first cell is not plain text."""
    indices = np.flatnonzero(match_dtypes(frame, "OSU")).tolist()
    if frame.empty or not indices:
        return indices
    cells = frame.iloc[0].tolist()
    return [i for i in indices if not isinstance(cells[i], str) or _is_written_list(cells[i])]


def normalize_column(column: pd.Series) -> pd.Series | pd.DataFrame:
    """Return `column` converted as in `normalize_columns`, or itself if nothing applies."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        head = column.cat.categories[:N_PROBE_CELLS].tolist()
        return _parse_lists(column) if all(map(_is_written_list, head)) and any(head) else column
    head = column.array[:N_PROBE_CELLS].dropna().tolist()
    if not (head := head or column.dropna().iloc[:N_PROBE_CELLS].tolist()):
        return column
    if all(isinstance(cell, Real | Decimal) for cell in head):
        return _cast_numbers(column)
    if all(isinstance(cell, bytes) for cell in head):
        return column.astype(object).str.decode("utf-8", "replace")
    if all(isinstance(cell, dict) for cell in head):
        return _expand_records(column)
    if all(map(_is_written_list, head)) and any(head):
        return _parse_lists(column)
    return _expand_vectors(column) if _are_vectors(head) else column


def _cast_numbers(column: pd.Series) -> pd.Series:
    """Return a column of number objects with a numeric dtype, unless it has other cells too."""
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean" or any(isinstance(cell, str) for cell in column if kind.startswith("mix")):
        return column
    try:
        if kind == "integer":
            return column.astype("Int64" if column.hasnans else np.int64)
        values = column.to_numpy(float, na_value=np.nan)
    except OverflowError, TypeError, ValueError:
        return column
    return pd.Series(values, column.index, name=column.name)


def _expand_records(column: pd.Series) -> pd.Series | pd.DataFrame:
    records = [cell if isinstance(cell, dict) else {} for cell in column]
    if not 0 < len(set().union(*records)) <= MAX_MEMBERS:
        return column
    members = pd.DataFrame(records, column.index, dtype=object)
    return normalize_columns(members.add_prefix(f"{format_label(column.name)}."))


def _is_written_list(cell: object) -> bool:
    return isinstance(cell, str) and (not cell or bool(WRITTEN_LIST.fullmatch(cell)))


def _parse_lists(column: pd.Series) -> pd.Series | pd.DataFrame:
    cells = [_parse_list(cell) if isinstance(cell, str) else None for cell in column]
    return normalize_column(pd.Series(cells, column.index, object, column.name))


def _parse_list(cell: str) -> list[object] | None:
    if not cell.endswith(("]", "}", ")")):
        return None if is_missing(cell) else [cell]
    return [
        string[1:-1] if string else int(number) if number.isdecimal() else float(number)
        for string, number in ELEMENT.findall(cell)
    ]


def _are_vectors(cells: list[object]) -> bool:
    """Return whether `cells` are equally long lists of numbers that are not baskets of item ids."""
    if not all(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        return False
    try:
        matrix = np.array(cells)
    except ValueError:  # unequal lengths
        return False
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "iuf":
        return False
    has_repeats = (np.diff(np.sort(matrix)) == 0).any(axis=1)
    return matrix.dtype.kind == "f" or matrix.min() < 0 or 2 * has_repeats.sum() > len(cells) + 1


def _expand_vectors(column: pd.Series) -> pd.Series | pd.DataFrame:
    is_present = column.notna().to_numpy()
    try:
        vectors = np.array(column[is_present].tolist())
        matrix = np.full((len(column), vectors.shape[1]), np.nan, np.result_type(vectors, "f4"))
    except TypeError, ValueError:  # a later cell has another length or type
        return column
    matrix[is_present] = vectors
    names = [f"{format_label(column.name)}[{index}]" for index in range(matrix.shape[1])]
    return pd.DataFrame(matrix, column.index, names, copy=False)
