"""The registry, which finds stages and algorithms by name."""

import importlib.util
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import pluggy

from coterie.errors import ParameterError, PluginError
from coterie.hookspecs import Hooks
from coterie.messages import format_unknown_name

HOOKS = {
    "algorithm": "coterie_algorithms",
    "similarity": "coterie_similarities",
    "search": "coterie_searches",
    "potential": "coterie_potentials",
    "partitioner": "coterie_partitioners",
    "graph": "coterie_graphs",
    "merge": "coterie_merge_criteria",
    "test": "coterie_pair_tests",
    "stop": "coterie_stopping_rules",
    "metric": "coterie_metrics",
    "diagnostic": "coterie_diagnostics",
}
BUILT_IN_MODULES = (
    "coterie.registry.baselines",
    "coterie.engines",
    "coterie.metrics",
    "coterie.stages.criteria",
    "coterie.stages.graphs",
    "coterie.stages.pair_tests",
    "coterie.stages.partitioners",
    "coterie.stages.potentials",
    "coterie.stages.searches",
    "coterie.stages.similarities",
    "coterie.stages.stopping",
)

_resolve: Callable[[str], Callable[..., Any]] = cache(resolve_name)


class Entry(NamedTuple):
    """A registered stage or algorithm, and the package that provides it."""

    kind: str
    name: str
    target: Callable[..., Any] | str
    package: str

    @property
    def factory(self) -> Callable[..., Any]:
        """The class or function. A "module:name" target is imported on first access."""
        return _resolve(self.target) if isinstance(self.target, str) else self.target

    def has_factory(self, factory: object) -> bool:
        """Return whether this entry's factory is `factory`, without importing its module."""
        if not isinstance(self.target, str):
            return self.target is factory
        return self.target.partition(":")[0] in sys.modules and self.factory is factory


class Registry:
    """The registered names. A plugin that fails to load is recorded in `failures` and skipped."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}
        self.files: list[Path] = []
        self.unpackaged: dict[tuple[str, str], Entry] = {}
        self._manager = pluggy.PluginManager("coterie")
        self._manager.add_hookspecs(Hooks)
        self._hook_entries: dict[str, list[Entry]] = {}
        # The key holds `id(factory)`, which stays valid because the entry references the factory.
        self._entries_by_factory: dict[tuple[str, int], Entry] = {}
        installed = [f"{e.module}:{e.attr or ''}" for e in entry_points(group="coterie")]
        self._is_installed = bool(installed)
        for target in dict.fromkeys([*(f"{module}:" for module in BUILT_IN_MODULES), *installed]):
            with self._record_failure(name := target.replace(":", ".").rstrip(".")):
                self.add_plugin(resolve_name(target), name)

    def add_plugin(self, plugin: object, name: str) -> None:
        """Register the hooks of a module or object, replacing any plugin called `name`."""
        self._hook_entries.clear()
        self._entries_by_factory.clear()
        self._manager.unregister(name=name)
        try:
            self._manager.register(plugin, name)
            self._manager.check_pending()
        except pluggy.PluginValidationError as error:
            self._manager.unregister(name=name)
            raise PluginError(f"{error}. The hooks are {', '.join(HOOKS.values())}.") from None

    def add(self, kind: str, name: str, factory: Callable[..., Any]) -> None:
        """Register one class or function. A repeated call replaces it, as notebooks need."""
        entry = Entry(require_kind(kind), name, factory, getattr(factory, "__module__", "__main__"))
        if conflicts := [other for other in self._get_hook_entries(kind) if other.name == name]:
            raise _make_conflict_error([*conflicts, entry])
        self.unpackaged[kind, name] = entry
        self._entries_by_factory.clear()

    def get_entries(self, kind: str) -> list[Entry]:
        """Return the entries of `kind`, sorted by name."""
        unpackaged = [entry for entry in self.unpackaged.values() if entry.kind == kind]
        entries = [*self._get_hook_entries(kind), *unpackaged]
        return sorted(entries, key=lambda entry: (entry.name, entry.package))

    def find(self, name: str, *kinds: str) -> Entry:
        """Return the entry called `name` from the first of `kinds` that has one."""
        known = defaultdict[str, list[Entry]](list)
        for kind in kinds:
            for entry in self.get_entries(kind):
                known[entry.name].append(entry)
            if len(matches := known.get(name, [])) > 1:
                raise _make_conflict_error(matches)
            if matches:
                return matches[0]
        raise ParameterError(self._describe_missing_name(name, kinds[0], list(known)))

    def get_name(self, factory: object, kind: str) -> str:
        """Return the name under which `factory` is registered as `kind`."""
        if (key := (kind, id(factory))) not in self._entries_by_factory:
            found = [entry for entry in self.get_entries(kind) if entry.has_factory(factory)]
            if not found:
                raise make_unregistered_error(factory, kind)
            self._entries_by_factory[key] = found[0]
        return self._entries_by_factory[key].name

    def _get_hook_entries(self, kind: str) -> list[Entry]:
        if kind not in self._hook_entries:
            entries = []
            for hook in getattr(self._manager.hook, HOOKS[kind]).get_hookimpls():
                package = hook.plugin_name.partition(".")[0]
                with self._record_failure(hook.plugin_name):
                    targets = hook.function().items()
                    entries += [Entry(kind, name, target, package) for name, target in targets]
            self._hook_entries[kind] = entries
        return self._hook_entries[kind]

    @contextmanager
    def _record_failure(self, plugin: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.failures[plugin] = f"{type(error).__name__}: {error}"

    def _describe_missing_name(self, name: str, kind: str, known: list[str]) -> str:
        if not self._is_installed:
            return (
                f"The {kind} {name!r} can't be looked up: plugins are found through entry points, "
                "and coterie is not installed. Run `pip install -e .` in its source directory."
            )
        failures = (
            f" The plugin {plugin} failed to load ({reason})."
            for plugin, reason in self.failures.items()
        )
        return format_unknown_name(kind, name, known) + "".join(failures)


def _make_conflict_error(matches: list[Entry]) -> PluginError:
    packages = " and ".join(entry.package for entry in matches)
    return PluginError(
        f"The {matches[0].kind} name {matches[0].name!r} is claimed by {packages}. "
        "Rename one, or uninstall it."
    )


def require_kind(kind: str) -> str:
    """Return `kind`, or raise a `ParameterError` if no hook registers that kind."""
    if kind not in HOOKS:
        raise ParameterError(format_unknown_name("kind", kind, list(HOOKS)))
    return kind


def make_unregistered_error(factory: object, kind: str) -> ParameterError:
    """Return the error for saving or exporting a `factory` that has no registered name."""
    label = getattr(factory, "__name__", repr(factory))
    return ParameterError(
        f"The {kind} {label} has no registered name, so it can't be saved or exported. Call "
        f"coterie.register({kind!r}, 'my-name', {label}) first, here and wherever it is loaded."
    )


@cache
def get_registry() -> Registry:
    """Return the process-wide registry, which loads the installed plugins on first use."""
    return Registry()


def register[Factory: Callable[..., Any]](
    kind: str, name: str, factory: Factory | None = None
) -> Any:
    """Register a stage or an algorithm under a name, without packaging it as a plugin.

    Parameters
    ----------
    kind : str
        "similarity", "search", "potential", "partitioner", "graph", "merge", "test", "stop",
        "algorithm", "metric" or "diagnostic".
    name : str
        The name by which recipes, saved models and the command line refer to it.
    factory : class or function, optional
        The object to register. Omit it to use `register` as a decorator.

    Returns
    -------
    class, function or decorator
        `factory` itself, or a decorator that registers its argument.
    """

    def add(factory: Factory) -> Factory:
        get_registry().add(kind, name, factory)
        return factory

    return add if factory is None else add(factory)


def load_plugin(path: str | Path) -> None:
    """Execute a Python file that implements hooks or calls `register`, and register its names.

    Parameters
    ----------
    path : str or Path
        The file. Loading it again replaces its earlier registrations.

    Raises
    ------
    PluginError
        If `path` is not a Python file, raises an exception, or implements an unknown hook.
    """
    path = Path(path).resolve()
    name = f"coterie_plugin_{path.stem}"  # a file called test.py must not shadow a module
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None or not path.is_file():
        raise PluginError(f"The plugin {path} is not a Python file.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise PluginError(f"{path} failed to load: {type(error).__name__}: {error}") from error
    get_registry().add_plugin(module, name)
    if path not in get_registry().files:
        get_registry().files.append(path)
