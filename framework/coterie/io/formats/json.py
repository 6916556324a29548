"""JSON and JSON Lines: records, rows, columns, baskets, and the layouts that pandas writes."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve

from coterie.compute import require_memory
from coterie.data.roles import ROW_INDEX
from coterie.data.sheet import Sheet
from coterie.errors import DataError
from coterie.io import limits
from coterie.io.baskets import ITEMS
from coterie.io.formats.arrays import make_array_sheet
from coterie.io.formats.typed import make_typed_sheet
from coterie.io.grid import CellGrid
from coterie.io.layout import extract_sheet
from coterie.io.request import ReadRequest
from coterie.messages import format_list

# A CSV file may also start with a bracket, as in "[id],[name]" or "[2024] Sales".
SIGNATURE = re.compile(
    rb"""\s*+(\{\s*+["'}]|\[\s*+([\[\]{"']|(-?\d[-+.\deE]*+|null|NaN|true|false)\s*+(,|\]\s*\[)))"""
)
TITLE = re.compile(rb'(?:\s*+[^\s\[{].*\n){1,5}?(?=\s*+\[?\s*+\{\s*+"[^"\n]*+"\s*+:)')
BETWEEN_DOCUMENTS = re.compile(r"(?:\s++|(?:#|//|```)[^\r\n]*+)*+")
MAX_EXACT_INTEGER = 2**53  # a float would round a longer identifier
MEMORY_PER_BYTE = 12  # Python's objects for typical records, relative to their text


def is_json(content: bytes) -> bool:
    """Return whether `content` starts like a JSON object or array, possibly below a title."""
    return bool(SIGNATURE.match(content) or TITLE.match(content))


def read_json(request: ReadRequest) -> Sheet:
    """Read the table in one JSON document, or in a sequence of them with one for each row."""
    require_memory(MEMORY_PER_BYTE * len(request.content), "The JSON file", "Cluster a sample.")
    title = TITLE.match(request.content)
    try:
        documents = list(
            _iter_documents(request.content.decode(), len(title[0].decode()) if title else 0)
        )
        return _read_value(documents[0] if len(documents) == 1 else documents, request)
    except json.JSONDecodeError as error:
        raise DataError(
            f"The file seems to be JSON, but is invalid: {error}. Correct it, or pass --separator "
            "if it is delimited text."
        ) from error
    except RecursionError:
        raise DataError("The JSON file is nested too deeply. Export flat records.") from None


def _iter_documents(text: str, index: int) -> Iterator[Any]:
    decoder = json.JSONDecoder()
    while (space := BETWEEN_DOCUMENTS.match(text, index)) and space.end() < len(text):
        document, index = decoder.raw_decode(text, space.end())
        yield document


def _read_value(value: Any, request: ReadRequest) -> Sheet:
    if isinstance(value, dict):
        return _read_object(value, request)
    types = set(map(type, value))
    if types == {dict}:
        # Some exporters quote every number. A quoted integer is then no sign of a category.
        has_numbers = not {int, float}.isdisjoint(map(type, value[0].values()))
        return evolve(make_typed_sheet(_make_frame(value)), has_user_dtypes=has_numbers)
    if types == {list}:
        return _read_rows(value, request)
    if not types or types & {dict, list}:
        raise DataError("The JSON array must contain only objects or only arrays, one per row.")
    return make_typed_sheet(pd.DataFrame({"x0": value}, dtype=object))


def _make_frame(records: Collection[dict[str, Any]]) -> pd.DataFrame:
    names = list(dict.fromkeys(chain.from_iterable(records)))
    limits.require_table_fits(len(records), len(names))
    frame = pd.DataFrame(list(records), columns=names, dtype=object)
    return _cast_number_columns(frame) if len(names) > len(records) else frame


def _cast_number_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert the columns of numbers as one block, because converting each takes a millisecond."""
    is_number = [all(map(_fits_float, column)) for column in frame.to_numpy().T]
    numbers = frame.loc[:, is_number].astype(float)
    return pd.concat([numbers, frame.drop(columns=numbers.columns)], axis="columns")[frame.columns]


def _fits_float(cell: object) -> bool:
    """Return whether `cell` is missing, or is a number that a float stores exactly."""
    return (
        cell is None
        or type(cell) is float
        or (type(cell) is int and abs(cell) <= MAX_EXACT_INTEGER)
    )


def _read_rows(rows: list[list[Any]], request: ReadRequest) -> Sheet:
    """Read arrays as baskets, as a matrix, or as the cells of a sheet that may have a header."""
    is_ragged = len(set(map(len, rows))) > 1
    if is_ragged or request.format.baskets or request.expects_baskets:
        return make_typed_sheet(pd.DataFrame({ITEMS: rows}))
    if (matrix := _as_array(rows)).dtype.kind == "f":
        return make_array_sheet({"X": matrix}, None)
    limits.require_table_fits(len(rows), len(rows[0]))
    return extract_sheet(CellGrid(rows), request, [])


def _as_array(values: list[Any]) -> np.ndarray:
    """Return a float array of nested lists of numbers, and otherwise a vector of the values."""
    first = values[0] if values else None
    if isinstance(first, list) and not any(isinstance(cell, str) for cell in first):
        try:
            return np.array(values, float)
        except OverflowError, TypeError, ValueError:
            pass
    return np.fromiter(values, object, len(values))


def _read_object(document: dict[str, Any], request: ReadRequest) -> Sheet:
    """Read an object that contains the rows, maps keys to them, or maps names to columns."""
    lists = {key: value for key, value in document.items() if value and isinstance(value, list)}
    objects = {key: value for key, value in document.items() if isinstance(value, dict)}
    if any(name in document and name not in lists | objects for name in request.expected_names):
        return make_typed_sheet(_make_frame([document]))  # a single row to label
    if tables := [value for value in lists.values() if isinstance(value[0], dict)]:
        return _read_value(max(tables, key=len), request)
    if "data" in lists and "columns" in lists and set(map(type, lists["data"])) == {list}:
        names = map(str, lists["columns"])
        return _read_rows([list(names), *lists["data"]], request)
    if objects and len(objects) == len(document):
        return _read_keyed_objects(objects, request)
    arrays = {key: _as_array(value) for key, value in lists.items()}
    is_columns = len(lists) == len(document) and len(set(map(len, lists.values()))) == 1
    if is_columns or any(array.ndim > 1 for array in arrays.values()):
        return make_array_sheet(arrays, None)
    if containers := [value for value in objects.values() if _contains_records(value)]:
        return _read_object(containers[0], request)
    raise DataError(
        f"The file is a JSON object with the keys {format_list(map(repr, document))}, and has no "
        "table. Export an array with one object for each row."
    )


def _contains_records(document: dict[str, Any]) -> bool:
    return any(isinstance(v, list) and v and isinstance(v[0], dict) for v in document.values())


def _read_keyed_objects(objects: dict[str, dict[str, Any]], request: ReadRequest) -> Sheet:
    """Read an object of objects. The level whose keys are numbers, or more, indexes the rows."""
    if len(objects) == 1 and _contains_records(only := next(iter(objects.values()))):
        return _read_object(only, request)
    frame = _make_frame(objects.values()).set_axis(list(objects))

    def rank_axis(keys: pd.Index) -> tuple[bool, int]:
        return all(map(str.isdecimal, keys)), len(keys)

    if rank_axis(frame.columns) > rank_axis(frame.index):
        frame = frame.T
    return make_typed_sheet(frame.reset_index(allow_duplicates=True), {0: ROW_INDEX})
