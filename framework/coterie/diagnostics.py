"""The diagnostics of the engines and of scikit-learn's clusterers."""

from collections.abc import Iterator
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from coterie.engines import Forest, Peaks, PotentialReplay
from coterie.inspection import Clustering, Diagnostic, NeighborhoodParameter, ReportFigure
from coterie.inspection.unwrapping import HasMergeHistory

# Lazy, so that `diagnose` does not import matplotlib.
lazy from coterie.report import plot_dendrogram, plot_pair_test, plot_potential
lazy from coterie.report.projections import draw_forest

MAX_POTENTIAL_PLOTS = 8  # two rows of four on a wide screen
MAX_LISTED_TESTS = 20
POTENTIAL_SIZE, PAIR_TEST_SIZE = (2.6, 2.8), (3.4, 2.4)  # a quarter and a third of the page's width


class PotentialDiagnostic(Diagnostic):
    """Plots the potential of a peaks model after each center."""

    def is_applicable(self, clustering: Clustering) -> bool:
        estimator = clustering.estimator
        return isinstance(estimator, Peaks) and PotentialReplay.is_available(estimator)

    def list_figures(self, clustering: Clustering) -> Iterator[ReportFigure]:
        n_centers = len(clustering.estimator.center_indices_)
        steps = [*range(min(n_centers, MAX_POTENTIAL_PLOTS - 1)), n_centers]
        yield ReportFigure(
            [partial(plot_potential, clustering.model, after=step) for step in steps],
            "The rows, shaded by their potential",
            "A row's potential is high where many rows are near it. The row of highest potential "
            "(star) becomes a center (cross), which reduces the potential around it. This repeats "
            "until the stopping rule ends it.",
            POTENTIAL_SIZE,
        )


class ForestDiagnostic(Diagnostic):
    """Plots a forest's edges and pair tests, and lists its strongest rejections."""

    def is_applicable(self, clustering: Clustering) -> bool:
        return isinstance(clustering.estimator, Forest)

    def list_figures(self, clustering: Clustering) -> Iterator[ReportFigure]:
        yield ReportFigure(
            [partial(draw_forest, clustering)],
            "The forest over its groups",
            "The rows were partitioned into small groups. Neighboring groups were joined unless a "
            "test found a gap between them.",
        )
        tests = clustering.estimator.forest_
        order = np.argsort(tests.scores, kind="stable")
        order = order[tests.histograms.any(axis=1)[order]]
        rejected, accepted = order[~tests.joined[order]], order[tests.joined[order]]
        if indices := dict.fromkeys(map(int, [*rejected[:1], *rejected[-1:], *accepted[:1]])):
            yield ReportFigure(
                [partial(plot_pair_test, clustering.model, test=index) for index in indices],
                "The histogram of a pair test",
                "The strongest rejection, and the tests closest to the threshold. Each shows the "
                "rows on both sides of an edge, projected on the line between the two sides.",
                PAIR_TEST_SIZE,
            )

    def list_tables(self, clustering: Clustering) -> Iterator[tuple[str, pd.DataFrame]]:
        tests = clustering.estimator.forest_.to_frame()
        rejected = tests[~tests["joined"]].nsmallest(MAX_LISTED_TESTS, "score")
        names = {"first": "group", "second": "other group", "score": "margin", "p_value": "p-value"}
        if len(rejected):
            yield "The strongest rejections", rejected[list(names)].rename(columns=names)


class DendrogramDiagnostic(Diagnostic):
    """Plots the dendrogram of any model that has a merge history."""

    def is_applicable(self, clustering: Clustering) -> bool:
        estimator = clustering.estimator
        return isinstance(estimator, HasMergeHistory) and len(estimator.merge_history_) > 0

    def list_figures(self, clustering: Clustering) -> Iterator[ReportFigure]:
        yield ReportFigure(
            [partial(plot_dendrogram, clustering.model)],
            "The dendrogram",
            "The last merges, in order from the bottom. A merge within a cluster has the cluster's "
            "color, and a gray merge would join different clusters.",
        )


class BaselineDiagnostic(Diagnostic):
    """Declares the radius of scikit-learn's DBSCAN, mean shift and agglomerative clustering."""

    def is_applicable(self, clustering: Clustering) -> bool:
        # The module's name is compared, as sklearn.cluster is slow to import.
        return type(clustering.estimator).__module__.startswith("sklearn.cluster")

    def get_neighborhood_parameter(self, clustering: Clustering) -> NeighborhoodParameter | None:
        params = clustering.estimator.get_params()
        for name in ("eps", "bandwidth", "distance_threshold"):
            if isinstance(params.get(name), Real):
                return NeighborhoodParameter(name, params[name])
        return None
