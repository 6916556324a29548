"""The failure modes of ROCK."""

import math
from collections.abc import Iterator

import numpy as np

from coterie.engines import Agglomeration
from coterie.inspection import Clustering, Diagnostic, Finding, NeighborhoodParameter
from coterie.messages import format_percentage
from coterie_rock.links import Links

MAX_ISOLATED_FRACTION = 0.1  # of the rows, that a suggested theta may leave without a neighbor


class LinksDiagnostic(Diagnostic):
    """Detects merging that ran out of links, and suggests values of theta."""

    def is_applicable(self, clustering: Clustering) -> bool:
        return isinstance(clustering.estimator, Agglomeration)

    def check(self, clustering: Clustering) -> Iterator[Finding]:
        n_requested, n_found = clustering.requested_n_clusters, clustering.estimator.n_clusters_
        n_empty = min(clustering.n_empty_rows, np.count_nonzero(clustering.sizes == 1))
        if n_requested is None or n_found - n_empty <= n_requested:
            return
        theta = self.get_neighborhood_parameter(clustering)
        next_step = f"{theta.describe_change(widen=True)}." if theta else "Use a denser graph."
        fraction = np.sort(clustering.sizes)[-n_requested:].sum() / len(clustering.labels)
        if fraction > 1 / 2:
            next_step += (
                f" Alternatively, keep the {n_requested:,} largest clusters, which contain "
                f"{format_percentage(fraction)} of the rows."
            )
        yield Finding(
            "links-exhausted",
            f"Merging stopped at {n_found:,} clusters instead of n_clusters={n_requested}, because "
            "no links remain between them.",
            next_step,
        )

    def get_neighborhood_parameter(self, clustering: Clustering) -> NeighborhoodParameter | None:
        if not isinstance(graph := clustering.get_stage("graph"), Links):
            return None
        name = clustering.get_parameter_name("graph", "theta")
        return NeighborhoodParameter(name, graph.theta, is_similarity=True)

    def get_next_step(self, clustering: Clustering, finding_name: str) -> str | None:
        """Suggest a theta at which nearly every row has a neighbor, if most rows are singletons."""
        theta = self.get_neighborhood_parameter(clustering)
        if finding_name != "mostly-singletons" or theta is None:
            return None
        rows, similarity = clustering.sample_space
        similarities = similarity.similarities(rows, rows)
        np.fill_diagonal(similarities, 0)
        maxima = similarities.max(axis=1)
        if not maxima.any():
            return "Every pair of rows has a similarity of 0. Check the roles of the columns."
        quantile = np.quantile(maxima[maxima > 0], MAX_ISOLATED_FRACTION, method="lower")
        if not 0 < (suggested_theta := math.floor(100 * quantile) / 100) < theta.value:
            return None
        return (
            f"{theta.describe_change(widen=True)}: at {suggested_theta:g}, at least "
            f"{1 - MAX_ISOLATED_FRACTION:.0%} of the rows have a neighbor."
        )
