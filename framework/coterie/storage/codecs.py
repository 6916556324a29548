"""The library types that a model file may hold, each as a list of simpler values."""

import datetime
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


class Codec(NamedTuple):
    """How to split a value into simpler values, and join them again."""

    type: type
    split: Callable[[Any], list[Any]]
    join: Callable[..., Any]


def _join_sparse(data: Any, indices: Any, offsets: Any, shape: Any) -> Any:
    matrix = csr_array((data, indices, offsets), shape=shape)
    matrix.check_format()  # kernels trust the indices
    return matrix


def _join_objects(shape: tuple[int, ...], *cells: object) -> Any:
    return np.fromiter(cells, dtype=object).reshape(shape)


def _join_random_state(state: Any) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _as_iso(kind: Any) -> Codec:
    return Codec(kind, lambda moment: [moment.isoformat()], kind.fromisoformat)


def _as_members(kind: type) -> Codec:
    return Codec(kind, list, lambda *members: kind(members))


# The keys are part of the file format. A subclass precedes its base class.
CODECS = {
    "bytes": Codec(bytes, lambda raw: [raw.hex()], bytes.fromhex),
    "datetime": _as_iso(datetime.datetime),
    "date": _as_iso(datetime.date),
    "decimal": Codec(Decimal, lambda number: [str(number)], Decimal),
    "dict": Codec(
        dict, lambda table: [list(pair) for pair in table.items()], lambda *pairs: dict(pairs)
    ),
    "dtype": Codec(np.dtype, lambda dtype: [dtype.str], np.dtype),
    "float": Codec(float, lambda number: [repr(number)], float),
    "frozenset": _as_members(frozenset),
    "interval": Codec(pd.Interval, lambda span: [span.left, span.right, span.closed], pd.Interval),
    "objects": Codec(np.ndarray, lambda array: [array.shape, *array.flat], _join_objects),
    "random-state": Codec(np.random.RandomState, lambda r: [r.get_state()], _join_random_state),
    "set": _as_members(set),
    "sparse": Codec(csr_array, lambda m: [m.data, m.indices, m.indptr, m.shape], _join_sparse),
    "time": _as_iso(datetime.time),
    "tuple": _as_members(tuple),
}
