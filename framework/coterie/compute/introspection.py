"""Introspection of the signature and the referenced variables of a user's function."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from types import CodeType, FunctionType, LazyImportType
from typing import Any


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature of `function`, even if its annotations use undefined names."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def list_referenced_names(code: CodeType) -> list[str]:
    """Return the global and attribute names in `code` and in its nested functions."""
    inner_code = filter(inspect.iscode, code.co_consts)
    return [*code.co_names, *(*list_referenced_names(inner) for inner in inner_code)]


def get_referenced_globals(function: FunctionType) -> dict[str, Any]:
    """Return the global variables that `function` may read, with lazy imports resolved."""
    scope = function.__globals__
    referenced = {
        name: scope[name] for name in list_referenced_names(function.__code__) if name in scope
    }
    return {
        name: value.resolve() if type(value) is LazyImportType else value
        for name, value in referenced.items()
    }
