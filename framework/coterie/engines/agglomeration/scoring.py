"""Compilation of a criterion's functions for the merge loops."""

import inspect
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from threading import Lock
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import float64
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.typing.templates import Signature
from numba.extending import is_jitted

from coterie.arrays import Floats
from coterie.compute import kernel
from coterie.compute.introspection import (
    get_referenced_globals,
    get_signature,
    list_referenced_names,
)
from coterie.errors import ParameterError
from coterie.stages.criteria import Scorer
from coterie.stages.criteria.updates import Combine, Update, get_update

# Sizes are floats because numba's integers overflow, and a negative power of one is 0.
SIGNATURE = float64(float64, float64, float64, float64[::1])
UPDATE_SIGNATURE = float64(*[float64] * 6)

_callbacks: dict[int, Callable[..., float]] = {}
_compile_lock = Lock()


def specialize_kernel(loop: Any, *arguments: Any) -> None:
    """Compile a kernel once for all the functions that may be passed to it.

    Parameters
    ----------
    loop : kernel
    *arguments
        Values of the types that `loop` takes, with a signature instead of each function.
    """
    with _compile_lock:
        if not loop.signatures:
            types = [
                numba.types.FunctionType(value) if type(value) is Signature else numba.typeof(value)
                for value in arguments
            ]
            loop.compile(tuple(types))
            loop.disable_compile()


def compile_update(combine: Combine) -> Update | None:
    """Return the update of `combine` as a passed kernel, or None if numba cannot compile it."""
    update = get_update(combine)
    return update if _is_passed_kernel(update) else _compile_update(_CacheKey(update))


@contextmanager
def compile_scorer(scorer: Scorer) -> Iterator[tuple[Callable[..., float], Floats]]:
    """Compile a score function, or wrap it in a callback if numba cannot compile it.

    Parameters
    ----------
    scorer : Scorer

    Yields
    ------
    score : kernel
        A function with `SIGNATURE`, valid until the context exits.
    parameters : float array
        Its last argument.
    """
    function, parameters = scorer.function, scorer.parameters
    extra_args = [] if parameters is None else [np.ascontiguousarray(parameters, dtype=np.float64)]
    try:
        get_signature(function).bind(1, 1, 1, *extra_args)
    except TypeError as error:
        raise ParameterError(
            f"The merge function must accept (weight, size_a, size_b): {error}."
        ) from None
    if compiled := _compile_function(_CacheKey(function), bool(extra_args)):
        yield compiled, extra_args[0] if extra_args else np.empty(0)
        return

    def call_function(weight: float, size_a: float, size_b: float) -> float:
        return float(function(weight, int(size_a), int(size_b), *extra_args))

    _callbacks[id(call_function)] = call_function
    try:
        yield _call_back, np.array([id(call_function)], dtype=np.float64)
    finally:
        del _callbacks[id(call_function)]


class _CacheKey:
    """A function, which compares equal to any other that compiles to the same machine code.

    numba treats referenced variables as constants, so their values are part of the key. A lambda
    that is defined in a loop is a new object in each iteration, but is compiled only once.
    """

    def __init__(self, function: Callable[..., float]) -> None:
        self.function = function
        self.key: Hashable = function
        if inspect.isfunction(function):
            self.key = function.__code__, *map(_to_hashable, _list_referenced_values(function))
        elif not is_jitted(function):
            self.key = None

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _CacheKey) and self.key == other.key


def _list_referenced_values(function: FunctionType) -> list[object]:
    """Return the values that `function` may read, including module attributes."""
    names = list_referenced_names(function.__code__)
    values = [*inspect.getclosurevars(function).nonlocals.values(), function.__defaults__]
    values += get_referenced_globals(function).values()
    modules = set()
    for value in values:  # the list grows, as a module can reference other modules
        if inspect.ismodule(value) and value not in modules:
            modules.add(value)
            values += map(vars(value).get, names)
    return values


def _copy_for_numba(function: FunctionType) -> FunctionType:
    """Return a copy without lazy imports and annotations, which numba may fail to resolve."""
    return FunctionType(
        function.__code__,
        {"__name__": function.__module__, **get_referenced_globals(function)},
        argdefs=function.__defaults__,
        closure=function.__closure__,
        kwdefaults=function.__kwdefaults__,
    )


def _to_hashable(value: object) -> Hashable:
    """Return a snapshot of `value` for a cache key."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return tuple(map(_to_hashable, value))
    return type(value), value if isinstance(value, Hashable) else None


def _is_passed_kernel(function: Any) -> bool:
    return is_jitted(function) and not function.targetoptions.get("no_cfunc_wrapper")


@lru_cache
def _compile_update(cache_key: _CacheKey) -> Any:
    if inspect.isfunction(cache_key.function):
        with suppress(NumbaError, UnsupportedBytecodeError):
            return numba.njit(UPDATE_SIGNATURE)(_copy_for_numba(cache_key.function))
    return None


@lru_cache
def _compile_function(cache_key: _CacheKey, takes_parameters: bool) -> Any:
    """Return the function compiled with `SIGNATURE`, or None if numba cannot compile it."""
    if cache_key.key is None:
        return None
    jitted: Any = cache_key.function
    if not is_jitted(jitted):
        jitted = numba.njit(_copy_for_numba(jitted), boundscheck=True)
    elif takes_parameters and _is_passed_kernel(jitted):
        jitted.compile(SIGNATURE.args)
        return jitted

    def call_without_parameters(weight: float, size_a: float, size_b: float, _: Floats) -> Any:
        return jitted(weight, size_a, size_b)

    def call_with_parameters(
        weight: float, size_a: float, size_b: float, parameters: Floats
    ) -> Any:
        return jitted(weight, size_a, size_b, parameters)

    try:
        return numba.njit(SIGNATURE)(
            call_with_parameters if takes_parameters else call_without_parameters
        )
    except NumbaError, UnsupportedBytecodeError:
        return None


def _call_python(weight: float, size_a: float, size_b: float, handle: float) -> float:
    return _callbacks[int(handle)](weight, size_a, size_b)


@kernel(nogil=False, no_cfunc_wrapper=False)
def _call_back(weight: float, size_a: float, size_b: float, parameters: Floats) -> float:
    """Call the Python function whose key in `_callbacks` is ``parameters[0]``."""
    handle = parameters[0]
    with numba.objmode(score="float64"):
        score = _call_python(weight, size_a, size_b, handle)
    return score  # noqa: RET504 (numba needs the name)
