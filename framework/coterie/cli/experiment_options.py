"""Options that the `compare`, `sweep` and `stability` commands share."""

import re
from functools import partial
from typing import Annotated, Any, NamedTuple
lazy from decimal import Decimal, InvalidOperation

import typer

from coterie.cli.options import Label, column_option, make_option
from coterie.errors import ParameterError
lazy from coterie.recipes import parse_settings, parse_value

MAX_STEPS = 10_000  # a longer range is probably a typo

run_option = partial(make_option, panel="Execution")

ALGORITHM_OPTION = make_option(
    "NAME", "An algorithm, a TOML recipe, or an estimator's module:Class.", "--algorithm", "-a"
)
Source = Annotated[str, typer.Argument(metavar="FILE", help="A file, or a data set such as wine.")]
Preprocess = Annotated[
    list[str] | None, column_option("STEP", "standard, minmax, robust, log, clip or none.")
]
NOISE_HELP = "Score rows labeled -1 as: singletons (default), cluster or nearest."
Grid = Annotated[
    list[str] | None,
    make_option("KEY=V1,V2", "A parameter or stage to vary. FIRST:LAST:STEP is a numeric range."),
]
Similarity = Annotated[str | None, column_option("NAME", "For internal scores; or precomputed.")]


class RunOptions(NamedTuple):
    """The arguments that `coterie.compare` and `coterie.sweep` both accept."""

    label: Label = None
    preprocess: Preprocess = None
    noise: Annotated[str | None, make_option("POLICY", NOISE_HELP)] = None
    time_limit: Annotated[float | None, run_option("SECONDS", "The timeout of one fit.")] = None
    n_jobs: Annotated[int | None, run_option("N", "Concurrent runs.", "--jobs", "-j")] = None


def parse_grid(settings: list[str] | None, axes: list[str] | None) -> dict[str, list[Any]]:
    """Parse the values of --set and --grid into one parameter grid.

    Parameters
    ----------
    settings : list of str or None
        Assignments of one value, such as ``test=dip``.
    axes : list of str or None
        Assignments of several values, such as ``theta=0.5,0.8`` or ``theta=0.2:0.8:0.1``.

    Returns
    -------
    dict of str to list
        The values of each parameter.
    """
    grid = {key: [value] for key, value in parse_settings(settings or []).items()}
    for axis in axes or []:
        (key,) = parse_settings([axis])
        text = axis.partition("=")[2].strip()
        if isinstance(values := parse_value(text if text[:1] == "[" else f"[{text}]"), list):
            grid[key] = values
        else:
            grid[key] = _parse_range(text) or list(map(parse_value, re.split(r"\s*,\s*", text)))
    return grid


def _parse_range(text: str) -> list[float]:
    """Return the inclusive range FIRST:LAST:STEP, or an empty list if `text` is not a range."""
    try:
        first, last, step = map(Decimal, (text + ":1" * (text.count(":") == 1)).split(":"))
    except InvalidOperation, ValueError:
        return []
    is_finite = all(map(Decimal.is_finite, (first, last, step)))
    if not (is_finite and step and 0 <= (last - first) / step < MAX_STEPS):
        raise ParameterError(f"{text} must go from FIRST to LAST in under {MAX_STEPS:,} steps.")
    number_type = float if "." in text or "e" in text.lower() else int
    return [number_type(first + index * step) for index in range(int((last - first) / step) + 1)]
