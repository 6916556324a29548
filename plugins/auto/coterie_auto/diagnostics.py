"""The report's figure of how the levels of auto nest."""

from collections.abc import Iterator
from functools import partial

from coterie.inspection import Clustering, Diagnostic, ReportFigure

# Lazy, so that `diagnose` does not import matplotlib.
lazy from coterie.report import plot_levels


class LevelsDiagnostic(Diagnostic):
    """Plots the levels of a model that has more than one."""

    def is_applicable(self, clustering: Clustering) -> bool:
        return hasattr(clustering.model, "predict_levels")

    def list_figures(self, clustering: Clustering) -> Iterator[ReportFigure]:
        model = clustering.model
        n_levels, n_rows = model.labels_by_level_.shape
        if n_levels > 1 and n_rows == len(model.labels_):  # a Dask fit has the levels of a sample
            yield ReportFigure(
                [partial(plot_levels, model)],
                "How the levels nest",
                "How the levels nest. Each row of bars divides the training rows, from coarse at "
                "the top to fine at the bottom, and each cluster lies below the one that contains "
                "it. The rest of this report describes the chosen level.",
            )
