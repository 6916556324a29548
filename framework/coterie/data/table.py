"""A table whose columns have roles and converted values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from attrs import evolve, field, frozen

from coterie.arrays import Ints
from coterie.data.cells import normalize_columns
from coterie.data.containers import mark_typed
from coterie.data.conversion import cast_numbers, convert_column, convert_columns
from coterie.data.long_form import group_items, infer_basket_roles
from coterie.data.ordinals import describe_levels, find_ordinal_levels
from coterie.data.roles import Column, Role, RoleSpec, is_baskets, require_features
from coterie.data.sheet import Sheet
from coterie.data.text import find_name, format_label
from coterie.data.type_inference import infer_roles
from coterie.errors import DataError, ParameterError
from coterie.messages import format_count

OTHER_CLASSES = Column(Role.IGNORE, "the file's classes")
USER_COLUMNS = {role: Column(role, "as asked" if role is Role.IGNORE else "") for role in Role}


@frozen(eq=False)
class Table:
    """A file or a data frame whose columns have been assigned roles and converted.

    Attributes
    ----------
    frame : DataFrame
        The columns to cluster on: floats with NaN, categories, Booleans, sequences, or sets of
        items. A file's rows are numbered as in a spreadsheet.
    labels : Series or None
        The reference classes, as a categorical column in which a blank cell is missing.
    columns : dict of str to Column
        The role of every column.
    notes : list of str
        The rows that were skipped, and the cells that were not read as they are written.
    levels : dict of str to list of str
        The order of each ordinal column whose values were converted to ranks, from 1.
    """

    frame: pd.DataFrame
    labels: pd.Series | None
    columns: dict[str, Column]
    notes: list[str]
    sheet: Sheet = field(repr=False)
    row_indices: Ints | range = field(repr=False)  # each sheet row's index in `frame`, or -1
    levels: dict[str, list[str]] = field(factory=dict)

    @property
    def features(self) -> pd.DataFrame | list[frozenset[str]]:
        """`frame`, or a list of sets if its only column holds baskets."""
        return self.frame.iloc[:, 0].tolist() if is_baskets(self.roles) else self.frame

    @property
    def roles(self) -> dict[str, Role]:
        """The roles of the columns from which `frame` is built."""
        unused = {Role.LABEL, Role.IGNORE}
        return {name: role for name, (role, _) in self.columns.items() if role not in unused}

    @property
    def sequence_columns(self) -> list[str]:
        """The names of the columns that are converted to k-mers."""
        return [name for name, column in self.columns.items() if column.role is Role.SEQUENCE]


def build_table(sheet: Sheet, roles: Mapping[str, RoleSpec], *, infer: bool = True) -> Table:
    """Assign a role to each column of a sheet, and convert its cells.

    Parameters
    ----------
    sheet : Sheet
    roles : dict of str to Role
        The roles that the user has set. A list is the order of an ordinal column.
    infer : bool, default=True
        Whether to infer the roles of the other columns. If False, they are ignored.

    Returns
    -------
    Table
    """
    if sheet.cells.empty:
        raise DataError("The table has no rows, or no columns.")
    cells = normalize_columns(sheet.cells)
    names = cells.columns.tolist()
    known_names = set(names)
    roles = {
        name: role
        for label, role in roles.items()
        for name in ([label] if label in known_names else _find_columns(label, names))
    }
    columns, notes = _assign_roles(evolve(sheet, cells=cells), roles, infer)
    row_indices: Ints | range = range(len(cells))
    if basket := _find_single_column(columns, Role.BASKET):
        for name, (role, _) in columns.items():
            if role.is_feature and role is not Role.ITEMS:
                columns[name] = Column(Role.IGNORE, "not part of a basket")
        if (item := _find_single_column(columns, Role.ITEMS)) is None:
            raise ParameterError(f"The basket column {basket!r} also requires --role NAME=items.")
        cells, row_indices = group_items(cells, basket, item)
        if n_skipped := int(np.count_nonzero(row_indices < 0)):
            notes.append(f"Skipped {format_count(n_skipped, 'row')} with no value in {basket!r}.")
    label = _find_single_column(columns, Role.LABEL)
    labels = convert_column(cells[label], Role.LABEL)[0] if label else None
    require_features(columns)
    features = {name: role for name, (role, _) in columns.items() if role.is_feature}
    levels = find_ordinal_levels(
        cells, {name: roles.get(name, role) for name, role in features.items()}
    )
    frame, text_notes = convert_columns(
        cells[list(features)], features, sheet.decimal, levels=levels, day_first=sheet.day_first
    )
    frame, number_notes = cast_numbers(frame)
    notes = [*sheet.notes, *notes, *describe_levels(levels), *text_notes, *number_notes]
    return Table(mark_typed(frame), labels, columns, notes, sheet, row_indices, levels)


def _assign_roles(
    sheet: Sheet, roles: Mapping[str, RoleSpec], infer: bool
) -> tuple[dict[str, Column], list[str]]:
    cells = sheet.cells
    columns = dict.fromkeys(cells.columns.tolist(), Column(Role.IGNORE, "not in the model"))
    user_columns = {name: USER_COLUMNS[Role.named(role)] for name, role in roles.items()}
    if not infer:
        return columns | user_columns, []
    has_label = Column(Role.LABEL) in user_columns.values()
    for name, column in sheet.default_roles.items():
        is_replaced = has_label and column.role is Role.LABEL
        if name in columns:
            user_columns.setdefault(name, OTHER_CLASSES if is_replaced else column)
    remaining = cells.drop(columns=list(user_columns))
    inferred = infer_roles(remaining, has_user_dtypes=sheet.has_user_dtypes)
    if any(role.is_feature or role is Role.BASKET for role, _ in user_columns.values()):
        return columns | inferred | user_columns, []
    basket_columns, notes = infer_basket_roles(remaining, inferred)
    return columns | inferred | basket_columns | user_columns, notes


def _find_columns(label: object, names: list[str]) -> list[str]:
    """Return the column that has `label`, or the columns into which that one was expanded."""
    if isinstance(label, int) and f"x{label}" in names:
        return [f"x{label}"]
    members = [name for name in names if name.startswith(f"{label}[")]
    return members or [find_name(format_label(label), names)]


def _find_single_column(columns: dict[str, Column], role: Role) -> str | None:
    names = [name for name, column in columns.items() if column.role is role]
    if len(names) > 1:
        raise ParameterError(f"Only one column can have the role {role.value!r}, not {names}.")
    return names[0] if names else None
