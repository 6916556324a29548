"""Reading an experiment from a TOML file."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from coterie.base.composition import get_default_params, require_known
from coterie.errors import ParameterError
from coterie.experiments.estimators import add_module_directory
from coterie.experiments.experiment import compare
from coterie.experiments.sources import NAMED
from coterie.recipes import read_recipe


def read_experiment(path: str | PathLike[str]) -> dict[str, Any]:
    """Read the arguments of `compare` from a TOML file.

    Parameters
    ----------
    path : str or Path
        The file. Its keys are the parameters of `compare`, and its paths are relative to it.
        If the module of a "module:Class" is beside it, that directory joins ``sys.path``.

    Returns
    -------
    dict
        The keyword arguments for `compare`.
    """
    path = Path(path)
    arguments = read_recipe(path)
    require_known(arguments, get_default_params(compare), "experiment")
    if missing := [name for name in ("algorithms", "datasets") if name not in arguments]:
        raise ParameterError(
            f'{path} needs a list of {missing[0]}, such as {missing[0]} = ["..."].'
        )

    algorithms, datasets = arguments["algorithms"], arguments["datasets"]
    arguments["algorithms"] = _map_specs(
        partial(_locate_algorithm, path.parent), algorithms, "name"
    )
    arguments["datasets"] = _map_specs(partial(_locate_dataset, path.parent), datasets, "source")
    if grid := arguments.get("grid"):
        is_list = isinstance(grid, list)
        arguments["grid"] = list(map(_flatten_grid, grid)) if is_list else _flatten_grid(grid)
    if plugins := arguments.get("plugins"):
        paths = plugins if isinstance(plugins, list) else [plugins]
        arguments["plugins"] = [path.parent / str(plugin) for plugin in paths]
    if "folder" in arguments:
        arguments["folder"] = path.parent / arguments["folder"]
    return arguments


def _map_specs(function: Callable[[Any], Any], specs: Any, required_key: str) -> Any:
    """Apply `function` to one spec, a list, or a dict by name, which lacks `required_key`."""
    if isinstance(specs, Mapping) and required_key not in specs:
        return {name: function(spec) for name, spec in specs.items()}
    return [function(spec) for spec in (specs if isinstance(specs, list) else [specs])]


def _locate_algorithm(directory: Path, spec: Any) -> Any:
    add_module_directory(spec, directory)
    return directory / spec if isinstance(spec, str) and spec.endswith(".toml") else spec


def _locate_dataset(directory: Path, spec: Any) -> Any:
    if isinstance(spec, Mapping) and "source" in spec:
        return {**spec, "source": _locate_dataset(directory, spec["source"])}
    is_path = isinstance(spec, str) and (spec not in NAMED or (directory / spec).is_file())
    return directory / spec if is_path else spec


def _flatten_grid(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten the nested tables that TOML makes of ``test.alpha`` to keys like ``test__alpha``."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        path = prefix + key.replace(".", "__")
        is_nested = isinstance(value, Mapping) and "name" not in value
        flat |= _flatten_grid(value, f"{path}__") if is_nested else {path: value}
    return flat
