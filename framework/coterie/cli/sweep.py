"""The `coterie sweep` command."""

import re
from pathlib import Path
from typing import Annotated

lazy from matplotlib.figure import Figure

from coterie.cli import experiment_options, options
from coterie.cli.options import drop_unset, make_option, output_option
from coterie.cli.outputs import validate_output_paths
from coterie.errors import ParameterError
from coterie.io.atomic import write_atomically
lazy from coterie import experiments
lazy from coterie.cli import summary
lazy from coterie.cli.progress import show_progress
lazy from coterie.experiments import Sweep
lazy from coterie.experiments.candidates import format_settings, format_value
lazy from coterie.io.output import write_frame
lazy from coterie.report.page import FIGURE_DPI, apply_figure_style

Score = Annotated[str, make_option("METRIC", "The metric that selects the best value.")]
KRange = Annotated[str, make_option("LOW:HIGH", "The allowed range of the number of clusters.")]
Output = Annotated[Path | None, output_option(None, "The table, as CSV.", "--output", "-o")]
Plot = Annotated[Path | None, output_option(None, "A plot of k and the score: PNG, SVG or PDF.")]


def sweep_parameters(
    source: experiment_options.Source,
    algorithm: Annotated[str, experiment_options.ALGORITHM_OPTION],
    *,
    grid: experiment_options.Grid = None,
    settings: options.Settings = None,
    score: Score = "silhouette",
    k_range: KRange = "2:",
    plugins: options.Plugins = None,
    output: Output = None,
    plot: Plot = None,
    run_options: experiment_options.RunOptions,
    similarity: experiment_options.Similarity = None,
    read_options: options.ReadOptions,
) -> None:
    """Vary a parameter, as in --grid theta=0.2:0.8:0.1, and select its value without labels."""
    validate_output_paths([output, plot], [source, algorithm, *(plugins or [])])
    if not (bounds := re.fullmatch(r"(\d*)[-:](\d*)", k_range)):
        raise ParameterError(f"--k-range must be LOW:HIGH, as in 2:8; got {k_range!r}.")
    with show_progress():
        result = experiments.sweep(
            algorithm,
            {"source": source, **read_options.to_arguments(), **drop_unset(similarity=similarity)},
            experiment_options.parse_grid(settings, grid),
            score=score,
            k_range=(int(bounds[1] or 2), int(bounds[2]) if bounds[2] else None),
            **drop_unset(**run_options._asdict()),
        )
    summary.print_lines([*result.notes, _format_table(result)])
    if output:
        write_frame(result.table, output)
    if plot:
        _write_plot(result, plot)
    selection = f"Chosen by {score}: {format_settings(result.best_params)}"
    summary.print_lines([selection, *summary.describe_files([output, plot])])


def _format_table(result: Sweep) -> str:
    """Return the parameters, cluster count, scores and status of each run as aligned text."""
    table = result.table
    external_metrics = ["ari", "nmi"] if table["ari"].notna().any() else []
    columns = list(dict.fromkeys([*result.parameters, "k", result.score, *external_metrics]))
    values = {name: table[name].map(format_value) for name in result.parameters}
    status = table["error"].mask(table["chosen"], "chosen")
    return summary.format_frame(table[columns].assign(**values, **{"": status}))


def _write_plot(result: Sweep, path: Path) -> None:
    with apply_figure_style(), write_atomically(path) as temporary_path:
        figure = Figure((6, 4.5))
        result.plot(figure.subplots(2, sharex=True))
        figure.savefig(temporary_path, format=path.suffix[1:] or "png", dpi=FIGURE_DPI)
