"""Histograms of pair tests and of pairwise similarities."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from coterie.arrays import Data
from coterie.engines import Forest
from coterie.errors import ParameterError
from coterie.inspection.clustering import Clustering
from coterie.inspection.diagnostic import find_neighborhood_parameter
from coterie.parameters import Number
from coterie.report.axes import (
    ACCENT_COLOR,
    ALERT_COLOR,
    MUTED_COLOR,
    require_estimator,
    resolve_axes,
)

MIN_BINS, MAX_BINS = 10, 40
MAX_DISTANCE_QUANTILE = 0.995  # so that outliers do not compress the other distances into one bin


def plot_pair_test(model: Any, ax: Axes | None = None, *, test: int | None = None) -> Axes:
    """Draw the histogram of one pair test: the rows projected on the line between its two sides.

    Parameters
    ----------
    model : estimator
        A fitted model of the forest engine, such as "uniforce".
    ax : Axes, optional
    test : int, optional
        A row index of ``model.forest_.to_frame()``; by default, the strongest rejection.

    Returns
    -------
    Axes
    """
    tests = require_estimator(model, Forest, "forest_", "forest").forest_
    if not tests.histograms.any():
        raise ParameterError("None of this model's pair tests recorded a histogram.")
    if test is None:
        test = int(np.where(tests.histograms.any(axis=1), tests.scores, np.inf).argmin())
    Number(at_least=0, below=len(tests), whole=True).check("test", test)
    ax, is_joined = resolve_axes(ax), tests.joined[test]
    color = ACCENT_COLOR if is_joined else MUTED_COLOR
    ax.stairs(tests.histograms[test], tests.bin_edges, fill=True, color=color)
    ax.set_xticks([0, 1], map(str, tests.pairs[test]))
    ax.set_xlabel("projection on the line between the groups")
    p_value = tests.describe_p_value(test)
    suffix = f", p {'' if p_value.startswith('<') else '= '}{p_value}" if p_value else ""
    ax.set(title=f"{'Joined' if is_joined else 'Rejected'}{suffix}", ylabel="rows")
    ax.locator_params("y", integer=True)
    return ax


def plot_similarities(
    model: Any, data: Data, ax: Axes | None = None, *, labels: ArrayLike | None = None
) -> Axes:
    """Draw histograms of the pairwise similarities within clusters and between them.

    A distance-based similarity, such as the Euclidean, is shown as distances. If a diagnostic
    declares a similarity threshold for the model, a vertical line marks it.

    Parameters
    ----------
    model, data, labels
        As for `coterie.explain`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    return draw_similarities(Clustering.from_model(model, data, labels), resolve_axes(ax))


def draw_similarities(clustering: Clustering, ax: Axes) -> Axes:
    """Draw `plot_similarities` for rows that are already labeled."""
    sample, space = clustering.sample, clustering.sample_space
    labels, matrix = clustering.labels[sample.indices], space.compare_rows()
    first, second = np.nonzero(np.triu(np.isfinite(matrix), 1))
    values, weights = matrix[first, second], sample.weights[first] * sample.weights[second]
    upper_limit = 1.0
    if space.is_distance and values.any():
        upper_limit = np.quantile(values, MAX_DISTANCE_QUANTILE, method="higher") or 1.0
    n_bins = min(MAX_BINS, max(MIN_BINS, int(len(values) ** 0.5)))
    is_within = (labels[first] == labels[second]) & (labels[first] >= 0)
    for mask, name, color in (
        (~is_within, "between clusters", MUTED_COLOR),
        (is_within, "within a cluster", ACCENT_COLOR),
    ):
        if mask.any():
            percentages = 100 * weights[mask] / weights[mask].sum()
            histogram = np.histogram(values[mask], n_bins, (0, upper_limit), weights=percentages)
            ax.stairs(*histogram, fill=True, alpha=0.65, color=color, label=name)
    if (parameter := find_neighborhood_parameter(clustering)) and parameter.is_similarity:
        # A distance d corresponds to the similarity 1 / (1 + d).
        x = 1 / parameter.value - 1 if space.is_distance else parameter.value
        label = f"{parameter.name} = {parameter.value:.3g}"
        ax.axvline(x, color=ALERT_COLOR, linestyle="--", label=label)
    ax.set(xlabel=space.measure, ylabel="% of such pairs")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return ax
