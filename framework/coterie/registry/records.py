"""Stable names for the classes in a model file, and migrations of their saved form."""

from collections.abc import Callable
from typing import Any, NamedTuple

from attrs import define

from coterie.errors import PluginError


@define
class SavedObject:
    """An object as a model file describes it, before it is constructed.

    Attributes
    ----------
    factory : class or None
        The class to construct. It is None for a stored name that no longer has a class.
    params : dict
        The arguments of the constructor.
    state : dict
        The fitted attributes.
    """

    factory: type | None
    params: dict[str, Any]
    state: dict[str, Any]


type Migrate = Callable[[SavedObject], None]


class Migration(NamedTuple):
    """A function that updates the saved objects of `target` from one format to the next."""

    target: type | str
    from_format: int
    migrate: Migrate


RECORDS: dict[str, type] = {}
MIGRATIONS: list[Migration] = []


def stored[Record: type](name: str) -> Callable[[Record], Record]:
    """Allow an attrs class, a named tuple, an enum or an estimator in a saved model.

    Parameters
    ----------
    name : str
        The name that the file holds, so that the class can be moved or renamed.

    Returns
    -------
    callable
        A class decorator.
    """

    def register_record(record: Record) -> Record:
        previous, current = (
            f"{each.__module__}.{each.__name__}" for each in (RECORDS.get(name, record), record)
        )
        if previous != current:  # a module that is executed again redefines its own classes
            raise PluginError(f"{previous} and {current} are both stored as {name!r}. Rename one.")
        RECORDS[name] = record
        return record

    return register_record


def migration(target: type | str, *, from_format: int) -> Callable[[Migrate], Migrate]:
    """Register a function that updates a `SavedObject` in place when an older file is loaded.

    The objects inside its ``params`` and ``state`` are already migrated and constructed.

    Parameters
    ----------
    target : class or str
        The class to migrate, with its subclasses, or a stored name that no longer has a class.
        For a name, the function sets ``factory``.
    from_format : int
        The last format version of model files that needs the migration.

    Returns
    -------
    callable
        A function decorator.
    """

    def register_migration(migrate: Migrate) -> Migrate:
        MIGRATIONS.append(Migration(target, from_format, migrate))
        return migrate

    return register_migration
