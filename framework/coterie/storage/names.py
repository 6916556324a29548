"""The stable names of classes and functions. A model file can refer to nothing else."""

from typing import Any

from sklearn import decomposition, impute, pipeline, preprocessing

import coterie.storage.migrations
import coterie.tables  # noqa: F401 - importing the module registers its stored classes
from coterie.errors import ParameterError
from coterie.registry.discovery import HOOKS, get_registry, make_unregistered_error
from coterie.registry.records import RECORDS
from coterie.stages.kinds import KINDS
from coterie.stages.partitioners import ClustererPartitioner

RECORD = "record"

# The transformers that commonly precede a clusterer in a pipeline.
SCIKIT_LEARN_CLASSES = (
    decomposition.PCA,
    impute.SimpleImputer,
    pipeline.Pipeline,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.Normalizer,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)


def _list_records() -> dict[str, Any]:
    get_registry()  # imports the plugins, which registers their stored classes
    return {
        **{f"sklearn.{step.__name__}": step for step in SCIKIT_LEARN_CLASSES},
        **{f"function-{name}": kind.adapter for name, kind in KINDS.items()},
        "clusterer-partitioner": ClustererPartitioner,
        **RECORDS,
    }


def find_reference(factory: Any, expected_kind: str | None) -> dict[str, str]:
    """Return the kind, name and package by which a file refers to a class or function."""
    package = factory.__module__.partition(".")[0]
    for name, record in _list_records().items():
        if record is factory:
            return {"kind": RECORD, "name": name, "package": package}
    for kind in HOOKS:
        for entry in get_registry().get_entries(kind):
            if entry.has_factory(factory):
                return {"kind": kind, "name": entry.name, "package": entry.package}
    if expected_kind:
        raise make_unregistered_error(factory, expected_kind)
    raise ParameterError(
        f"The model contains a {factory.__name__} (from {package}), which a model file can't "
        "store. If the class is yours, mark it with @coterie.stored('a-stable-name')."
    )


def find_factory(kind: str, name: str) -> Any:
    """Return the class or function that `find_reference` named, or None if it is unknown."""
    if kind == RECORD:
        return _list_records().get(name)
    is_registered = any(entry.name == name for entry in get_registry().get_entries(kind))
    return get_registry().find(name, kind).factory if is_registered else None
