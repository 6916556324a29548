"""Recipes: an algorithm and its parameters as plain data, for TOML and the command line."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import tomli_w
from sklearn.base import clone

from coterie.base.capabilities import Wrapper
from coterie.base.clusterer import Clusterer
from coterie.base.composition import HasStageSlots, build_stages, configure_estimator, is_same_value
from coterie.errors import ParameterError
from coterie.parameters import is_auto
from coterie.registry.discovery import get_registry
from coterie.stages.base import get_stage_params
from coterie.stages.kinds import KINDS
from coterie.stages.partitioners import ClustererPartitioner
from coterie.stages.similarities.scipy_metric import SciPyMetric, is_scipy_name

type Recipe = dict[str, Any]

NONE_IN_TOML = "None"  # TOML has no null


@runtime_checkable
class TableModel(Protocol):
    """A fitted model that prepares a table for an algorithm. Its recipe is the algorithm's."""

    algorithm_: Any


def make(algorithm: str | Mapping[str, Any] | Path, /, **params: Any) -> Any:
    """Create an unfitted estimator from a name, a recipe, or the path of a TOML recipe.

    Parameters
    ----------
    algorithm : str, dict or Path
        A registered name, a dict of "name" and parameters, or a TOML file that holds such a dict.
    **params
        Parameters that override the recipe's. ``test__alpha`` sets ``alpha`` of the stage ``test``.

    Returns
    -------
    estimator
        Its ``random_state`` is 0 unless the recipe or `params` set it.

    Examples
    --------
    >>> make("kmeans", n_clusters=3)
    KMeans(n_clusters=3, random_state=0)
    """
    if isinstance(algorithm, Path) or (isinstance(algorithm, str) and algorithm.endswith(".toml")):
        algorithm = read_recipe(algorithm)
    spec = dict(algorithm) if isinstance(algorithm, Mapping) else {"name": algorithm}
    if "name" not in spec:
        raise ParameterError('A recipe needs the name of its algorithm, such as name = "rock".')
    return configure_estimator(
        get_registry().find(spec.pop("name"), "algorithm").factory, spec | params
    )


def recipe(model: Any) -> Recipe:
    """Return the complete recipe of an estimator, from which `make` recreates it.

    Parameters
    ----------
    model : estimator
        Its class and its stages must be registered. If it is fitted, each "auto" value is replaced
        by the value that the fit chose, unless those values would not reproduce the fit.

    Returns
    -------
    dict
        The algorithm's "name" and its parameters, as built-in types.
    """
    if isinstance(model, TableModel):
        model = model.algorithm_
    if hasattr(model, "labels_") and not _is_replayable(model):
        model = clone(model)
    params = model.get_params(deep=False)
    for name, value in params.items():
        if is_auto(value):
            params[name] = vars(model).get(f"{name}_", value)
    if isinstance(model, HasStageSlots):
        stages = getattr(model, "stages_", None) or build_stages(model)
        shorthand_values: dict[str, Any] = {}
        for name, slot in model.stage_slots.items():
            params[name] = spec = _make_stage_recipe(stages[name], KINDS[slot.kind].registered_as)
            if isinstance(stages[name], ClustererPartitioner):
                continue
            # Store a value only under its shorthand, or the stage's copy would override edits.
            for param, source in slot.shorthands.items():
                if param in spec and is_same_value(
                    shorthand_values.setdefault(source, spec[param]), spec[param]
                ):
                    params[source] = spec.pop(param)
    return {"name": get_registry().get_name(type(model), "algorithm"), **_to_builtin(params)}


def _is_replayable(model: Any) -> bool:
    """Return whether the chosen values reproduce a fitted `model`, and the one that it wraps."""
    if isinstance(model, Clusterer) and not model.is_replayable():
        return False
    return not isinstance(model, Wrapper) or _is_replayable(model.get_wrapped().estimator)


def _make_stage_recipe(stage: Any, kind: str) -> Recipe:
    """Return the registered name and the parameters of `stage`."""
    if isinstance(stage, ClustererPartitioner):
        spec = recipe(stage.clusterer)
        is_shadowed = any(entry.name == spec["name"] for entry in get_registry().get_entries(kind))
        return spec | {"name": f"algorithm:{spec['name']}"} if is_shadowed else spec
    if isinstance(stage, SciPyMetric) and is_scipy_name(stage.metric):
        return {"name": stage.metric, **_to_builtin(stage.get_arguments())}
    params = get_stage_params(stage)
    name = get_registry().get_name(params.pop("function", type(stage)), kind)
    return {"name": name, **_to_builtin(params)}


def _to_builtin(value: Any) -> Any:
    """Convert NumPy values, tuples and nested estimators in `value` to built-in types."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _to_builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_builtin(item) for item in value]
    return recipe(value) if hasattr(value, "fit") else value


def read_recipe(path: str | Path) -> Recipe:
    """Read a recipe from the TOML file `path`, converting each "None" to None."""
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ParameterError(f"{path} is not valid TOML: {error}") from None
    return dict(_replace_nested(table, NONE_IN_TOML, None))


def to_toml(recipe: Recipe) -> str:
    """Serialize a recipe as TOML.

    Parameters
    ----------
    recipe : dict
        A result of `coterie.recipe`. None is written as the string "None".

    Returns
    -------
    str
        The content of a file that `make` accepts.
    """
    try:
        return tomli_w.dumps(_replace_nested(recipe, None, NONE_IN_TOML))
    except TypeError as error:
        raise ParameterError(f"The recipe can't be written as TOML: {error}.") from None


def _replace_nested(value: Any, old: str | None, new: str | None) -> Any:
    if isinstance(value, dict):
        return {key: _replace_nested(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace_nested(item, old, new) for item in value]
    return new if value == old else value


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Parse command-line settings such as ``test.alpha=0.01`` into parameters for `make`.

    >>> parse_settings(["test=kde", "test.alpha=0.01", "normalize=false"])
    {'test': 'kde', 'test__alpha': 0.01, 'normalize': False}
    """
    params = {}
    for setting in settings:
        key, separator, text = setting.partition("=")
        if not (key and separator):
            raise ParameterError(
                f"A setting must have the form KEY=VALUE, as in theta=0.8, not {setting!r}."
            )
        params[key.strip().replace("-", "_").replace(".", "__")] = parse_value(text.strip())
    return params


def parse_value(text: str) -> Any:
    """Parse `text` as a TOML value, or as a Python number, Boolean or None; else return it."""
    for parse in (lambda: tomllib.loads(f"value = {text}")["value"], lambda: float(text)):
        try:
            return _replace_nested(parse(), NONE_IN_TOML, None)
        except ValueError:
            continue
    return {"True": True, "False": False, NONE_IN_TOML: None}.get(text, text)
