"""The cohesion and separation of each cluster."""

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.inspection.clustering import Clustering
from coterie.metrics import compute_cluster_means, compute_silhouettes


def measure_cohesion(clustering: Clustering) -> tuple[pd.DataFrame, Floats]:
    """Compare all pairs of rows of ``clustering.sample``. Noise is excluded.

    Returns
    -------
    clusters : DataFrame
        The columns ``within``, ``between``, ``nearest`` and ``silhouette``, indexed by label.
    mean_distances : float array
        Each sampled row's mean distance to the other rows of its cluster; NaN if there are none.
    """
    sample, space = clustering.sample, clustering.sample_space
    labels = np.append(sample.clusters, -1)[sample.strata]
    clusters = sample.clusters[sample.clusters >= 0]
    codes = np.where(labels >= 0, clusters.searchsorted(labels), -1)

    def aggregate_by_cluster(values: Floats) -> Floats:
        return pd.DataFrame(values).groupby(codes).mean().drop(-1, errors="ignore").to_numpy()

    distances = space.compute_distances()
    row_distances = compute_cluster_means(distances, codes)
    cluster_distances = cluster_means = aggregate_by_cluster(row_distances)
    if not space.is_distance:
        cluster_means = aggregate_by_cluster(compute_cluster_means(space.compare_rows(), codes))
    table = pd.DataFrame(np.nan, clusters, ["within", "between", "nearest", "silhouette"])
    table["within"] = cluster_means.diagonal()
    if len(clusters) > 1:
        is_other, sizes = ~np.eye(len(clusters), dtype=bool), clustering.sizes[clusters]
        table["between"] = np.where(is_other, cluster_means, 0) @ sizes / (is_other @ sizes)
        table["nearest"] = clusters[np.where(is_other, cluster_distances, np.inf).argmin(axis=1)]
        table["silhouette"] = aggregate_by_cluster(compute_silhouettes(distances, codes))[:, 0]
    mean_distances = np.full(len(codes), np.nan)
    mean_distances[codes >= 0] = row_distances[codes >= 0, codes[codes >= 0]]
    return table.astype({"nearest": "Int64"}), mean_distances


def compute_mean_silhouette(clustering: Clustering, cohesion: pd.DataFrame) -> float | None:
    """Return the mean silhouette of the rows of the clusters in `cohesion`, if it is defined."""
    scores = cohesion["silhouette"].dropna()
    if scores.empty or clustering.sizes.max() == 1:
        return None
    return float(np.average(scores, weights=clustering.sizes[scores.index]))
