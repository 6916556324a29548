"""Fingerprints of runs that are stable across processes, so that results can be reused."""

import hashlib
import inspect
import json
import pickle
import platform
import sys
import warnings
from collections.abc import Mapping, Set
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import attrs
import joblib
import numpy as np

from coterie.base.composition import HasStageSlots, build_stages
from coterie.compute.introspection import get_referenced_globals
from coterie.stages.base import get_stage_params

LIBRARIES = ("coterie", "numba", "numpy", "pandas", "scikit-learn", "scipy")
MAX_LISTED_SIZE = 1000  # a larger array is hashed instead of listed
DIGEST_LENGTH = 20  # 80 bits: accidental collisions are negligible


def compute_digest(value: object) -> str:
    """Return a truncated SHA-256 hash of the JSON value `value`."""
    text = json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def compute_file_checksum(path: str | Path) -> str:
    """Return the SHA-256 hash of the file `path`, as ``sha256sum`` prints it."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def get_package_versions(module: str) -> dict[str, str]:
    """Return the versions of Python, `LIBRARIES`, the plugins and the package of `module`."""
    plugins = [entry.dist.name for entry in metadata.entry_points(group="coterie") if entry.dist]
    versions = {name: metadata.version(name) for name in {*LIBRARIES, *plugins}}
    package = module.partition(".")[0]
    if package != "sklearn" and hasattr(sys.modules.get(package), "__version__"):
        versions[package] = str(sys.modules[package].__version__)
    return {"python": platform.python_version(), **dict(sorted(versions.items()))}


def describe(
    value: Any, modules: set[str] | None = None, ancestor_ids: tuple[int, ...] = ()
) -> Any:
    """Convert an estimator, function or parameter to JSON values, hashing any code in it.

    The names of the modules that define the code, or that it references, are added to `modules`.
    """
    modules = set() if modules is None else modules
    if inspect.ismodule(value):
        modules.add(value.__name__)
        return value.__name__
    value = getattr(value, "py_func", value)
    if isinstance(value, str | int | float | None):
        return value
    if id(value) in ancestor_ids:
        return "..."
    describe_child = partial(describe, modules=modules, ancestor_ids=(*ancestor_ids, id(value)))
    if isinstance(value, np.ndarray | np.generic) and value.size <= MAX_LISTED_SIZE:
        return describe_child(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): describe_child(item) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(map(describe_child, value), key=repr)
    if isinstance(value, list | tuple):
        return [describe_child(item) for item in value]
    if isinstance(value, type | FunctionType):
        modules.add(str(value.__module__))
        digest = compute_digest(describe_child(_get_code_dependencies(value)))
        return f"{value.__module__}.{value.__qualname__}@{digest}"
    if (components := _get_components(value)) is not None:
        return {"class": describe_child(type(value)), **describe_child(components)}
    try:
        return f"{type(value).__qualname__}@{joblib.hash(value)}"
    except pickle.PicklingError, TypeError:
        return repr(value)


def _get_components(value: Any) -> dict[str, Any] | None:
    if isinstance(value, partial):
        return {"function": value.func, "args": value.args, **value.keywords}
    if isinstance(value, CodeType):
        return {"code": value.co_code.hex(), "constants": value.co_consts, "names": value.co_names}
    if hasattr(value, "get_params"):
        params = dict(value.get_params(deep=False))
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # `fit` reports them
            params |= build_stages(value) if isinstance(value, HasStageSlots) else {}
        return params
    return get_stage_params(value) if attrs.has(type(value)) else None


def _get_code_dependencies(definition: type | FunctionType) -> list[object]:
    """Return the values that determine the behavior of a class or function.

    For a module, that is the checksum of its file. A script or notebook changes for unrelated
    reasons, so there it is the bytecode, with the functions and values that it references.
    """
    module = sys.modules.get(definition.__module__)
    path = getattr(module, "__file__", None)
    has_file = definition.__module__ != "__main__" and path and Path(path).is_file()
    file_checksums: list[object] = [compute_file_checksum(str(path))] if has_file else []
    if isinstance(definition, type):
        members = (getattr(member, "__func__", member) for member in vars(definition).values())
        return file_checksums or [*definition.__bases__, *filter(inspect.isfunction, members)]
    referenced = [] if has_file else get_referenced_globals(definition).values()
    return [
        *file_checksums,
        definition.__code__,
        definition.__defaults__,
        definition.__kwdefaults__,
        [cell.cell_contents for cell in definition.__closure__ or ()],
        list(referenced),
    ]
