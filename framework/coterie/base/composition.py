"""Building an estimator's stages from names, dicts, instances and functions."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import permutations
from typing import Any, Protocol, runtime_checkable

import attrs
import numpy as np
from sklearn.base import clone

from coterie.compute.introspection import get_signature
from coterie.data import DataKind
from coterie.errors import ClusteringWarning, CoterieError, ParameterError
from coterie.messages import format_unknown_name
from coterie.parameters import is_auto
from coterie.registry.discovery import get_registry
from coterie.stages.base import get_stage_params
from coterie.stages.kinds import KINDS, Kind
from coterie.stages.partitioners import ClustererPartitioner
from coterie.stages.similarities.scipy_metric import is_scipy_name

# A name, a dict of "name" and parameters, an instance or a function.
type StageSpec = Any

# scikit-learn's defaults that are nondeterministic or emit a warning, and their replacements.
DEFAULT_OVERRIDES = {"random_state": (None, 0), "copy": ("warn", True)}


@attrs.frozen
class Slot:
    """An estimator parameter that takes a stage.

    Attributes
    ----------
    kind : str
        "similarity", "search", "potential", "partitioner", "graph", "merge", "test", "peak-stop"
        or "merge-stop".
    auto : str or dict, optional
        The stage that "auto" resolves to. If that is a stopping rule, it is replaced by
        "n-clusters" if the estimator's ``n_clusters`` is set.
    shorthands : dict
        Maps a parameter of the stage to the estimator's parameter that sets it.
    defaults : dict
        Values for parameters of the stage. Like shorthands, they apply where the stage has such a
        parameter, and the user hasn't set it on the stage itself.
    select_auto : callable, optional
        ``select_auto(estimator)`` returns the stage to use instead of `auto`, where that depends on
        the estimator's other parameters.
    """

    kind: str
    auto: StageSpec = None
    shorthands: Mapping[str, str] = attrs.Factory(dict)
    defaults: Mapping[str, Any] = attrs.Factory(dict)
    select_auto: Callable[[Any], StageSpec] | None = None


@runtime_checkable
class HasStageSlots(Protocol):
    """An estimator that declares which of its parameters are stages."""

    @property
    def stage_slots(self) -> Mapping[str, Slot]:
        """The slots, by parameter name."""


@runtime_checkable
class RestrictsDataKinds(Protocol):
    """A stage that declares the kinds of rows that it supports. It need not derive from `Stage`."""

    accepts: frozenset[DataKind]


@runtime_checkable
class DeclaresConflicts(Protocol):
    """A stage that may be incompatible with others. It need not derive from `Stage`."""

    def conflict(self, other: Any) -> str | None:
        """Return why this stage can't be combined with `other`, or None if it can."""


_get_cached_signature: Callable[[Any], inspect.Signature] = cache(get_signature)


def get_default_params(factory: Callable[..., Any]) -> dict[str, Any]:
    """Return the default value of each named parameter of `factory`."""
    parameters = _get_cached_signature(factory).parameters.values()
    return {each.name: each.default for each in parameters if each.kind != each.VAR_KEYWORD}


def require_known(names: Iterable[str], known: Mapping[str, Any], owner: str) -> None:
    """Raise a `ParameterError` that names `owner` if one of `names` is not in `known`."""
    for name in names:
        if name not in known:
            raise ParameterError(format_unknown_name(f"{owner} parameter", name, list(known)))


def is_same_value(a: Any, b: Any) -> bool:
    """Return whether two parameter values, which may be arrays, are equal."""
    return a is b or np.array_equal(a, b)


def with_setting(spec: StageSpec, path: str, value: Any) -> StageSpec:
    """Return a copy of `spec` with the parameter `path` set; ``a__b`` is ``b`` of stage ``a``."""
    if hasattr(spec, "set_params") and not isinstance(spec, type):
        return clone(spec).set_params(**{path: value})
    name, _, rest = path.partition("__")
    is_instance = attrs.has(type(spec))
    if is_instance:
        params = get_stage_params(spec)
        require_known([name], params, type(spec).__name__)
    else:
        params = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    params[name] = with_setting(params.get(name, {}), rest, value) if rest else value
    return type(spec)(**params) if is_instance else params


def build_stages(estimator: Any) -> dict[str, Any]:
    """Build the stage in each of ``estimator.stage_slots``, and validate the combination."""
    stages, labels, used_shorthands = {}, {}, set[str]()
    for name, slot in estimator.stage_slots.items():
        head, params = _read_slot(estimator, name, slot)
        kind = KINDS[slot.kind]
        labels[name] = f"{name} {_format_label(head)!r}"
        build = _bind(kind, head, params, _get_inherited_values(estimator, slot))
        stages[name], arguments = build(), build.keywords
        for param, source in slot.shorthands.items():
            if param in arguments and is_same_value(arguments[param], getattr(estimator, source)):
                used_shorthands.add(source)
        if not isinstance(stages[name], kind.protocol):
            raise ParameterError(
                f"The {labels[name]} can't be used in {type(estimator).__name__}, because it "
                f"doesn't {kind.job}: see the {kind.protocol_name} protocol."
            )
    _reject_conflicts(stages, labels)
    _warn_about_unused_shorthands(estimator, used_shorthands, labels)
    return stages


def build_stage(kind: str, spec: StageSpec) -> Any:
    """Build one stage outside any estimator. `kind` is as for `Slot`."""
    return _bind(KINDS[kind], *_split_spec(spec), {})()


def build_slot(estimator: Any, name: str) -> Any:
    """Build the stage in one of ``estimator.stage_slots``, without validating the combination."""
    slot = estimator.stage_slots[name]
    head, params = _read_slot(estimator, name, slot)
    return _bind(KINDS[slot.kind], head, params, _get_inherited_values(estimator, slot))()


def get_nested_params(estimator: HasStageSlots) -> dict[str, Any]:
    """Return the parameters that `estimator` passes to its stages, keyed like ``test__alpha``.

    A slot with an invalid value is omitted, because only `fit` validates parameters.
    """
    nested_params: dict[str, Any] = {}
    for name, slot in estimator.stage_slots.items():
        with suppress(CoterieError):
            head, params = _read_slot(estimator, name, slot)
            build = _bind(KINDS[slot.kind], head, params, _get_inherited_values(estimator, slot))
            params = get_default_params(build.func) | build.keywords
            if build.func is ClustererPartitioner:
                params = params["clusterer"].get_params()
            nested_params |= {f"{name}__{param}": value for param, value in params.items()}
    return nested_params


def get_accepted_kinds(stage: Any) -> frozenset[DataKind]:
    """Return the kinds of rows that `stage` supports; all of them, unless it declares otherwise."""
    return frozenset(stage.accepts if isinstance(stage, RestrictsDataKinds) else DataKind)


def _get_inherited_values(estimator: Any, slot: Slot) -> dict[str, Any]:
    """Return the values that the slot's defaults and shorthands supply to its stage."""
    shorthands = {param: getattr(estimator, source) for param, source in slot.shorthands.items()}
    return {**slot.defaults, **shorthands}


def _split_spec(spec: StageSpec) -> tuple[Any, dict[str, Any]]:
    params = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    return params.pop("name", None), params


def _read_slot(estimator: Any, name: str, slot: Slot) -> tuple[Any, dict[str, Any]]:
    """Return the name or object in a slot, with "auto" and defaults resolved, and its params."""
    head, params = _split_spec(getattr(estimator, name))
    if head is None:
        head = get_default_params(type(estimator))[name]
    if is_auto(head) and slot.auto is not None:
        head, auto_params = _split_spec(
            slot.select_auto(estimator) if slot.select_auto else slot.auto
        )
        params = auto_params | params
    is_default_stop = KINDS[slot.kind].registered_as == "stop" and head == slot.auto
    if is_default_stop and params.keys() <= {"n_clusters"} and estimator.n_clusters is not None:
        head = "n-clusters"
    return head, params


def _format_label(head: Any) -> str:
    return head if isinstance(head, str) else getattr(head, "__name__", type(head).__name__)


def _bind(kind: Kind, head: Any, params: dict[str, Any], inherited: dict[str, Any]) -> partial[Any]:
    """Return the factory of `head`, bound to `params` and the `inherited` values that it takes."""
    label = _format_label(head)
    takes_clusterers = kind.registered_as == "partitioner"
    if isinstance(head, str):
        kinds = [kind.registered_as, "algorithm"] if takes_clusterers else [kind.registered_as]
        if takes_clusterers and head.startswith("algorithm:"):  # "kmeans" exists as both kinds
            head, kinds = head.removeprefix("algorithm:"), ["algorithm"]
        if kind.registered_as == "similarity" and is_scipy_name(head):
            head, params = "scipy", params | {"metric": head}
        head = get_registry().find(head, *kinds).factory
    if takes_clusterers and hasattr(head, "fit_predict"):
        return partial(ClustererPartitioner, clusterer=configure_estimator(head, params))
    if isinstance(head, type):
        factory: Callable[..., Any] = head
    elif attrs.has(type(head)):
        factory, defaults = type(head), get_default_params(type(head))
        changed = {
            k: v for k, v in get_stage_params(head).items() if not is_same_value(v, defaults[k])
        }
        params = changed | params
    elif callable(head):
        factory, params = kind.select_adapter(head), {"function": head, **params}
    else:
        require_known(params, {}, label)
        return partial(lambda: head)

    known = get_default_params(factory)
    require_known(params, known, label)
    params = {name: value for name, value in inherited.items() if name in known} | params
    if missing := [k for k, v in (known | params).items() if v is inspect.Parameter.empty]:
        raise ParameterError(f"The {kind.registered_as} {label!r} needs {', '.join(missing)}.")
    return partial(factory, **params)


def build_similarity(estimator: Any) -> Any:
    """Build the similarity stage of `estimator` alone, or return None if it has no such slot."""
    if (slot := estimator.stage_slots.get("similarity")) is None:
        return None
    head, params = _read_slot(estimator, "similarity", slot)
    return _bind(KINDS[slot.kind], head, params, dict(slot.defaults))()


def get_data_kind(estimator: Any) -> DataKind:
    """Return the kind of rows that `estimator` clusters, as its similarity, if any, determines."""
    similarity = build_similarity(estimator)
    return DataKind((estimator if similarity is None else similarity).data_kind)


def _reject_conflicts(stages: dict[str, Any], labels: dict[str, str]) -> None:
    for (name, stage), (other_name, other) in permutations(stages.items(), 2):
        reason = stage.conflict(other) if isinstance(stage, DeclaresConflicts) else None
        if other_name == "similarity" and other.data_kind not in get_accepted_kinds(stage):
            kinds = " or ".join(sorted(get_accepted_kinds(stage)))
            reason = f"it needs {kinds} data, not {other.data_kind} data"
        if reason:
            raise ParameterError(
                f"The {labels[name]} can't be used with the {labels[other_name]}: {reason}. "
                "Replace one of them; `coterie plugins` lists the stages."
            )


def _warn_about_unused_shorthands(
    estimator: Any, used_shorthands: set[str], labels: dict[str, str]
) -> None:
    defaults = get_default_params(type(estimator))
    for name, slot in estimator.stage_slots.items():
        for source in set(slot.shorthands.values()) - used_shorthands:
            if not is_same_value(value := getattr(estimator, source), defaults[source]):
                message = f"{source}={value!r} has no effect with the {labels[name]} as given."
                warnings.warn(message, ClusteringWarning, stacklevel=5)


def configure_estimator(algorithm: Any, params: Mapping[str, Any]) -> Any:
    """Return a new estimator from a class or an instance, with `params` and a default seed."""
    if hasattr(algorithm, "fit") and not isinstance(algorithm, type):
        estimator = clone(algorithm)
    else:
        estimator = algorithm()
    known = estimator.get_params(deep=False) | getattr(estimator, "named_steps", {})
    require_known([path.partition("__")[0] for path in params], known, type(estimator).__name__)
    overrides = {
        name: new for name, (old, new) in DEFAULT_OVERRIDES.items() if known.get(name, new) == old
    }
    return estimator.set_params(**{**overrides, **params})
