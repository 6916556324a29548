"""Plots, and self-contained HTML reports.

Each plot draws on `ax`, which defaults to pyplot's current Axes, and returns it.
"""

from coterie.report.dendrogram import plot_dendrogram
from coterie.report.histograms import plot_pair_test, plot_similarities
from coterie.report.levels import plot_levels
from coterie.report.model_page import write_report
from coterie.report.projections import plot_clusters, plot_forest, plot_potential
from coterie.report.scatter import draw_points, get_cluster_colors

__all__ = [
    "draw_points",
    "get_cluster_colors",
    "plot_clusters",
    "plot_dendrogram",
    "plot_forest",
    "plot_levels",
    "plot_pair_test",
    "plot_potential",
    "plot_similarities",
    "write_report",
]
