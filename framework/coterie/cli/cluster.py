"""The `coterie cluster` command."""

import csv
import re
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from coterie.cli import options
from coterie.cli.options import drop_unset, make_option
from coterie.cli.outputs import ExtraColumns, OutputOptions
from coterie.errors import ParameterError
lazy from coterie.cli import summary
lazy from coterie.cli.cluster_counts import select_model
lazy from coterie.cli.profile import describe_profile, read_profile
lazy from coterie.cli.progress import show_progress
lazy from coterie.inspection.clustering import Clustering
lazy from coterie.inspection.diagnosis import diagnose_clustering
lazy from coterie.inspection.profiles import Profiles
lazy from coterie.recipes import parse_settings
lazy from coterie.tables import Preparation, Table, TableClusterer, read_table

MAX_COMPARED_COUNTS = 100  # each is fitted six times, and keeps its labels in memory

step_option = partial(make_option, panel="Preparation")

ALGORITHM_HELP = "A name from `coterie plugins`, or an estimator's module:Class; default: auto."
Algorithm = Annotated[str | None, make_option("NAME", ALGORITHM_HELP, "--algorithm", "-a")]
DetectNoise = Annotated[
    bool | None, make_option(None, "Label background noise -1, with auto.", "--detect-noise")
]
Recipe = Annotated[Path | None, make_option(None, "A TOML file with an algorithm's parameters.")]
COUNTS_HELP = "Number of clusters, or a range such as 4:8 to select from; estimated by default."
ClusterCounts = Annotated[str | None, make_option("N", COUNTS_HELP, "--clusters", "-k")]
Only = Annotated[list[str] | None, options.column_option("COL,COL", "Cluster on these columns.")]
PROFILE_HELP = "Describe the clusters by this column, without clustering on it."
Profile = Annotated[list[str] | None, options.column_option("COL", PROFILE_HELP)]


class PreparationOptions(NamedTuple):
    """The parameters of `coterie.tables.Preparation`."""

    scale: Annotated[
        str | None,
        step_option("METHOD", "auto (the default), none, standard, minmax, robust or log."),
    ] = None
    indicators: Annotated[
        bool | None, step_option(None, "One-hot encode categories for a numeric algorithm.")
    ] = None
    clip: Annotated[float | None, step_option("PERCENT", "Clip both tails of each column.")] = None
    drop_rare: Annotated[
        float | None, step_option("FRACTION", "Drop items below this frequency.")
    ] = None
    drop_common: Annotated[
        float | None,
        step_option("FRACTION", "Drop items, or near-constant columns, above this frequency."),
    ] = None
    kmer: Annotated[int | None, step_option("K", "The k-mer length for sequences.")] = None


def cluster_file(
    file: options.File,
    *,
    algorithm: Algorithm = None,
    n_clusters: ClusterCounts = None,
    detect_noise: DetectNoise = None,
    settings: options.Settings = None,
    recipe: Recipe = None,
    plugins: options.Plugins = None,
    outputs: OutputOptions,
    extra_columns: ExtraColumns,
    label: options.Label = None,
    only: Only = None,
    profile: Profile = None,
    read_options: options.ReadOptions,
    preparation: PreparationOptions,
) -> None:
    """Cluster the rows of a file, and print a summary of the clusters."""
    outputs.validate_paths([file, recipe, *(plugins or [])])
    if algorithm and recipe:
        raise ParameterError("A recipe specifies its algorithm. Pass either -a or --recipe.")
    parameters = parse_settings(settings or []) | drop_unset(detect_noise=detect_noise)

    def make_model(count: int | None) -> TableClusterer:
        return TableClusterer(
            options.make_algorithm(recipe or algorithm or "auto", parameters, count),
            preparation=Preparation(**drop_unset(**preparation._asdict())),
        )

    models = {count: make_model(count) for count in _parse_counts(n_clusters)}
    clusterer = models[min(models)] if models else make_model(None)
    outputs.require_savable(clusterer)
    extra_columns.require_supported(clusterer, has_output=bool(outputs.rows))

    extra_options = options.format_options(
        plugin=plugins,
        label=label,
        only=only,
        profile=profile,
        **read_options._asdict(),
        **preparation._asdict(),
    )
    arguments = read_options.to_arguments()
    arguments["ignore"] = [*arguments.get("ignore", []), *(profile or [])]
    selected = [*names for names in csv.reader(only or [], skipinitialspace=True)]
    table = read_table(file, label=label, only=selected, **arguments)
    profile_table = read_profile(table, profile, arguments.get("roles", {})) if profile else None
    summary.print_lines(summary.describe_table(table, file), err=outputs.uses_stdout)
    with show_progress():
        if len(models) > 1:
            clusterer, lines = select_model(models, table)
        else:
            clusterer, lines = clusterer.fit(table), []
        labels = clusterer.labels_
        lines += _describe_fit(clusterer, table)
        if profile_table is not None:
            lines += describe_profile(profile_table, labels)
        columns = extra_columns.compute(clusterer, table, labels, is_training_data=True)
        lines += outputs.write_files(
            clusterer, table, labels, columns, Path(file).name, extra_options, profile_table
        )
    summary.print_lines(lines, err=outputs.uses_stdout)


def _parse_counts(text: str | None) -> range:
    """Return the numbers of clusters in ``4`` or ``4:8``, which includes 8."""
    if text is None:
        return range(0)
    match = re.fullmatch(r"(-?\d+)(?::(\d+))?", text.strip())
    if not match or not (counts := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise ParameterError(f"-k must be an integer or a range such as 4:8, not {text!r}.")
    if len(counts) > MAX_COMPARED_COUNTS:
        raise ParameterError(f"-k {text} has over {MAX_COMPARED_COUNTS} values. Narrow the range.")
    return counts


def _describe_fit(clusterer: TableClusterer, table: Table) -> list[str]:
    """Return the summary of the algorithm, its clusters, their scores and any diagnostics."""
    clustering = Clustering.from_model(clusterer, table, clusterer.labels_)
    lines = [
        *summary.describe_algorithm(clusterer.algorithm_),
        *summary.format_notes(clusterer.notes_),
        *summary.describe_clusters(
            clusterer.labels_, Profiles.from_clustering(clustering).headlines
        ),
    ]
    if table.labels is not None:
        lines.append(summary.describe_scores(table.labels, clusterer.labels_))
    if findings := diagnose_clustering(clustering):
        lines += ["Worth a look", *summary.format_notes(map(str, findings))]
    return lines
