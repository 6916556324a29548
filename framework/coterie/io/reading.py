"""Reading a file of any supported format into a `Table`."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike

from attrs import evolve

from coterie.data.roles import Column, Role, RoleSpec, is_baskets
from coterie.data.sheet import Sheet
from coterie.data.table import Table, build_table
from coterie.data.text import find_name, match_names
from coterie.io.formats import read_sheet
from coterie.io.header import contains_any_name
from coterie.io.request import Format, ReadRequest
from coterie.io.source import load_content


def read_table(
    path: str | PathLike[str],
    *,
    label: str | None = None,
    ignore: Iterable[str] = (),
    only: Iterable[str] = (),
    roles: Mapping[str, RoleSpec] | None = None,
    format: Format | None = None,
) -> Table:
    """Read delimited text, JSON, ARFF, a workbook, Parquet, or a NumPy or MATLAB file.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input. It may be compressed, and its format is detected
        from its content.
    label : str, optional
        The column of reference classes. The default is the class attribute of an ARFF file, or a
        vector with a name such as ``y`` in an npz or mat file.
    ignore : str or list of str
        Columns to exclude from clustering.
    only : str or list of str
        The columns to cluster on, in addition to those in `roles`. By default, all are considered.
    roles : dict of str to Role, optional
        Column roles that override the inferred ones. A list of values, from the lowest, makes a
        column ordinal.
    format : Format, optional
        Format options that override the detected ones.

    Returns
    -------
    Table
        The typed columns, their roles, and notes on how the file was interpreted.
    """
    ignored = [ignore] if isinstance(ignore, str) else ignore
    user_roles = {**(roles or {}), **dict.fromkeys(ignored, Role.IGNORE)}
    if label is not None:
        user_roles[label] = Role.LABEL
    selected = [only] if isinstance(only, str) else list(only)
    sheet = _read_sheet(path, format or Format(), [*user_roles, *selected], False)
    return build_table(_select_columns(sheet, selected) if selected else sheet, user_roles)


def read_matching_table(
    path: str | PathLike[str], roles: Mapping[str, RoleSpec], format: Format
) -> Table:
    """Read the columns of a file that a fitted model requires.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    roles : dict of str to Role
        The roles of the model's columns.
    format : Format
        Format options that override the detected ones.

    Returns
    -------
    Table
        The table, in which every column that is not in `roles` is ignored.
    """
    return build_matching_table(_read_sheet(path, format, roles, is_baskets(roles)), roles)


def build_matching_table(sheet: Sheet, roles: Mapping[str, RoleSpec]) -> Table:
    """Build a table from the columns of `sheet` that a fitted model requires.

    Parameters
    ----------
    sheet : Sheet
        The cells. Baskets are accepted in any layout and under any column name.
    roles : dict of str to Role
        The roles of the model's columns.

    Returns
    -------
    Table
        The table, in which every column that is not in `roles` is ignored.
    """
    has_other_names = is_baskets(roles) and not contains_any_name([sheet.header], roles)
    if has_other_names and is_baskets((table := build_table(sheet, {})).roles):
        return table
    return build_table(sheet, roles, infer=False)


def _select_columns(sheet: Sheet, selected: list[str]) -> Sheet:
    """Return `sheet` with the default role "ignore" for each column that is not `selected`."""
    names = sheet.cells.columns.tolist()
    matches = match_names(selected, names)
    kept = {matches.get(name) or find_name(name, names) for name in selected}
    roles = dict.fromkeys(names, Column(Role.IGNORE, "not selected")) | sheet.default_roles
    return evolve(sheet, default_roles={n: role for n, role in roles.items() if n not in kept})


def _read_sheet(
    path: str | PathLike[str], format: Format, names: Collection[str], expects_baskets: bool
) -> Sheet:
    """Read the cells of the file at `path`."""
    sheet = read_sheet(ReadRequest(*load_content(path), format, names, expects_baskets))
    return evolve(sheet, day_first=format.day_first)
