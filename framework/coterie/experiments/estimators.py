"""Making an estimator from what a user names, and configuring it for a run."""

import re
import sys
from collections.abc import Callable, Mapping
from copy import copy
from inspect import Parameter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, clone

from coterie.arrays import Data, Ints
from coterie.base.capabilities import get_capabilities
from coterie.base.composition import configure_estimator
from coterie.compute.introspection import get_signature
from coterie.data import DataKind
from coterie.errors import ParameterError
from coterie.recipes import make

# A name, "module:Class", a recipe or its path, an estimator or its class, or a function.
type AlgorithmSpec = Any

IMPORT_PATH = re.compile(r"(\w+)[\w.]*:[\w.]+(?<!\.toml)")


class CloneError(ParameterError):
    """An estimator does not follow scikit-learn's protocol for parameters."""


class FunctionClusterer(ClusterMixin, BaseEstimator):
    """An estimator that calls ``function(X, **params)`` for the labels.

    Parameters
    ----------
    function : callable
        Its parameters after the first are the estimator's, so a grid or a seed can set them.
    **params
        Values for those parameters.
    """

    labels_: Ints

    def __init__(self, function: Callable[..., Any], **params: Any) -> None:
        self.function = function
        vars(self).update(params)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return `function` and the values of its named parameters."""
        _, *parameters = get_signature(self.function).parameters.values()
        named = (p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
        return {"function": self.function} | {
            p.name: vars(self).get(p.name, p.default) for p in named
        }

    def fit(self, X: Data, y: object = None) -> Self:
        """Call the function on `X`, and store its result in ``labels_``."""
        params = {k: v for k, v in self.get_params().items() if v is not Parameter.empty}
        self.labels_ = np.asarray(params.pop("function")(X, **params))
        return self


class InvalidEstimator(BaseEstimator):
    """Replaces an estimator that can't run, so that each of its runs is an error with `reason`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def fit(self, X: Data, y: object = None) -> NoReturn:
        """Raise a `ParameterError`."""
        raise ParameterError(self.reason)


def make_estimator(spec: AlgorithmSpec) -> Any:
    """Return a new, seeded estimator for `spec`. A recipe's file never causes an import by path."""
    params = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    algorithm = params.pop("name", None)
    if isinstance(algorithm, str) and IMPORT_PATH.fullmatch(algorithm):
        algorithm = _import_class(algorithm)
    elif isinstance(algorithm, str | Path | None):
        return make(spec)
    if not (hasattr(algorithm, "fit") or hasattr(algorithm, "fit_predict")):
        if isinstance(algorithm, type) or not callable(algorithm):
            raise ParameterError(
                "An algorithm must be a name, a recipe, a function or a scikit-learn estimator, "
                f"not {algorithm!r}."
            )
        algorithm = FunctionClusterer(algorithm)
    return copy_estimator(algorithm, params)


def copy_estimator(algorithm: Any, params: Mapping[str, Any]) -> Any:
    """Return a copy of an estimator or an instance of a class, which can be copied in turn."""
    try:
        return clone(configure_estimator(algorithm, params))
    except (AttributeError, RuntimeError, TypeError) as error:
        raise CloneError(
            f"{getattr(algorithm, '__name__', type(algorithm).__name__)} can't be cloned: {error} "
            "Store each parameter unchanged in __init__, or wrap the algorithm in a function."
        ) from error


def add_module_directory(spec: AlgorithmSpec, directory: Path) -> None:
    """Append `directory` to ``sys.path`` if `spec` is "module:Class" and the module is in it."""
    name = spec.get("name") if isinstance(spec, Mapping) else spec
    if isinstance(name, str) and (match := IMPORT_PATH.fullmatch(name)):
        package = directory.absolute() / match[1]
        is_present = package.is_dir() or package.with_suffix(".py").is_file()
        if is_present and str(package.parent) not in sys.path:
            sys.path.append(str(package.parent))


def _import_class(path: str) -> type:
    add_module_directory(path, Path())
    try:
        imported = resolve_name(path)
    except Exception as error:
        raise ParameterError(
            f"The algorithm {path!r} can't be imported ({type(error).__name__}: {error}). "
            "Check the spelling, and that its package is installed."
        ) from error
    if not (isinstance(imported, type) and hasattr(imported, "fit")):
        raise ParameterError(f"The algorithm {path!r} must be a class with a fit method.")
    return imported


def adapt_to_distances(estimator: Any) -> Any:
    """Return a copy of `estimator` that takes precomputed distances, or an `InvalidEstimator`."""
    names = estimator.get_params(deep=False).keys() & {"similarity", "metric"}
    adapted = clone(estimator).set_params(**dict.fromkeys(names, "precomputed"))
    try:
        is_usable = get_capabilities(adapted).data_kind == DataKind.PRECOMPUTED
    except ParameterError as error:
        return InvalidEstimator(str(error))
    if is_usable or isinstance(estimator, InvalidEstimator):
        return adapted
    return InvalidEstimator(
        "The data set is a matrix of distances, and the algorithm has no `metric` or `similarity` "
        "parameter to set to 'precomputed'. Pass the features instead."
    )


def make_seeder(estimator: Any) -> Callable[[int], Any]:
    """Return a function that copies `estimator` with every ``random_state`` set to a seed."""
    names = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    is_flat = all(isinstance(value, str | int | float | None) for value in vars(estimator).values())
    if not is_flat or any("__" in name for name in names):
        return lambda seed: clone(estimator).set_params(**dict.fromkeys(names, seed))

    def with_seed(seed: int) -> Any:
        """Return a shallow copy, as `clone` would add 5% to the duration of a small run."""
        seeded = copy(estimator)
        for name in names:
            setattr(seeded, name, seed)
        return seeded

    return with_seed
