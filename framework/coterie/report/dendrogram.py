"""The dendrogram of a model's merge history."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from coterie.compute import count_cluster_sizes
from coterie.inspection.unwrapping import HasMergeHistory
from coterie.report.axes import require_estimator, resolve_axes, select_shown_clusters
from coterie.report.scatter import get_cluster_colors
from coterie.stages.history import MergeHistory


def plot_dendrogram(model: Any, ax: Axes | None = None) -> Axes:
    """Draw the last merges in the color of their cluster, or in gray if they would join two.

    Small components that never merged with the rest are omitted.

    Parameters
    ----------
    model : estimator
        A fitted model that has a ``merge_history_``.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    estimator = require_estimator(model, HasMergeHistory, "merge_history_", "agglomeration")
    history = _remove_small_components(estimator.merge_history_)
    labels, indices = estimator.labels_, getattr(estimator, "sample_indices_", None)
    leaf_labels = np.full(history.n_groups + 1, -1)
    leaf_labels[history.groups] = labels if indices is None else labels[indices]
    node_labels, sizes = leaf_labels[:-1].tolist(), count_cluster_sizes(history.groups).tolist()
    for first, second in history.to_linkage()[:, :2].astype(np.int64).tolist():
        node_labels.append(node_labels[first] if node_labels[first] == node_labels[second] else -1)
        sizes.append(sizes[first] + sizes[second])
    colors = get_cluster_colors(node_labels)
    ax = history.plot_dendrogram(
        resolve_axes(ax),
        link_color_func=lambda node: to_hex(tuple(colors[node])),
        leaf_label_func=lambda node: f"{sizes[node]:,}",
        leaf_font_size=7,
        leaf_rotation=90,
    )
    ax.set_xlabel("rows in the branch")
    return ax


def _remove_small_components(history: MergeHistory) -> MergeHistory:
    """Remove small components, which are joined last and would fill a truncated dendrogram."""
    components = history.labels_after(len(history))
    is_shown = np.isin(components, select_shown_clusters(count_cluster_sizes(components)))
    groups = np.unique(history.groups[is_shown])
    is_shown_merge = np.isin(history.pairs[:, 0], groups)
    return MergeHistory(
        np.where(is_shown, groups.searchsorted(history.groups), -1),
        groups.searchsorted(history.pairs[is_shown_merge]),
        history.weights[is_shown_merge],
        history.scores[is_shown_merge],
        int(is_shown_merge[: history.n_accepted].sum()),
        history.has_distances,
    )
