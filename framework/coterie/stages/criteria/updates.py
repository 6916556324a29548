"""The updates that combine two weights in a merge, in the form of Lance and Williams (1967).

Each takes the weights from clusters a and b to a cluster k, the weight between a and b, and the
three sizes. The named updates also accept arrays.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from coterie.compute import passed_kernel
from coterie.parameters import OneOf

type Update = Callable[[Any, Any, Any, Any, Any, Any], Any]
type Combine = str | Update


@passed_kernel
def _add_weights(ak: Any, bk: Any, ab: Any, size_a: Any, size_b: Any, size_k: Any) -> Any:
    return ak + bk


@passed_kernel
def _take_minimum(ak: Any, bk: Any, ab: Any, size_a: Any, size_b: Any, size_k: Any) -> Any:
    return np.minimum(ak, bk)


@passed_kernel
def _take_maximum(ak: Any, bk: Any, ab: Any, size_a: Any, size_b: Any, size_k: Any) -> Any:
    return np.maximum(ak, bk)


@passed_kernel
def _compute_mean(ak: Any, bk: Any, ab: Any, size_a: Any, size_b: Any, size_k: Any) -> Any:
    return (size_a * ak + size_b * bk) / (size_a + size_b)


UPDATES: dict[str, Update] = {
    "sum": _add_weights,
    "min": _take_minimum,
    "max": _take_maximum,
    "mean": _compute_mean,
}


def get_update(combine: Combine) -> Update:
    """Return the update that `combine` names, or `combine` itself if it is a function."""
    if callable(combine):
        return combine
    OneOf(*UPDATES).check("combine", combine)
    return UPDATES[combine]


def vectorize_update(combine: Combine) -> Update:
    """Return the update of `combine` as a function of arrays, which needs no compilation."""
    update: Any = get_update(combine)
    vectorized: Update = np.vectorize(update, [float]) if callable(combine) else update.py_func
    return vectorized
