"""Text summaries of a table, a model and its clusters."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer

from coterie.arrays import Ints
from coterie.compute import count_cluster_sizes
from coterie.data.categories import list_spellings
from coterie.data.roles import is_baskets
from coterie.errors import ParameterError
from coterie.inspection import Drift
from coterie.messages import format_count, format_list
from coterie.metrics import Contingency, encode_reference
from coterie.recipes import recipe
from coterie.tables import Role, Table

LINE_WIDTH = 100
MAX_LISTED_COLUMNS = 30  # a few lines
MAX_LISTED_CLUSTERS = 30  # one screen
MAX_LISTED_VALUES = 4  # of a parameter that is a list
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a terminal interprets these


def print_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """Print `lines` with their control characters replaced, to standard error if `err`."""
    typer.echo(CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", "\n".join(lines)), err=err)


def describe_table(table: Table, file: str) -> Iterator[str]:
    """Yield the row count, column roles, missing-value counts and notes of `table`."""
    count = format_count(len(table.frame), "basket" if is_baskets(table.roles) else "row")
    yield f"Read {count} from {'standard input' if file == '-' else file}"
    names_by_column = defaultdict(list)
    for name, column in table.columns.items():
        names_by_column[column].append(name)
    for role in Role:
        if groups := [
            format_list(names, MAX_LISTED_COLUMNS) + f" ({column.reason})" * bool(column.reason)
            for column, names in names_by_column.items()
            if column.role is role
        ]:
            title = "ignored" if role is Role.IGNORE else role
            yield _wrap_text("; ".join(groups), f"  {title:<10}")
    missing_counts = table.frame.isna().sum()
    if missing := [f"{name} ({count:,})" for name, count in missing_counts.items() if count]:
        yield _wrap_text(format_list(missing, MAX_LISTED_COLUMNS), f"  {'missing':<10}")
    yield from format_notes(table.notes)


def describe_algorithm(algorithm: Any) -> Iterator[str]:
    """Yield the name of a fitted `algorithm`, then its parameters in the syntax of --set."""
    try:
        parameters = recipe(algorithm)
    except ParameterError:  # its class is not registered
        parameters = algorithm.get_params(deep=False) | {"name": type(algorithm).__name__}
    yield f"Algorithm: {parameters['name']}"
    if settings := ", ".join(_format_settings(parameters)):
        yield _wrap_text(settings, "  ")


def describe_unseen_values(frame: pd.DataFrame, known: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield a note for each column of `frame` with categories or items that are not in `known`."""
    for name, spellings in known.items():
        if unseen := sorted(set(list_spellings(frame[name])).difference(spellings)):
            values = format_list(map(repr, unseen))
            yield from format_notes([f"New to the model in {name!r}: {values}."])


def describe_clusters(labels: Ints, headlines: Mapping[int, str]) -> Iterator[str]:
    """Yield the cluster count, then the size and headline of each of the largest clusters."""
    sizes = count_cluster_sizes(labels)
    clusters = np.flatnonzero(sizes)
    noise_count = int(np.count_nonzero(labels < 0))
    noise = f", and {format_count(noise_count, 'unassigned row')} (-1)" if noise_count else ""
    yield format_count(len(clusters), "cluster") + noise
    if not len(clusters):
        return
    yield f"  {'cluster':>7}  {'rows':>9}  percent" + "  what sets it apart" * bool(headlines)
    by_size = clusters[np.argsort(-sizes[clusters], kind="stable")]
    for cluster in np.sort(by_size[:MAX_LISTED_CLUSTERS]).tolist():
        size, headline = sizes[cluster], headlines.get(cluster, "")
        yield f"  {cluster:>7}  {size:>9,}  {size / len(labels):>7.1%}  {headline}".rstrip()
    if len(omitted := sizes[by_size[MAX_LISTED_CLUSTERS:]]):
        yield f"  and {len(omitted):,} more, of at most {format_count(int(omitted[0]), 'row')} each"


def describe_drift(drift: Drift) -> Iterator[str]:
    """Yield the columns that have changed since training, and the clusters' shares."""
    yield "Drift from the training data" + ("" if drift else ": none detected")
    changes = drift.list_changes()
    yield from format_notes(changes[:MAX_LISTED_COLUMNS])
    if len(drift.columns) > MAX_LISTED_COLUMNS:
        names = format_list(list(drift.columns)[MAX_LISTED_COLUMNS:], MAX_LISTED_COLUMNS)
        yield from format_notes([f"These columns have changed too: {names}."])
    if drift.shares.empty:
        return
    largest = drift.shares[["training", "new"]].max(axis="columns").nlargest(MAX_LISTED_CLUSTERS)
    yield f"  {'cluster':>7}  training      new"
    for cluster, old, new, has_changed in drift.shares.loc[sorted(largest.index)].itertuples():
        yield f"  {cluster:>7}  {old:>8.1%}  {new:>7.1%}" + "  changed" * has_changed


def describe_scores(reference: pd.Series, labels: Ints) -> str:
    """Return the ARI and NMI of `labels`, on the rows that have a `reference` class."""
    classes = encode_reference(reference)
    if not (has_class := classes >= 0).any():
        return f"No scores: {reference.name} is empty"
    table = Contingency.from_labels(classes[has_class], labels[has_class])
    scores = f"ARI {table.compute_ari():.3f}, NMI {table.compute_nmi():.3f}"
    n_labeled = int(has_class.sum())
    subset = "" if has_class.all() else f", on {format_count(n_labeled, 'labeled row')}"
    return f"{scores} against {reference.name}{subset}"


def describe_files(paths: Iterable[Path | None]) -> Iterator[str]:
    """Yield a line that lists the `paths` that are not None, if there are any."""
    if names := [str(path) for path in paths if path]:
        yield f"Wrote {', '.join(names)}"


def format_notes(notes: Iterable[str]) -> Iterator[str]:
    """Yield each of `notes` as an item of a bulleted list."""
    return (_wrap_text(note, "  - ") for note in notes)


def format_frame(frame: pd.DataFrame) -> str:
    """Return `frame` as aligned text, with missing values blank."""
    cells = frame.astype(object).where(frame.notna(), "")
    return cells.to_string(index=False, float_format="{:.3f}".format)


def _wrap_text(text: str, prefix: str) -> str:
    """Wrap `text` after `prefix`, with a hanging indent of the same width."""
    wrapper = textwrap.TextWrapper(
        LINE_WIDTH, prefix, " " * len(prefix), break_on_hyphens=False, break_long_words=False
    )
    return wrapper.fill(text)


def _format_settings(parameters: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield ``KEY=VALUE`` for nested `parameters`. A stage's name is the value of its slot."""
    for key, value in parameters.items():
        path = prefix.removesuffix(".") if key == "name" else prefix + key
        if isinstance(value, Mapping):
            yield from _format_settings(value, f"{path}.")
        elif path and value is not None:
            yield f"{path}={_format_value(value)}"


def _format_value(value: object) -> str:
    if isinstance(value, list):
        return f"[{format_list(map(_format_value, value), MAX_LISTED_VALUES)}]"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
