"""The check that a loaded estimator has every fitted attribute that its class declares."""

from annotationlib import Format, get_annotations
from typing import Any

from coterie.errors import PluginError


def list_declared_attributes(estimator_class: type) -> set[str]:
    """Return the fitted attributes that a class and its bases annotate, such as ``labels_``."""
    return {
        name
        for base in estimator_class.__mro__
        for name in get_annotations(base, format=Format.STRING)
        if name.endswith("_") and not name.startswith("_")
    }


def list_unsaved_attributes(estimator: Any) -> tuple[str, ...]:
    """Return the attributes of a fitted `estimator` that a model file omits."""
    return tuple(getattr(estimator, "unsaved_attributes", tuple)())


def require_fitted_attributes(estimator: Any, name: str, package: str) -> None:
    """Raise a `PluginError` if a loaded `estimator` lacks a declared attribute with no default."""
    declared = list_declared_attributes(type(estimator))
    missing = {attribute for attribute in declared if not hasattr(estimator, attribute)}
    if missing and (missing := missing.difference(list_unsaved_attributes(estimator))):
        raise PluginError(
            f"The model's {name!r} lacks {', '.join(sorted(missing))}, which the installed "
            f"{package} needs. Install the version that saved it, or fit the model again."
        )
