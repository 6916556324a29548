"""Construction of a model from the JSON values of any format version."""

import inspect
from collections.abc import Callable
from typing import Any

from attrs import frozen
from numpy.typing import NDArray

from coterie.errors import PluginError
from coterie.registry.records import MIGRATIONS, Migration, SavedObject
from coterie.storage.codecs import CODECS
from coterie.storage.fitted_attributes import require_fitted_attributes
from coterie.storage.names import find_factory


@frozen
class Deserializer:
    """Reads the values that `serialize` wrote in `format_version`, and migrates them."""

    read_array: Callable[[int], NDArray[Any]]
    format_version: int

    def deserialize(self, node: Any) -> Any:
        """Return the value that `node` describes."""
        match node:
            case list():
                return [self.deserialize(item) for item in node]
            case {"array": int(index)}:
                return self.read_array(index)
            case {"value": tag, "parts": parts}:
                return CODECS[tag].join(*self.deserialize(parts))
            case {"named": reference}:
                if factory := find_factory(reference["kind"], reference["name"]):
                    return factory
                raise _make_missing_error(**reference)
            case {"object": reference, "params": params, "state": state}:
                return self._build_object(params, state, **reference)
            case dict():
                raise ValueError(f"unknown entry with keys {list(node)}")
        return node

    def _build_object(
        self, params: dict[str, Any], state: dict[str, Any], kind: str, name: str, package: str
    ) -> Any:
        factory = find_factory(kind, name)
        migrations = self._select_migrations(factory or name)
        if factory is None and not migrations:
            raise _make_missing_error(kind, name, package)
        saved = SavedObject(
            factory,
            {key: self.deserialize(item) for key, item in params.items()},
            {key: self.deserialize(item) for key, item in state.items()},
        )
        for migration in migrations:
            migration.migrate(saved)
        if not inspect.isclass(saved.factory):
            raise ValueError(f"{name!r} is not a class")
        try:
            instance = saved.factory(**saved.params)
        except TypeError as error:
            raise PluginError(
                f"The model's {name!r} is incompatible with the installed {package} ({error}). "
                "Install the version that saved it."
            ) from error
        if saved.state:
            vars(instance).update(saved.state)
            require_fitted_attributes(instance, name, package)
        return instance

    def _select_migrations(self, target: Any) -> list[Migration]:
        """Return the migrations that a class or a retired name needs, oldest format first."""
        targets = target.__mro__ if inspect.isclass(target) else [target]
        pending = (each for each in MIGRATIONS if each.from_format >= self.format_version)
        selected = (each for each in pending if each.target in targets)
        return sorted(selected, key=lambda each: each.from_format)


def _make_missing_error(kind: str, name: str, package: str) -> PluginError:
    return PluginError(
        f"The model needs the {kind} {name!r}, from {package}. Install that plugin, or register "
        "it as it was when the model was saved (--plugin FILE.py on the command line)."
    )
