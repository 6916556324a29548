"""Output files, which are validated before the fit and replaced only if all of them succeed."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from io import TextIOWrapper
from itertools import combinations, product
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any, NamedTuple

import coterie
from coterie.cli.options import STANDARD_STREAM, output_option
from coterie.errors import ParameterError
from coterie.io.atomic import write_atomically
lazy from coterie.arrays import Data, Floats, Ints
lazy from coterie.cli.summary import describe_files, format_notes
lazy from coterie.io.output import require_text_suffix
lazy from coterie.recipes import recipe, to_toml
lazy from coterie.registry.discovery import get_registry
lazy from coterie.report import write_report
lazy from coterie.tables import Table, TableClusterer, write_clusters

ROWS_OPTION = output_option(None, "Labeled rows as CSV; - is standard output.", "--output", "-o")
LEVELS_HELP = "Add a column to --output for each nested level of auto."
SCORES_HELP = "Add each row's confidence and outlier score to --output."
SCORE_DECIMALS = 4  # the estimates are less precise than this


class ExtraColumns(NamedTuple):
    """The requested columns that follow the labels in the output."""

    levels: Annotated[bool, output_option(None, LEVELS_HELP, "--levels")] = False
    scores: Annotated[bool, output_option(None, SCORES_HELP, "--scores")] = False

    def require_supported(self, model: Any, *, has_output: bool) -> None:
        """Reject the options if `model` can't compute their columns, or if no rows are written."""
        if self.levels and not hasattr(model, "predict_levels"):
            raise ParameterError("Only auto and auto-graph have levels. Omit --levels.")
        if self.scores and not (
            hasattr(model, "predict_proba") and hasattr(model, "score_samples")
        ):
            raise ParameterError("This algorithm has no scores. Omit --scores, or use auto.")
        if any(self) and not has_output:
            raise ParameterError("--levels and --scores add columns to the output. Pass --output.")

    def compute(
        self, model: Any, data: Data, labels: Ints, *, is_training_data: bool
    ) -> dict[str, Floats | Ints]:
        """Return the columns by name. The confidence of a row labeled -1 is 0."""
        columns: dict[str, Floats | Ints] = {}
        if self.scores:
            confidences = model.predict_proba(data).max(axis=1, initial=0) * (labels >= 0)
            columns["confidence"] = confidences.round(SCORE_DECIMALS)
            columns["outlier_score"] = -model.score_samples(data).round(SCORE_DECIMALS)
        if self.levels:
            levels = model.labels_by_level_ if is_training_data else model.predict_levels(data)
            columns |= {f"level_{number}": level for number, level in enumerate(levels, 1)}
        return columns


class OutputOptions(NamedTuple):
    """The paths of the requested output files."""

    rows: Annotated[Path | None, ROWS_OPTION] = None
    model: Annotated[Path | None, output_option(None, "The model, for `coterie predict`.")] = None
    report: Annotated[Path | None, output_option(None, "An HTML report on the clusters.")] = None
    save_recipe: Annotated[Path | None, output_option(None, "The parameters, as TOML.")] = None

    @property
    def uses_stdout(self) -> bool:
        """Whether the rows go to standard output, and therefore the summary to standard error."""
        return str(self.rows) == STANDARD_STREAM

    def validate_paths(self, inputs: Iterable[str | Path | None]) -> None:
        """Reject output paths that are not writable or that would overwrite one of `inputs`."""
        validate_output_paths(self._get_file_paths(), inputs)
        require_text_suffix(self.rows or "")

    def require_savable(self, model: TableClusterer) -> None:
        """Reject ``--model`` and ``--save-recipe`` before the fit, if they can't store `model`."""
        if self.model and not hasattr(model, "predict"):
            raise ParameterError("This algorithm can't label new rows. Omit --model.")
        if self.model or self.save_recipe:
            get_registry().get_name(type(model.algorithm), "algorithm")

    def write_files(
        self,
        model: Any,
        table: Table,
        labels: Ints,
        columns: Mapping[str, Floats | Ints],
        source: str,
        extra_options: str = "",
        profile: Data | None = None,
    ) -> list[str]:
        """Write the requested files.

        Parameters
        ----------
        model : estimator
            The fitted model.
        table : Table
            The input table.
        labels : ndarray of shape (n_samples,)
            The cluster of each row of `table`.
        columns : dict of str to array
            The result of `ExtraColumns.compute`.
        source : str
            The input's file name, for the report's title.
        extra_options : str
            The command-line options that affect the labels but are not part of a recipe.
        profile : DataFrame, optional
            Further columns by which the report describes the clusters.

        Returns
        -------
        list of str
            The summary's lines on the files.
        """
        reminder = ""
        if self.save_recipe and extra_options:
            reminder = f"To reproduce the clusters, pass the recipe with {extra_options}\n"
        with ExitStack() as stack:
            if self.model:
                coterie.save(model, stack.enter_context(write_atomically(self.model)))
            if self.save_recipe:
                path = stack.enter_context(write_atomically(self.save_recipe))
                path.write_text(indent(reminder, "# ") + to_toml(recipe(model)), encoding="utf-8")
            if self.report:
                title = "Clusters" if source == STANDARD_STREAM else f"Clusters in {source}"
                path = stack.enter_context(write_atomically(self.report))
                write_report(path, model, table, labels=labels, title=title, profile=profile)
            notes = self._write_rows(table, labels, columns)  # last, because it commits immediately
        paths = self._get_file_paths()
        return [*describe_files(paths), *format_notes(notes), *reminder.splitlines()]

    def _get_file_paths(self) -> Iterable[Path | None]:
        return self._replace(rows=None) if self.uses_stdout else self

    def _write_rows(self, table: Table, labels: Ints, columns: Mapping[str, Any]) -> list[str]:
        if not self.uses_stdout:
            return write_clusters(table, labels, self.rows, columns) if self.rows else []
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        return write_clusters(table, labels, sys.stdout, columns)


def validate_output_paths(
    outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]
) -> None:
    """Reject `outputs` that are not writable, or that would overwrite `inputs` or each other."""
    paths = list(filter(None, outputs))
    if Path(STANDARD_STREAM) in paths:
        raise ParameterError("Only the labeled rows can go to standard output. Pass a file path.")
    for path, source in product(paths, filter(None, inputs)):
        if _is_same_file(path, Path(source)):
            raise ParameterError(f"Writing {path} would overwrite the input. Choose another path.")
    for path, other in combinations(paths, 2):
        if _is_same_file(path, other):
            raise ParameterError(f"Two outputs have the path {path}. Choose distinct paths.")
    for path in paths:
        existing = next(entry for entry in (path, *path.resolve().parents) if entry.exists())
        if existing.is_dir() == (existing == path) or not os.access(existing, os.W_OK):
            raise ParameterError(f"Can't write a file at {path}. Choose another path.")


def _is_same_file(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.is_file() and path.samefile(other)
    return path.resolve() == other.resolve()
