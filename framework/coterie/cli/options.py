"""Options that several commands share."""

import csv
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import coterie
from coterie.errors import ParameterError
lazy from coterie.base.capabilities import find_k_param
lazy from coterie.experiments.estimators import copy_estimator, make_estimator
lazy from coterie.tables import Format

STANDARD_STREAM = "-"


def make_option(metavar: str | None, help: str, *flags: str, panel: str | None = None) -> Any:
    """Return a typer option that --help lists under `panel`, with `metavar` for its value."""
    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=panel)


column_option = partial(make_option, panel="Columns")
format_option = partial(make_option, panel="File format (detected by default)")
output_option = partial(make_option, panel="Output")


def _load_plugins(paths: list[Path] | None) -> list[Path]:
    for path in paths or []:
        coterie.load_plugin(path)
    return paths or []


FILE_HELP = "CSV, JSON, ARFF, a workbook, Parquet, npy, npz, mat or baskets; - is standard input."
PLUGIN_HELP = "A Python file that registers stages or algorithms."
ROLE_HELP = "Set a column's role: number, category, ordinal, code, date, sequence, items or basket."
ORDER_HELP = "Make a column ordinal, with its values from the lowest to the highest."

File = Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help=PLUGIN_HELP, callback=_load_plugins),
]
ClusterCount = Annotated[
    int | None, make_option("N", "Number of clusters; estimated by default.", "--clusters", "-k")
]
Settings = Annotated[
    list[str] | None,
    make_option("KEY=VALUE", "Set a parameter or stage, as in test.alpha=0.01.", "--set"),
]
Label = Annotated[str | None, column_option("COL", "Reference classes, used only for scoring.")]


class ReadOptions(NamedTuple):
    """The options that control how a file is read."""

    ignore: Annotated[list[str] | None, column_option("COL", "Exclude from clustering.")] = None
    role: Annotated[list[str] | None, column_option("COL=ROLE", ROLE_HELP)] = None
    order: Annotated[list[str] | None, column_option("COL=A,B,C", ORDER_HELP)] = None
    sheet: Annotated[str | None, format_option("NAME", "A workbook's sheet, or an array.")] = None
    encoding: Annotated[str | None, format_option("NAME", "A codec, such as cp1251.")] = None
    separator: Annotated[str | None, format_option("CHAR", "One character, or tab.")] = None
    decimal: Annotated[str | None, format_option("MARK", "The decimal mark: . or ,")] = None
    header: Annotated[int | None, format_option("ROW", "The header's row; 0 for none.")] = None
    baskets: Annotated[bool | None, format_option(None, "Each line is a list of items.")] = None
    day_first: Annotated[bool | None, format_option(None, "01/02/2024 is 1 February.")] = None

    def to_arguments(self) -> dict[str, Any]:
        """Return the options that are set, as keyword arguments of `read_table`."""
        fields = drop_unset(**self._replace(ignore=None, role=None, order=None)._asdict())
        roles = dict([*map(_parse_role, self.role or []), *map(_parse_order, self.order or [])])
        format = Format(**fields) if fields else None
        return drop_unset(ignore=self.ignore, roles=roles, format=format)


def make_algorithm(spec: str | Path, params: dict[str, Any], n_clusters: int | None) -> Any:
    """Return the estimator that -a names, with the parameters of --set and -k."""
    estimator = make_estimator(spec)
    if n_clusters is not None:
        params = params | {find_k_param(estimator) or "n_clusters": n_clusters}
    return copy_estimator(estimator, params)


def require_single_label(arguments: list[str]) -> None:
    """Reject a repeated --label. typer would keep the last, and the first would be a feature."""
    if sum(argument.partition("=")[0] == "--label" for argument in arguments) > 1:
        raise ParameterError("--label is given more than once. Use --ignore for the other columns.")


def drop_unset(**options: Any) -> dict[str, Any]:
    """Return the `options` that are set, so that the library's defaults apply to the others."""
    return {name: value for name, value in options.items() if value not in (None, [], {})}


def format_options(**options: object) -> str:
    """Return the `options` that are not None as command-line arguments.

    >>> format_options(drop_rare=0.1, ignore=["zip", "first name"], baskets=False, clip=None)
    "--drop-rare 0.1 --ignore zip --ignore 'first name' --no-baskets"
    """
    arguments = []
    for name, values in options.items():
        flag = name.replace("_", "-")
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, bool):
                arguments.append(f"--{flag}" if value else f"--no-{flag}")
            elif value is not None:
                arguments += [f"--{flag}", str(value)]
    return shlex.join(arguments)


def _parse_role(assignment: str) -> tuple[str, str]:
    """Split ``zip=category`` at its last ``=``, because a column name may also contain one."""
    name, _, role = assignment.rpartition("=")
    if not name:
        raise ParameterError(f"--role must be COL=ROLE, as in zip=category; got {assignment!r}.")
    return name, role


def _parse_order(assignment: str) -> tuple[str, list[str]]:
    """Split ``size=S,M,L`` at its first ``=``. A value that contains a comma must be quoted."""
    name, separator, levels = assignment.partition("=")
    if not (name and separator):
        raise ParameterError(f"--order must be COL=A,B,C, as in size=S,M,L; got {assignment!r}.")
    return name, next(csv.reader([levels], skipinitialspace=True))
