"""The icicle plot of nested partitions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from coterie.errors import ParameterError
from coterie.messages import format_count
from coterie.report.axes import MUTED_COLOR, resolve_axes
from coterie.report.scatter import get_cluster_colors

MIN_LABELED_FRACTION = 0.04  # a narrower bar has no room for its number


def plot_levels(model: Any, ax: Axes | None = None) -> Axes:
    """Draw each level as a row of bars, with each cluster below the coarser one that contains it.

    A bar's width is its fraction of the rows. It has the color of its cluster in ``labels_``, or is
    gray if it contains several.

    Parameters
    ----------
    model : estimator
        A fitted model that has ``labels_by_level_``.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not hasattr(model, "labels_by_level_"):
        raise ParameterError(
            f"{type(model).__name__} has no labels_by_level_ to draw. This plot is for 'auto'."
        )
    ax, is_clustered = resolve_axes(ax), model.labels_ >= 0
    paths, sizes = np.unique(model.labels_by_level_[:, is_clustered], axis=1, return_counts=True)
    chosen = int(np.argmax(paths.max(axis=1) == model.labels_.max()))
    edges, names = np.append(0, np.cumsum(sizes)) / sizes.sum(), []
    for index, level in enumerate(paths):
        starts = np.flatnonzero(np.diff(level, prepend=-1))
        widths = np.diff(edges[starts], append=1)
        colors = get_cluster_colors(paths[chosen, starts]) if index >= chosen else MUTED_COLOR
        bars = ax.barh(index, widths, left=edges[starts], color=colors, ec="white", linewidth=0.6)
        texts = np.where(widths >= MIN_LABELED_FRACTION, level[starts].astype(str), "")
        ax.bar_label(bars, texts, label_type="center", fontsize=7)
        suffix = "\n(chosen)" if index == chosen else ""
        names.append(f"{index + 1}: {format_count(len(starts), 'cluster')}{suffix}")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="fraction of rows", ylabel="level")
    return ax
