"""The roles that a column can have."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from coterie.errors import DataError, ParameterError
from coterie.messages import format_list

type RoleSpec = str | Sequence[object]
"""The name of a role, or the levels of an ordinal column from the lowest to the highest."""


class Role(StrEnum):
    """How a column is used."""

    NUMBER = "number"
    CATEGORY = "category"
    ORDINAL = "ordinal"
    """An ordered category, such as an answer from "never" to "always", converted to its rank."""
    CODE = "code"
    """A case-sensitive category, such as a genotype."""
    DATE = "date"
    """A date, converted to a number of days."""
    SEQUENCE = "sequence"
    """A string of letters, compared by its k-mers."""
    ITEMS = "items"
    """A list of items in each cell, or one item in each row if there is a basket column."""
    BASKET = "basket"
    """A key: rows with the same value form one basket."""
    LABEL = "label"
    """The reference classes, which are used only for scoring."""
    IGNORE = "ignore"

    @classmethod
    def named(cls, name: RoleSpec) -> Role:
        """Return the role called `name`, or "ordinal" for a list; or raise a `ParameterError`."""
        try:
            return cls.ORDINAL if isinstance(name, list | tuple) else cls(str(name))
        except ValueError:
            raise ParameterError(f"There is no role {name!r}. Use {', '.join(cls)}.") from None

    @property
    def is_feature(self) -> bool:
        """Whether a column with this role is clustered on."""
        return self not in ("basket", "label", "ignore")


class Column(NamedTuple):
    """The role of a column and, if it is ignored, the reason."""

    role: Role
    reason: str = ""


ROW_INDEX = Column(Role.IGNORE, "the index")


def is_baskets(roles: Mapping[str, RoleSpec]) -> bool:
    """Return whether the only feature column in `roles` has the role "items"."""
    features = (role for role in roles.values() if Role.named(role).is_feature)
    return list(islice(features, 2)) == [Role.ITEMS]


def describe_columns(columns: Mapping[str, Column], roles: Collection[Role] = tuple(Role)) -> str:
    """List the columns that have one of `roles`, with the role or the reason for ignoring each."""
    selected = ((name, column) for name, column in columns.items() if column.role in roles)
    return format_list(f"{name!r} ({reason or role})" for name, (role, reason) in selected)


def require_features(columns: Mapping[str, Column]) -> None:
    """Raise a `DataError` if none of `columns` is a feature."""
    if not any(column.role.is_feature for column in columns.values()):
        raise DataError(
            f"No column is left to cluster on: {describe_columns(columns)}. Assign a role with "
            "--role NAME=category or TableClusterer(roles=...), or pass --baskets if each line "
            "of a file is a list of items."
        )
