"""Checks of the cluster sizes."""

import numpy as np

from coterie.inspection.clustering import Clustering
from coterie.inspection.cohesion import measure_cohesion
from coterie.inspection.diagnostic import Finding, find_neighborhood_parameter
from coterie.messages import format_percentage
from coterie.parameters import is_auto

MIN_ROWS = 10  # with fewer rows, any cluster sizes are plausible
MIN_GIANT_FRACTION = 0.9
MIN_MINORITY_FRACTION = 0.03  # a second cluster this large is unlikely to be outliers
MIN_SEPARATED_SILHOUETTE = 0.5  # a large cluster this well separated is a true majority


def check_singletons(clustering: Clustering) -> Finding | None:
    """Report a clustering in which most rows are singletons or noise."""
    n_rows = len(clustering.labels) - clustering.n_empty_rows
    n_isolated = n_rows - int(clustering.sizes[clustering.sizes > 1].sum())
    if n_rows < MIN_ROWS or n_isolated <= n_rows / 2:
        return None
    parameter = find_neighborhood_parameter(clustering)
    problem = f"{n_isolated:,} of the {n_rows:,} rows are singleton clusters or noise."
    advice = parameter.describe_change(widen=True) if parameter else "Request fewer clusters"
    return Finding("mostly-singletons", problem, f"{advice}.")


def check_giant_cluster(clustering: Clustering) -> Finding | None:
    """Report a cluster that contains nearly all rows, unless it is well separated from the rest."""
    n_rows = len(clustering.labels) - clustering.n_empty_rows
    second, largest = np.sort(np.append([0, 0], clustering.sizes))[-2:].tolist()
    if n_rows < MIN_ROWS or largest < MIN_GIANT_FRACTION * n_rows:
        return None
    if clustering.requested_n_clusters == 1 or second >= max(2, MIN_MINORITY_FRACTION * n_rows):
        return None
    parameter = find_neighborhood_parameter(clustering)
    is_user_value = parameter is not None and not is_auto(
        clustering.estimator.get_params().get(parameter.name, "auto")
    )
    if clustering.n_clusters == 1 and not is_user_value:
        return None  # the model itself determined that the data has no cluster structure
    if not clustering.sample_space.compute_distances().any():
        return None
    label = int(clustering.sizes.argmax())
    if second >= MIN_ROWS:
        cohesion, _ = measure_cohesion(clustering)
        if cohesion["silhouette"][label] >= MIN_SEPARATED_SILHOUETTE:
            return None
    advice = parameter.describe_change(widen=False) if parameter else "Increase n_clusters"
    suffix = f", and no other cluster contains over {second:,} of them" if second else ""
    return Finding(
        "giant-cluster",
        f"Cluster {label} contains {format_percentage(largest / n_rows)} of the rows{suffix}.",
        f"{advice}. Outliers (--clip) and items in nearly every row (--drop-common) can also mask "
        "clusters.",
    )
