"""The comparison of several numbers of clusters, which ``coterie cluster -k 4:8`` prints."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coterie.inspection.clustering import Clustering
from coterie.inspection.cohesion import compute_mean_silhouette, measure_cohesion
from coterie.inspection.validity import STABLE_ARI, estimate_stability, is_split_imposed
from coterie.messages import format_list
from coterie.tables import Table, TableClusterer

MAX_LISTED_SIZES = 10  # fit on one line


class Candidate(NamedTuple):
    """The fit for one requested number of clusters. A score is None if it is undefined."""

    n_clusters: int
    clustering: Clustering
    silhouette: float | None
    stability: float | None


def select_model(
    models: dict[int, TableClusterer], table: Table
) -> tuple[TableClusterer, list[str]]:
    """Fit a model for each number of clusters, and select the best separated of the stable ones.

    Parameters
    ----------
    models : dict of int to TableClusterer
        The unfitted model for each number of clusters.
    table : Table

    Returns
    -------
    model : TableClusterer
        The selected model, fitted.
    lines : list of str
        The summary's lines on all the models.
    """
    candidates = [_fit_candidate(count, model, table) for count, model in models.items()]
    stable = [each for each in candidates if (each.stability or 0) >= STABLE_ARI]
    best = max(stable or candidates, key=lambda c: -1 if c.silhouette is None else c.silhouette)
    rule = f" among those with a stability of {STABLE_ARI} or more" if stable else ""
    lines = [f"Selected k = {best.n_clusters}, which has the highest silhouette{rule}"]
    lines += _format_candidates(candidates, best)
    if is_split_imposed(best.clustering, best.silhouette):
        lines.append("  - The split was imposed by -k: without it, auto finds no clusters.")
    return best.clustering.model, lines


def _fit_candidate(n_clusters: int, model: TableClusterer, table: Table) -> Candidate:
    clustering = Clustering.from_model(model.fit(table), table, model.labels_)
    silhouette = compute_mean_silhouette(clustering, measure_cohesion(clustering)[0])
    return Candidate(n_clusters, clustering, silhouette, estimate_stability(clustering))


def _format_candidates(candidates: list[Candidate], best: Candidate) -> Iterator[str]:
    yield f"  {'k':>5}  silhouette  stability  sizes"
    for candidate in candidates:
        scores = candidate.silhouette, candidate.stability
        silhouette, stability = ("" if score is None else f"{score:.2f}" for score in scores)
        sizes = np.sort(candidate.clustering.sizes)[::-1]
        text = format_list(map(str, sizes[sizes > 0]), MAX_LISTED_SIZES)
        marker = "*" if candidate is best else " "
        yield f"  {marker}{candidate.n_clusters:>4}  {silhouette:>10}  {stability:>9}  {text}"
