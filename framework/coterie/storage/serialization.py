"""Conversion of a model to JSON values and a list of arrays."""

import inspect
import math
from enum import Enum
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from coterie.partitioned import is_partitioned
from coterie.registry.records import RECORDS
from coterie.stages.base import get_stage_params
from coterie.stages.kinds import KINDS
from coterie.storage.codecs import CODECS
from coterie.storage.fitted_attributes import list_unsaved_attributes
from coterie.storage.names import find_reference

# The index and the array by its `id`, so that an array with several references is stored once.
type Arrays = dict[int, tuple[int, NDArray[Any]]]


def serialize(value: Any, arrays: Arrays, kind: str | None = None) -> Any:
    """Return the JSON form of `value`, and add its arrays to `arrays`.

    `kind` is what the value should be registered as, for the error if it isn't.
    """
    if type(value) in RECORDS.values():
        return _serialize_object(value, arrays, kind)
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if is_partitioned(value):  # lazy labels would take a pass over all the data
        value = np.empty(0, np.int64)
    if isinstance(value, list):
        return [serialize(item, arrays, kind) for item in value]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
    for tag, codec in CODECS.items():
        if isinstance(value, codec.type):
            return {"value": tag, "parts": serialize(codec.split(value), arrays, kind)}
    if inspect.isroutine(value) or inspect.isclass(value) or hasattr(value, "py_func"):
        return {"named": find_reference(value, kind)}
    return _serialize_object(value, arrays, kind)


def _serialize_object(value: Any, arrays: Arrays, kind: str | None) -> dict[str, Any]:
    is_estimator = hasattr(value, "fit")
    name = find_reference(type(value), "algorithm" if hasattr(value, "fit_predict") else kind)
    state = {}
    if is_estimator:
        params = value.get_params(deep=False)
        state = {key: item for key, item in vars(value).items() if key not in params}
        state.pop("_metadata_request", None)  # from set_fit_request; no part of the fit
        if state:  # an estimator that is a parameter of another is unfitted
            for key in list_unsaved_attributes(value):
                state.pop(key, None)
    elif isinstance(value, Enum):
        params = {"value": value.value}
    else:
        params = (
            get_stage_params(value) if attrs.has(type(value)) else getattr(value, "_asdict", dict)()
        )
    kinds = {n: KINDS[s.kind].registered_as for n, s in getattr(value, "stage_slots", {}).items()}
    return {
        "object": name,
        "params": {key: serialize(item, arrays, kinds.get(key)) for key, item in params.items()},
        "state": {key: serialize(item, arrays) for key, item in state.items()},
    }
