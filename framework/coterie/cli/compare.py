"""The `coterie compare` command."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from coterie.cli import experiment_options, options
from coterie.cli.options import drop_unset, make_option, output_option
from coterie.cli.outputs import validate_output_paths
from coterie.errors import DataError, ParameterError
from coterie.io.atomic import write_atomically
lazy from coterie import experiments
lazy from coterie.cli import summary
lazy from coterie.cli.progress import show_progress
lazy from coterie.experiments import Comparison, read_experiment
lazy from coterie.experiments.directory import REPORT, RESULTS
lazy from coterie.experiments.records import COSTS
lazy from coterie.messages import format_count

MAX_LISTED_FAILURES = 10  # the results file has all of them
SOURCES_HELP = "Files, directories, data set names such as iris, or one experiment's TOML file."

Sources = Annotated[list[str], typer.Argument(metavar="FILE", help=SOURCES_HELP)]
Algorithms = Annotated[list[str] | None, experiment_options.ALGORITHM_OPTION]
TrueK = Annotated[bool, make_option(None, "Set -k to the number of reference classes.", "--true-k")]
Seeds = Annotated[int | None, make_option("N", "The number of seeds; default: 1.")]
Metrics = Annotated[list[str] | None, output_option("NAME", "An additional metric.", "--metric")]
RankBy = Annotated[str | None, output_option("METRIC", "Default: ari, or else silhouette.")]
OutputDirectory = Annotated[
    Path | None, output_option("DIRECTORY", "Stores results and resumes runs.", "--output", "-o")
]
SelectBy = Annotated[
    str | None, output_option("METRIC", "Keep each algorithm's best setting on each data set.")
]
Latex = Annotated[Path | None, output_option("FILE.tex", "The table of scores, as LaTeX.")]
Scheduler = Annotated[str | None, experiment_options.run_option("ADDRESS", "A Dask scheduler.")]


def compare_algorithms(
    sources: Sources,
    *,
    algorithms: Algorithms = None,
    n_clusters: options.ClusterCount = None,
    true_k: TrueK = False,
    settings: options.Settings = None,
    grid: experiment_options.Grid = None,
    seeds: Seeds = None,
    plugins: options.Plugins = None,
    output_directory: OutputDirectory = None,
    metrics: Metrics = None,
    rank_by: RankBy = None,
    select_by: SelectBy = None,
    latex: Latex = None,
    run_options: experiment_options.RunOptions,
    scheduler: Scheduler = None,
    similarity: experiment_options.Similarity = None,
    read_options: options.ReadOptions,
) -> None:
    """Run algorithms on data sets, and rank them. A key such as rock.theta sets one algorithm."""
    if true_k and n_clusters is not None:
        raise ParameterError("Pass either -k or --true-k.")
    validate_output_paths([latex], [*sources, *(algorithms or []), *(plugins or [])])
    dataset_options = read_options.to_arguments() | drop_unset(similarity=similarity)
    arguments = _load_experiment(sources, dataset_options) | drop_unset(
        algorithms=algorithms,
        true_k=true_k or None,
        seeds=seeds,
        metrics=metrics,
        folder=output_directory,
        **run_options._asdict(),
    )
    overrides = experiment_options.parse_grid(settings, grid) | drop_unset(n_clusters=n_clusters)
    grids = arguments.get("grid") or {}
    arguments["grid"] = (
        [subgrid | overrides for subgrid in grids] if isinstance(grids, list) else grids | overrides
    )
    if "algorithms" not in arguments:
        raise ParameterError("Specify the algorithms to compare, as in -a auto -a kmeans.")
    if extra_metrics := [name for name in (rank_by, select_by) if name and name not in COSTS]:
        arguments["metrics"] = [*arguments.get("metrics", []), *extra_metrics]

    with _connect_client(scheduler) if scheduler else nullcontext() as client, show_progress():
        comparison = experiments.compare(**arguments, client=client)
    directory = arguments.get("folder")
    summary.print_lines(_describe_runs(comparison, is_resumable=bool(directory)))
    has_results = (comparison.results["status"] == "ok").any()
    if select_by and has_results:
        comparison = comparison.select_best(select_by)
    summary.print_lines(_describe_ranking(comparison, comparison.choose_metric(rank_by)))
    if directory:
        comparison.report(directory / REPORT, rank_by)
        summary.print_lines(summary.describe_files([directory / RESULTS, directory / REPORT]))
    if not has_results:
        raise DataError("Every run failed.")
    if latex:
        with write_atomically(latex) as temporary_path:
            temporary_path.write_text(comparison.to_latex(rank_by), encoding="utf-8")
        summary.print_lines(summary.describe_files([latex]))


def _load_experiment(sources: list[str], dataset_options: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of `coterie.compare` that `sources` define."""
    if not any(source.endswith(".toml") for source in sources):
        return {"datasets": [{"source": source, **dataset_options} for source in sources]}
    if len(sources) > 1 or dataset_options:
        raise ParameterError(
            "An experiment's TOML file specifies its own data sets and their options, so it must "
            "be the only source. Pass a recipe's TOML file with -a."
        )
    return read_experiment(sources[0])


def _connect_client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ParameterError("--scheduler requires: pip install 'coterie[dask]'.") from None
    return Client(scheduler)


def _describe_runs(comparison: Comparison, is_resumable: bool) -> Iterator[str]:
    """Yield the summary of the data sets, and of the failed and the reused runs."""
    for dataset in comparison.plan.datasets:
        row_count = format_count(dataset["rows"], "row")
        yield f"{dataset['name']}: {row_count}. {dataset['notes']}".rstrip()
    failed = comparison.results[comparison.results["status"] != "ok"]
    reused = f", {comparison.n_reused:,} reused" if is_resumable else ""
    yield f"\n{format_count(len(comparison.results), 'run')}, {len(failed):,} failed{reused}"
    errors = failed[["algorithm", "dataset", "error"]].drop_duplicates().head(MAX_LISTED_FAILURES)
    yield from (f"  {name} on {dataset}: {error}" for name, dataset, error in errors.to_numpy())


def _describe_ranking(comparison: Comparison, metric: str) -> Iterator[str]:
    """Yield the scoring conditions, any ablation, the ranking and the significance tests."""
    yield from comparison.notes
    ablation = comparison.summarize_ablation(metric)
    if ablation.groupby("algorithm")["parameter"].nunique().gt(1).any():  # else as the ranking
        yield "\n" + summary.format_frame(ablation.rename(columns={"mean": f"mean_{metric}"}))
    with suppress(DataError):  # there are no scores, or too few for a test
        names = {"mean": f"mean_{metric}", "low": "95%_low", "high": "95%_high"}
        ranking = comparison.ranking(metric).rename(columns=names)
        yield "\n" + summary.format_frame(ranking.dropna(axis="columns", how="all").reset_index())
        if len(ranking) > 1 and len(comparison.plan.datasets) > 1:
            top = comparison.pairwise(metric).iloc[0]
            yield (
                f"The first against the second: {top.wins} won, {top.ties} tied, "
                f"{top.losses} lost; p = {top.p_holm:.3g} (Wilcoxon-Holm)"
            )
        yield f"Friedman's test: p = {comparison.friedman(metric).pvalue:.3g}"
