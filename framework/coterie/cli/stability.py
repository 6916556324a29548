"""The `coterie stability` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from coterie.cli import experiment_options, options
from coterie.cli.options import drop_unset, make_option, output_option
from coterie.cli.outputs import validate_output_paths
lazy from coterie import experiments
lazy from coterie.cli import summary
lazy from coterie.cli.progress import show_progress
lazy from coterie.experiments import Stability
lazy from coterie.io.output import write_frame
lazy from coterie.messages import format_count
lazy from coterie.recipes import parse_settings

STABLE_JACCARD, DISSOLVED_JACCARD = 0.75, 0.5  # the thresholds of Hennig (2007)

Repeats = Annotated[int | None, make_option("N", "Refits by each method; default: 20.")]
Noise = Annotated[float | None, make_option("FRACTION", "The perturbation's size; default: 0.05.")]
Seed = Annotated[int | None, make_option("N", "The seed of the resampling; default: 0.")]
Output = Annotated[Path | None, output_option(None, "The clusters, as CSV.", "--output", "-o")]


def measure_stability(
    source: experiment_options.Source,
    *,
    algorithm: Annotated[str, experiment_options.ALGORITHM_OPTION] = "auto",
    n_clusters: options.ClusterCount = None,
    settings: options.Settings = None,
    repeats: Repeats = None,
    noise: Noise = None,
    seed: Seed = None,
    plugins: options.Plugins = None,
    output: Output = None,
    label: options.Label = None,
    preprocess: experiment_options.Preprocess = None,
    read_options: options.ReadOptions,
) -> None:
    """Refit on resampled and on perturbed rows, and print how well each cluster recurs."""
    validate_output_paths([output], [source, algorithm, *(plugins or [])])
    estimator = options.make_algorithm(algorithm, parse_settings(settings or []), n_clusters)
    arguments = drop_unset(
        repeats=repeats, noise=noise, random_state=seed, label=label, preprocess=preprocess
    )
    with show_progress():
        result = experiments.stability(
            estimator, {"source": source, **read_options.to_arguments()}, **arguments
        )
    summary.print_lines(_describe_stability(result))
    if output:
        write_frame(result.clusters.reset_index(), output)
        summary.print_lines(summary.describe_files([output]))


def _describe_stability(result: Stability) -> Iterator[str]:
    """Yield the agreement of the refits with the whole partition, and with each cluster."""
    model = result.model
    row_count = format_count(len(model.labels_), "row")
    yield f"{format_count(model.n_clusters_, 'cluster')} in {row_count}"
    yield from summary.format_notes(model.notes_)
    yield "\nThe ARI of the refits, and the fraction with the same number of clusters"
    yield summary.format_frame(result.partition.rename_axis("method").reset_index())
    if model.n_clusters_ < 2:
        yield "\nWith fewer than two clusters, a high score only means that the refits found none."
        return
    lowest = result.clusters.drop(columns="size").min(axis="columns")
    verdicts = lowest.map(_classify_jaccard)
    clusters = result.clusters.assign(verdict=verdicts).nlargest(
        summary.MAX_LISTED_CLUSTERS, "size"
    )
    yield "\nThe Jaccard similarity of the largest clusters to their best match in the refits"
    yield summary.format_frame(clusters.reset_index())
    yield ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.value_counts().items())


def _classify_jaccard(jaccard: float) -> str:
    if jaccard > STABLE_JACCARD:
        return "stable"
    return "uncertain" if jaccard >= DISSOLVED_JACCARD else "dissolved"
