"""Plots of comparisons and sweeps, drawn on Axes that the caller provides."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator

from coterie.experiments.statistics import find_nonsignificant_spans
from coterie.report.scatter import get_cluster_colors

ALPHA = 0.05
LINE_COLOR, ACCENT_COLOR = "#1c2430", "#d1495b"
DARK_CELL_FRACTION = 0.6  # of the color scale; above it, white text is more legible
TIME_MARGIN = 2  # factor on each side of the time axis, so small differences aren't magnified
MAX_NAME_LENGTH = 36  # longer names shrink the plot area; the tables show them in full


class SweepResult(Protocol):
    """The attributes of a `Sweep` that `plot_sweep` reads."""

    @property
    def table(self) -> pd.DataFrame: ...
    @property
    def parameters(self) -> Sequence[str]: ...
    @property
    def score(self) -> str: ...
    @property
    def k_range(self) -> tuple[int, int | None]: ...


def _truncate_name(name: object) -> str:
    """Elide the middle of a long name, as its two ends distinguish it best."""
    text, half = str(name), MAX_NAME_LENGTH // 2
    return text if len(text) <= MAX_NAME_LENGTH else f"{text[:half]}…{text[-half:]}"


def plot_critical_difference(ranking: pd.DataFrame, pairs: pd.DataFrame, ax: Axes) -> Axes:
    """Plot the mean ranks, with a bar under each group in which no pair differs significantly.

    Parameters
    ----------
    ranking : DataFrame
        The result of `Comparison.ranking`, or its first rows.
    pairs : DataFrame
        The result of `Comparison.pairwise`.
    ax : Axes
        The axes to draw on.

    Returns
    -------
    Axes
    """
    names, ranks = list(ranking.index), ranking["mean_rank"].to_numpy()
    spans = find_nonsignificant_spans(pairs[pairs["second"].isin(names)], names, ALPHA)
    last = max(2, len(names), np.ceil(ranks.max()))
    top = 0.5 * len(spans) + 1
    for index, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        is_left = index < len(names) / 2
        x, y = (1, top + index) if is_left else (last, top + len(names) - 1 - index)
        ax.plot([rank, rank, x], [0, y, y], color=LINE_COLOR, linewidth=0.8, clip_on=False)
        label = _truncate_name(name)
        ax.annotate(
            f"{label}  {rank:.2f}" if is_left else f"{rank:.2f}  {label}",
            (x, y),
            (-5 if is_left else 5, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            annotation_clip=False,
        )
    for index, (first, end) in enumerate(spans, 1):
        bar = [ranks[first], ranks[end]], [index / 2] * 2
        ax.plot(*bar, color=ACCENT_COLOR, linewidth=4, marker="s", markersize=3, clip_on=False)
    ax.set(xlim=(1, last), ylim=(top + len(names) / 2, 0), yticks=[], xlabel="mean rank")
    ax.xaxis.set(
        ticks_position="top", label_position="top", major_locator=MaxNLocator(integer=True)
    )
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax


def plot_heat_map(scores: pd.DataFrame, ax: Axes) -> Axes:
    """Plot a table of scores as annotated cells, which are darker for higher scores.

    Parameters
    ----------
    scores : DataFrame
        The result of `Comparison.scores`.
    ax : Axes
        The axes to draw on.

    Returns
    -------
    Axes
    """
    values = scores.to_numpy().round(2) + 0.0  # adding 0.0 converts -0.0
    low, high = min(0, values.min()), values.max()
    ax.imshow(values, cmap="Blues", aspect="auto", vmin=low, vmax=high if high > low else low + 1)
    for (row, column), value in np.ndenumerate(values):
        color = "white" if value > low + DARK_CELL_FRACTION * (high - low) else LINE_COLOR
        text = f"{value:.2f}" if abs(value) < 100 else f"{value:.0f}"
        ax.text(column, row, text, ha="center", va="center", color=color, in_layout=False)
    ax.xaxis.tick_top()
    names = list(map(_truncate_name, scores.columns))
    ax.set_xticks(range(len(names)), names, rotation=35, ha="left", rotation_mode="anchor")
    ax.set_yticks(range(len(scores)), list(map(_truncate_name, scores.index)))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def plot_quality_against_time(ranking: pd.DataFrame, ax: Axes) -> Axes:
    """Plot each algorithm's mean score and its interval against its median fit time.

    Parameters
    ----------
    ranking : DataFrame
        The result of `Comparison.ranking`.
    ax : Axes
        The axes to draw on.

    Returns
    -------
    Axes
    """
    colors = get_cluster_colors(range(len(ranking)))
    for color, (name, row) in zip(colors, ranking.iterrows(), strict=True):
        seconds = row["median_seconds"]
        ax.plot([seconds] * 2, [row["low"], row["high"]], color=color, linewidth=1)
        ax.plot(seconds, row["mean"], "o", color=color, label=f" {_truncate_name(name)}")
    ax.set(xscale="log", xlabel="median seconds")
    fastest, slowest = ax.get_xlim()
    ax.set_xlim(fastest / TIME_MARGIN, slowest * TIME_MARGIN)
    _set_logarithmic_ticks(ax.xaxis)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    return ax


def plot_cost_against_size(results: pd.DataFrame, cost: str, ax: Axes) -> Axes:
    """Plot each algorithm's median cost against the number of rows, on logarithmic axes.

    Parameters
    ----------
    results : DataFrame
        `Comparison.results`, or some of its rows.
    cost : {"seconds", "peak_mb"}
        The column to plot.
    ax : Axes
        The axes to draw on. Each line has a label for a legend.

    Returns
    -------
    Axes
    """
    groups = results.groupby("algorithm", sort=False)
    for color, (name, runs) in zip(get_cluster_colors(range(len(groups))), groups, strict=True):
        medians = runs.groupby("n_rows")[cost].median()
        label = f" {_truncate_name(name)}"  # a legend omits a label that starts with "_"
        ax.plot(medians.index.astype(float), medians, "o-", markersize=3, color=color, label=label)
    ax.set(xscale="log", yscale="log", xlabel="rows", ylabel=f"median {cost}")
    for axis in (ax.xaxis, ax.yaxis):
        _set_logarithmic_ticks(axis)
    return ax


def _set_logarithmic_ticks(axis: Axis) -> None:
    """Label the ticks as plain numbers, because the report's style disables math text."""
    if np.ptp(np.log10(axis.get_view_interval())) < 3:  # too few decades for the default ticks
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set(major_formatter=lambda value, _: f"{value:,.10g}", minor_formatter="")


def plot_sweep(sweep: SweepResult, axes: Sequence[Axes]) -> list[Axes]:
    """Plot k and the score against the first parameter, with a line per setting of the others.

    Parameters
    ----------
    sweep : Sweep
        The result of `coterie.sweep`.
    axes : pair of Axes
        The axes for k and for the score.

    Returns
    -------
    list of Axes
    """
    table, (first, *others) = sweep.table, sweep.parameters
    k_axes, score_axes = axes
    lines = list(table.groupby(others, sort=False)) if others else [((), table)]
    for ax, column in ((k_axes, "k"), (score_axes, sweep.score)):
        for values, line in lines:
            label = ", ".join(
                f"{name}={value}" for name, value in zip(others, values, strict=False)
            )
            x = line[first] if line[first].dtype.kind in "iuf" else line[first].map(_truncate_name)
            ax.plot(x, line[column].astype(float), "o-", markersize=4, label=label)
            chosen = x[line["chosen"]], line.loc[line["chosen"], column].astype(float)
            ax.plot(*chosen, "o", color=ACCENT_COLOR, fillstyle="none", markersize=12)
        ax.set_ylabel(column)
    if sweep.k_range[1]:
        k_axes.axhspan(
            sweep.k_range[0], sweep.k_range[1], color=LINE_COLOR, alpha=0.07, linewidth=0
        )
    k_axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    score_axes.set_xlabel(first)
    if others:
        k_axes.legend()
    return [k_axes, score_axes]
