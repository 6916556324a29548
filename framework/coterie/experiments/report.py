"""The HTML report of a comparison."""

from collections.abc import Callable, Iterator
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coterie.compute import normalize_labels
from coterie.errors import DataError
from coterie.experiments import plots, statistics
from coterie.experiments.friedman import run_friedman_test
from coterie.experiments.records import COSTS, Plan, Status
from coterie.report.page import apply_figure_style, embed_figure, format_number, write_page
from coterie.report.scatter import draw_points

MAX_PLOTTED = 12  # algorithms; more are illegible in one figure
MAX_PANELS = 300  # each adds about 20 kB to the page
MAX_ROWS = 200  # in the tables of pairs and of failures
PANEL_INCHES = 2.0
LINE_INCHES = 0.24


class Panel(NamedTuple):
    """A scatter plot in the gallery. `image` is None for a failed run."""

    title: str
    caption: str
    image: Markup | None


def write_report(
    path: str | PathLike[str],
    plan: Plan,
    results: pd.DataFrame,
    metric: str,
    notes: list[str],
    ablation: pd.DataFrame,
) -> None:
    """Write the ranking by `metric`, the tests, the figures and the package versions to `path`.

    `results` has the additional column "sample_labels".
    """
    failed = results[results["status"] != Status.OK]
    failures = failed.groupby(["dataset", "algorithm", "status", "error"], sort=False).size()
    summary: dict[str, object]
    with apply_figure_style():
        try:
            ranking = statistics.rank_algorithms(results, metric)
        except DataError as error:
            best, summary = list(results["algorithm"].unique()), {"no_ranking": str(error)}
        else:
            best, summary = list(ranking.index), _summarize_ranking(results, ranking, metric)
        best = best[:MAX_PLOTTED]
        names = list(results["dataset"].unique())[: MAX_PANELS // (len(best) + 1)]
        write_page(
            path,
            "comparison.html",
            title="Comparison of clustering algorithms",
            results=results,
            metric=metric,
            notes=notes,
            ablation=_format_table(ablation),
            cost_against_size=_render_costs(results[results["algorithm"].isin(best)], best),
            failures=failures.reset_index(name="runs"),
            galleries={
                name: list(_make_panels(plan, results, name, best, metric)) for name in names
            },
            datasets=pd.DataFrame(plan.datasets, dtype=object),
            packages=plan.packages,
            max_plotted=MAX_PLOTTED,
            max_rows=MAX_ROWS,
            **summary,
        )


def _summarize_ranking(
    results: pd.DataFrame, ranking: pd.DataFrame, metric: str
) -> dict[str, object]:
    scores = statistics.compute_score_table(results, metric)[ranking.index]
    best, pairs = ranking.head(MAX_PLOTTED), statistics.compare_pairs(scores, metric)
    try:
        statistic, pvalue = run_friedman_test(scores)
        friedman = f"Friedman's test: χ² = {statistic:.2f}, p {_format_pvalue(pvalue)}."
    except DataError:  # too few algorithms or data sets; the page shows the pairwise tests
        friedman = ""
    return {
        "ranking": _format_table(ranking.reset_index()),
        "pairs": _format_table(pairs.rename(columns={"p_holm": "p, Holm"})),
        "friedman": friedman,
        "n_scored": len(scores),
        "can_differ": len(pairs) * 2.0 ** (1 - len(scores)) < plots.ALPHA,
        "alpha": plots.ALPHA,
        "failure_rule": statistics.FAILURE_RULE,
        "critical_difference": _render_figure(
            lambda ax: plots.plot_critical_difference(best, pairs, ax),
            (7.5, 1 + LINE_INCHES * len(best)),
            "Critical-difference diagram",
        ),
        "heat_map": _render_figure(
            lambda ax: plots.plot_heat_map(scores[best.index], ax),
            (3 + 0.55 * len(best), 2 + LINE_INCHES * len(scores)),
            f"Heat map of {metric} by data set and algorithm",
        ),
        "quality_against_time": _render_figure(
            lambda ax: plots.plot_quality_against_time(best, ax).set(ylabel=f"mean {metric}"),
            (7.0, 3.2),
            "Quality against time",
        ),
    }


def _render_costs(results: pd.DataFrame, algorithms: list[str]) -> Markup | None:
    """Return the plots of time and memory against size, if finished runs differ in size."""
    finished = results[results["status"] == Status.OK]
    if finished["n_rows"].nunique() < 2:
        return None
    figure = Figure((9.0, 3.2))
    runs = finished.sort_values("algorithm", key=lambda names: names.map(algorithms.index))
    for cost, ax in zip(COSTS, figure.subplots(ncols=len(COSTS)), strict=True):
        plots.plot_cost_against_size(runs, cost, ax)
    figure.legend(handles=ax.get_lines(), loc="outside right upper")
    return embed_figure(figure, "Time and memory against size")


def _format_table(table: pd.DataFrame) -> pd.DataFrame:
    """Put spaces in the headings, and round scores so that `FAILURE_MARGIN` shows as 0."""
    scores = table.filter(["mean", "difference", "loss", "low", "high"]).astype(float)
    rounded = table.assign(**{str(name): column.round(3) + 0.0 for name, column in scores.items()})
    return rounded.rename(columns=lambda name: name.replace("_", " "))


def _format_pvalue(pvalue: float) -> str:
    return "< 0.001" if pvalue < 0.001 else f"= {pvalue:.3f}"


def _make_panels(
    plan: Plan, runs: pd.DataFrame, dataset: str, algorithms: list[str], metric: str
) -> Iterator[Panel]:
    """Yield a panel of the reference classes, then one of each algorithm's first run."""
    projection = plan.pictures[dataset]
    points = np.column_stack([projection["x"], projection["y"]])

    def render_labels(labels: list[int], title: str) -> Markup:
        figure = Figure((PANEL_INCHES, PANEL_INCHES))
        figure.set_layout_engine("none")
        draw_points(points, normalize_labels(labels), figure.add_axes((0, 0, 1, 1))).set_axis_off()
        return embed_figure(figure, f"{dataset}: {title}")

    if reference := projection["reference"]:
        yield Panel("true labels", "", render_labels(reference, "true labels"))
    runs = runs[runs["dataset"] == dataset]
    for name in algorithms:
        for _, run in runs[runs["algorithm"] == name].head(1).iterrows():
            if labels := run["sample_labels"]:
                caption = f"k = {run['k']}, {metric} {format_number(run[metric]) or 'none'}"
                yield Panel(name, caption, render_labels(labels, name))
            else:
                yield Panel(name, run["status"], None)


def _render_figure(
    draw: Callable[[Axes], object], inches: tuple[float, float], description: str
) -> Markup:
    figure = Figure(inches)
    draw(figure.add_subplot())
    return embed_figure(figure, description)
