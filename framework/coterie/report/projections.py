"""Plots of the rows, embedded in two dimensions."""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import KernelPCA

from coterie.arrays import Data, Floats, Ints
from coterie.data import match_dtypes
from coterie.engines import Forest, Peaks, PotentialReplay
from coterie.errors import ParameterError
from coterie.inspection.clustering import Clustering
from coterie.inspection.features import build_display_table
from coterie.inspection.sampling import draw_sample
from coterie.inspection.space import Space, scale_rows
from coterie.parameters import NONE, Number
from coterie.report.axes import (
    ALERT_COLOR,
    TEXT_COLOR,
    require_estimator,
    resolve_axes,
    select_shown_clusters,
)
from coterie.report.scatter import draw_points, get_cluster_colors, project
from coterie.stages.similarities import Euclidean

MAX_PLOTTED_ROWS = 5000  # more markers only overlap
MAX_ANCHOR_CANDIDATES = 200  # the rows at which a cluster's label may be drawn
ANCHOR_QUANTILE = 0.25  # the anchor minimizes this quantile of its distances within the cluster
COLORMAP_MINIMUM = -0.15  # so that rows with zero potential are visible on white
LATITUDE_NAME = re.compile(r"latitude|(?<![a-z])lat(?![a-z])", re.IGNORECASE)
LONGITUDE_NAME = re.compile(r"longitude|(?<![a-z])(long?|lng)(?![a-z])", re.IGNORECASE)
MAX_MAP_LATITUDE = 85  # the aspect ratio of a map is infinite at the poles
BACKGROUND_ALPHA = 0.3  # of the rows behind a forest


def plot_clusters(
    model: Any, data: Data, ax: Axes | None = None, *, labels: ArrayLike | None = None
) -> Axes:
    """Draw the rows, colored by cluster.

    One or two numeric columns are drawn in their original units, and coordinates as a map. Other
    data is embedded by classical multidimensional scaling under the model's similarity. A row is
    omitted if its fraction of missing cells exceeds the median by 0.5.

    Parameters
    ----------
    model, data, labels
        As for `coterie.explain`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    return draw_clusters(Clustering.from_model(model, data, labels), resolve_axes(ax))


def plot_forest(
    model: Any, data: Data, ax: Axes | None = None, *, labels: ArrayLike | None = None
) -> Axes:
    """Draw a forest's groups over the rows, with the joined and the rejected edges.

    Parameters
    ----------
    model, data, labels
        As for `coterie.explain`. The model must be of the forest engine, such as "uniforce".
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    return draw_forest(Clustering.from_model(model, data, labels), resolve_axes(ax))


def plot_potential(model: Any, ax: Axes | None = None, *, after: int | None = 0) -> Axes:
    """Draw the rows shaded by potential, the selected centers as crosses, and the next as a star.

    Parameters
    ----------
    model : estimator
        A fitted model of the peaks engine, such as "subtractive".
    ax : Axes, optional
    after : int or None, default=0
        The number of centers whose suppression is applied; None for all.

    Returns
    -------
    Axes
    """
    estimator = require_estimator(model, Peaks, "potential", "peaks")
    if not PotentialReplay.is_available(estimator):
        raise ParameterError("A model file omits the training rows. Refit to plot the potential.")
    ax, n_centers = resolve_axes(ax), len(estimator.center_indices_)
    (Number(at_least=0, at_most=n_centers, whole=True) | NONE).check("after", after)
    after = n_centers if after is None else after
    replay = PotentialReplay.from_model(estimator, after + 1)
    remaining = replay.initial_potentials - replay.compute_suppression(range(after)).losses
    ratios = np.maximum(remaining, 0) / replay.initial_potentials.max()
    x, y = _embed_rows(Space(replay.rows, replay.similarity)).T
    order = np.argsort(ratios)
    markers = ax.scatter(
        x[order], y[order], 9, ratios[order], cmap="YlGnBu", vmin=COLORMAP_MINIMUM, vmax=1
    )
    ax.scatter(x[:after], y[:after], 30, ALERT_COLOR, marker="x")
    if after < n_centers:
        ax.scatter(x[after], y[after], 110, ALERT_COLOR, marker="*", edgecolors="white", lw=0.6)
    colorbar = ax.figure.colorbar(
        markers, ax=ax, label="fraction of the first peak", location="bottom", shrink=0.7
    )
    colorbar.ax.set_xlim(0, 1)
    ax.set_title(f"After the center of cluster {after - 1}" if after else "Before any center")
    return _remove_ticks(ax)


def draw_clusters(clustering: Clustering, ax: Axes) -> Axes:
    """Draw `plot_clusters` for rows that are already labeled."""
    indices, space = clustering.sample.indices, clustering.sample_space
    if _is_dense_euclidean(space):
        indices = draw_sample(clustering.labels, MAX_PLOTTED_ROWS).indices
    table = build_display_table(clustering, indices)
    missing_fractions = table.isna().mean(axis="columns").to_numpy()
    # A row with unusually many missing cells would be embedded far from all others.
    is_shown = missing_fractions < np.median(missing_fractions) + 1 / 2
    table, indices = table[is_shown], indices[is_shown]
    is_numeric = match_dtypes(table, "iuf").all()
    if is_numeric and table.shape[1] <= 2 and not table.isna().any(axis=None):
        if names := _find_coordinates(table):
            table = table[names]
            latitude = min(abs(table[names[1]].median()), MAX_MAP_LATITUDE)
            ax.set_aspect(1 / np.cos(np.radians(latitude)), "datalim")
        ax.ticklabel_format(useOffset=False)
        points = project(table.to_numpy(float))
        ax.set_xlabel(table.columns[0], parse_math=False)
        ax.set_ylabel(table.columns[-1], parse_math=False)
        ax.yaxis.set_visible(table.shape[1] == 2)
    else:
        is_cached = np.array_equal(indices, clustering.sample.indices)
        points = _embed_rows(space if is_cached else clustering.build_space(indices))
        _remove_ticks(ax)
    labels = clustering.labels[indices]
    draw_points(points, labels, ax)
    clusters = np.intersect1d(select_shown_clusters(clustering.sizes), labels)
    _draw_cluster_labels(points, labels, clusters, ax)
    return ax


def draw_forest(clustering: Clustering, ax: Axes) -> Axes:
    """Draw `plot_forest` for rows that are already labeled."""
    forest = require_estimator(clustering.model, Forest, "forest_", "forest")
    indices, tests = draw_sample(clustering.labels, MAX_PLOTTED_ROWS).indices, forest.forest_
    rows = clustering.build_space(indices).rows
    projected = project(np.vstack([rows, scale_rows(forest, forest.group_centers_)]))
    points, centers = np.split(projected, [len(rows)])
    colors = get_cluster_colors(clustering.labels[indices])
    ax.scatter(points[:, 0], points[:, 1], 6, colors, alpha=BACKGROUND_ALPHA, linewidths=0)
    joined = set(map(tuple, tests.pairs[tests.joined].tolist()))
    tested = dict.fromkeys(map(tuple, tests.pairs.tolist()))
    # A rejected edge may pass a later test. Only the first rejections are drawn, because on a
    # complete graph the later, longer edges would cover the forest.
    rejected = [pair for pair in tested if pair not in joined][: len(centers) // 2 + 1]
    for pairs, name, color, style in (
        (joined, "joined", TEXT_COLOR, "-"),
        (rejected, "rejected", ALERT_COLOR, ":"),
    ):
        lines = list(centers[np.array(sorted(pairs), np.int64).reshape(-1, 2)])
        ax.add_collection(LineCollection(lines, colors=color, lw=1, linestyles=style, label=name))
    ax.scatter(centers[:, 0], centers[:, 1], 8, TEXT_COLOR, zorder=3, label="group")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    return _remove_ticks(ax)


def _find_coordinates(table: pd.DataFrame) -> list[str] | None:
    """Return the names of the longitude and the latitude, if `table` consists of those."""
    for names in (list(table.columns), list(table.columns[::-1])):
        is_named = LONGITUDE_NAME.search(names[0]) and LATITUDE_NAME.search(names[-1])
        if is_named and len(names) == 2 and table[names[1]].abs().max() <= 90:
            return names
    return None


def _is_dense_euclidean(space: Space) -> bool:
    return isinstance(space.similarity, Euclidean) and not issparse(space.rows)


def _embed_rows(space: Space) -> Floats:
    """Embed the rows by classical multidimensional scaling, which is PCA for Euclidean rows."""
    if _is_dense_euclidean(space):
        return project(space.rows)
    distances = space.compute_distances()
    distances = np.minimum(distances, distances.max(where=np.isfinite(distances), initial=0))
    if len(distances) < 3 or not distances.any():
        return np.column_stack([distances[0], np.zeros(len(distances))])
    # The dense solver returns no eigenvectors if all rows are equidistant.
    scaling = KernelPCA(2, kernel="precomputed", eigen_solver="arpack", random_state=0)
    return np.asarray(scaling.fit_transform(-0.5 * (distances / distances.max()) ** 2))


def _remove_ticks(ax: Axes) -> Axes:
    ax.set(xticks=[], yticks=[])
    ax.set_aspect("equal", "datalim")
    ax.spines[:].set_visible(False)
    return ax


def _draw_cluster_labels(points: Floats, labels: Ints, clusters: Ints, ax: Axes) -> None:
    """Draw each label at its cluster's densest point, as a ring's centroid lies outside it."""
    ranges = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    for cluster, color in zip(clusters, get_cluster_colors(clusters), strict=True):
        members = points[labels == cluster]
        members = members[:: 1 + len(members) // MAX_ANCHOR_CANDIDATES]
        distances = cdist(members / ranges, members / ranges)
        x, y = members[np.quantile(distances, ANCHOR_QUANTILE, axis=1).argmin()]
        box = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": color}
        ax.text(x, y, str(cluster), ha="center", va="center", weight="bold", bbox=box)
