"""Expanding algorithms and parameter grids into the named estimators of an experiment."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coterie.base.capabilities import find_k_param
from coterie.base.composition import get_default_params
from coterie.data.text import make_unique_name
from coterie.errors import ParameterError
from coterie.experiments.estimators import (
    AlgorithmSpec,
    CloneError,
    FunctionClusterer,
    InvalidEstimator,
    copy_estimator,
    make_estimator,
)
from coterie.messages import format_unknown_name
from coterie.registry.discovery import get_registry

type Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]

TRUE_K = "true-k"


class Candidate(NamedTuple):
    """An estimator at one grid point, which holds the values of the parameters that vary.

    `name` identifies it in the results, and `family` is that name without the grid point.
    """

    name: str
    family: str
    estimator: Any
    point: dict[str, Any]


def list_true_k_params(estimator: Any) -> list[str]:
    """Return the names of the parameters to set to the number of reference classes."""
    params = estimator.get_params()
    return [name for name, value in params.items() if isinstance(value, str) and value == TRUE_K]


def make_candidates(algorithms: Any, grid: Grid, true_k: bool = False) -> list[Candidate]:
    """Return a candidate for each algorithm at each point of `grid` that applies to it."""
    grids = [grid] if isinstance(grid, Mapping) else grid
    unused_keys = {key for subgrid in grids for key in subgrid}
    if any(key.endswith("random_state") for key in unused_keys):
        raise ParameterError("A grid can't set random_state; each run's seed does. Use --seeds.")
    if not (estimators := _make_named_estimators(algorithms)):
        raise ParameterError("There is no algorithm to run. Name at least one.")
    valid = {k: v for k, v in estimators.items() if not isinstance(v, InvalidEstimator)}
    if true_k and valid:
        _set_true_k(valid)
    candidates: dict[str, Candidate] = {}
    for name, estimator in estimators.items():
        for subgrid in grids:
            keys = _match_grid_keys(name, estimator, subgrid) if name in valid else {}
            unused_keys -= set(keys.values())
            values = {param: _list_grid_values(key, subgrid[key]) for param, key in keys.items()}
            for combination in product(*values.values()):
                params = dict(zip(values, combination, strict=True))
                point = {p: v for p, v in params.items() if len(values[p]) > 1 or len(grids) > 1}
                candidate = _make_candidate(name, estimator, params, point)
                if candidate.name in candidates:
                    unique_name = make_unique_name(candidate.name, candidates)
                    candidate = candidate._replace(name=unique_name)
                candidates[candidate.name] = candidate
    known = {param for estimator in valid.values() for param in estimator.get_params(deep=False)}
    unknown = [key for key in unused_keys if key.partition("__")[0] not in known]
    if unknown and valid == estimators:  # the parameters of an invalid estimator are not known
        raise ParameterError(format_unknown_name("parameter", min(unknown), list(known)))
    return list(candidates.values())


def _set_true_k(estimators: Mapping[str, Any]) -> None:
    """Set each estimator's number of clusters to `TRUE_K`.

    A registered algorithm without such a parameter finds the number itself. Any other may take it
    under an unknown name, and would be ranked at its default.
    """
    params = {name: find_k_param(estimator) for name, estimator in estimators.items()}
    for name, estimator in estimators.items():
        if param := params[name]:
            estimator.set_params(**{param: TRUE_K})
        elif not list_true_k_params(estimator):
            final_step = estimator[-1] if hasattr(estimator, "named_steps") else estimator
            if not (any(params.values()) and _find_registered_name(final_step)):
                raise ParameterError(
                    f"true_k can't be applied to {name}, which has no n_clusters or n_components. "
                    f"Omit true_k, and set the parameters that take it to {TRUE_K!r}."
                )


def _make_candidate(
    name: str, estimator: Any, params: dict[str, Any], point: dict[str, Any]
) -> Candidate:
    try:
        estimator = copy_estimator(estimator, params)
    except CloneError as error:
        estimator = InvalidEstimator(str(error))
    mark = " (true k)" * bool(list_true_k_params(estimator))
    full_name = f"{name} {format_settings(point)}".rstrip()
    return Candidate(full_name + mark, name + mark, estimator, point)


def _make_named_estimators(algorithms: Any) -> dict[str, Any]:
    if isinstance(algorithms, Mapping) and "name" not in algorithms:
        specs = [(str(name), spec) for name, spec in algorithms.items()]
    else:
        listed = algorithms if isinstance(algorithms, list | tuple) else [algorithms]
        specs = [("", spec) for spec in listed]
    named: dict[str, Any] = {}
    for name, spec in specs:
        try:
            estimator = make_estimator(spec)
        except CloneError as error:
            estimator = InvalidEstimator(str(error))
        named[name or make_unique_name(_format_name(spec), named)] = estimator
    return named


def _format_name(spec: AlgorithmSpec) -> str:
    """Return the default name of an algorithm in the results."""
    if isinstance(spec, Mapping):
        return f"{_format_name(spec['name'])} {format_settings(spec)}".rstrip()
    if isinstance(spec, str | Path):
        return Path(spec).name.removesuffix(".toml")
    spec = spec.function if isinstance(spec, FunctionClusterer) else spec
    return _find_registered_name(spec) or getattr(spec, "__name__", type(spec).__name__)


def _find_registered_name(algorithm: Any) -> str | None:
    factory = algorithm if isinstance(algorithm, type) else type(algorithm)
    with suppress(ParameterError):
        return get_registry().get_name(factory, "algorithm")
    return None


def _match_grid_keys(name: str, estimator: Any, grid: Mapping[str, Any]) -> dict[str, str]:
    """Map each parameter to its key in `grid`. A key with the algorithm's prefix has priority."""
    params = estimator.get_params(deep=False) | getattr(estimator, "named_steps", {})
    keys = {key: key for key in grid if key.partition("__")[0] in params}
    for prefix in (type(estimator).__name__, _format_name(estimator), name):
        for key in grid:
            head, _, rest = key.partition("__")
            if rest and head.replace("-", "_") == prefix.replace("-", "_") and head not in params:
                keys[rest] = key
    if "n_clusters" not in params:
        key, param = keys.pop("n_clusters", "n_clusters"), find_k_param(estimator)
        if key in grid and (key != "n_clusters" or (param and _is_default(estimator, param))):
            keys.setdefault(param or "n_clusters", key)
    return keys


def _is_default(estimator: Any, path: str) -> bool:
    """Return whether the parameter `path`, which may be an inner estimator's, has its default."""
    params, (owner, _, name) = estimator.get_params(), path.rpartition("__")
    default = get_default_params(type(params[owner] if owner else estimator)).get(name)
    return default is None or bool(params[path] == default)


def _list_grid_values(key: str, values: Any) -> list[Any]:
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if not isinstance(values, list | tuple | range):
        return [values]
    if not values:
        raise ParameterError(f"The grid has no values for {key!r}.")
    return list(values)


def format_settings(params: Mapping[str, Any]) -> str:
    """Format `params` in command-line syntax, omitting "name"."""
    return " ".join(
        f"{k.replace('__', '.')}={format_value(v)}" for k, v in params.items() if k != "name"
    )


def format_value(value: Any) -> str:
    """Format a parameter value as a short string."""
    if isinstance(value, Mapping):
        return f"{format_value(value.get('name', ''))}({format_settings(value)})".removesuffix("()")
    return f"{value:.10g}" if isinstance(value, float) else getattr(value, "__name__", str(value))
