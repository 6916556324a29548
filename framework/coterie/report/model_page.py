"""The HTML report on one model."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from typing import Any

import pandas as pd
from attrs import evolve
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from coterie.arrays import Data
from coterie.data import as_named_table, normalize_input
from coterie.data.type_inference import IDENTIFYING_COLUMNS, infer_roles
from coterie.errors import CoterieError, DataError
from coterie.inspection import validity
from coterie.inspection.clustering import Clustering
from coterie.inspection.diagnosis import diagnose_clustering
from coterie.inspection.diagnostic import Diagnostic, ReportFigure, query_diagnostics
from coterie.inspection.explanation import explain_clustering
from coterie.inspection.formatting import format_value
from coterie.inspection.profiles import Profiles
from coterie.messages import format_count, format_percentage
from coterie.recipes import recipe, to_toml
from coterie.report.cards import (
    MAX_COMPARED_CLUSTERS,
    MIN_DESCRIBED_ROWS,
    MIN_ITEM_COUNT,
    Card,
    FeatureComparison,
    compare_features,
    make_cards,
)
from coterie.report.histograms import draw_similarities
from coterie.report.page import apply_figure_style, embed_figure, write_page
from coterie.report.projections import draw_clusters
from coterie.tables import Role, Table, TableClusterer

MAX_SHOWN_CLASSES = 12


def write_report(
    path: str | PathLike[str],
    model: Any,
    data: Data,
    *,
    labels: ArrayLike | None = None,
    title: str = "Clusters",
    notes: Sequence[str] = (),
    profile: Data | None = None,
) -> None:
    """Write a self-contained HTML page, without scripts, that explains the clusters.

    Parameters
    ----------
    path : path
        An existing file is replaced atomically.
    model, data, labels
        As for `coterie.explain`. For a `coterie.tables.Table`, the page also describes how it was
        read, and tabulates its reference classes against the clusters.
    title : str
    notes : list of str
        Paragraphs to show under the title.
    profile : data frame, optional
        Columns that were not clustered on, such as revenue, by which the clusters are also
        described. It has a row for each row of `data`, in the same order.
    """
    clustering = Clustering.from_model(model, data, labels)
    has_row_numbers = isinstance(data, Table) and Role.BASKET not in data.roles.values()
    if isinstance(clustering.data, pd.DataFrame | pd.Series) and not has_row_numbers:
        # The index may consist of identifiers.
        clustering = evolve(clustering, data=clustering.data.reset_index(drop=True))
    profiles = Profiles.from_clustering(clustering)
    explanation = explain_clustering(clustering, profiles)
    cards = make_cards(explanation, profiles)
    compared_cards = [card for card in cards if card.is_described][:MAX_COMPARED_CLUSTERS]
    scatter_plot = ReportFigure([partial(draw_clusters, clustering)], "The rows, by cluster")
    histogram = ReportFigure([partial(draw_similarities, clustering)], "The pairwise similarities")
    figures = query_diagnostics(
        clustering, dict, lambda item: map(_render_figure, item.list_figures(clustering))
    )
    write_page(
        path,
        "model.html",
        title=title,
        user_notes=notes,
        n_rows=len(clustering.labels),
        n_clusters=clustering.n_clusters,
        findings=diagnose_clustering(clustering),
        explanation=explanation,
        cards=cards,
        compared_cards=compared_cards,
        comparisons=list(compare_features(profiles, compared_cards)),
        profile_comparisons=_compare_profile(profile, clustering, compared_cards),
        has_row_numbers=has_row_numbers,
        is_split_imposed=validity.is_split_imposed(clustering, explanation.silhouette),
        stability=validity.estimate_stability(clustering),
        validity=validity,
        min_described_rows=MIN_DESCRIBED_ROWS,
        classes=_count_classes(data, clustering, cards),
        scatter_plot=_render_figure(scatter_plot),
        similarity_histogram=_render_figure(histogram),
        figures=figures,
        tables=query_diagnostics(clustering, tuple, partial(_list_tables, clustering)),
        notes=[*_list_input_notes(data), *_list_fit_notes(clustering)],
        **_describe_algorithm(clustering),
        format_value=format_value,
        format_count=format_count,
        format_percentage=format_percentage,
    )


def _compare_profile(
    profile: Data | None, clustering: Clustering, cards: list[Card]
) -> list[FeatureComparison]:
    """Return the comparison of the clusters by the columns of `profile`."""
    if profile is None:
        return []
    table = as_named_table(pd.DataFrame(normalize_input(profile)))
    if len(table) != len(clustering.labels):
        raise DataError(
            f"profile has {len(table):,} rows, but data has {len(clustering.labels):,}."
        )
    return list(compare_features(Profiles.from_table(table, clustering.labels), cards))


def _render_figure(figure: ReportFigure) -> dict[str, Any]:
    """Return the image elements of `figure`, and its caption."""
    images = []
    with apply_figure_style():
        for plot in figure.plots:
            canvas = Figure(figure.size)
            plot(canvas.add_subplot())
            images.append(embed_figure(canvas, figure.alt_text))
    return {"images": images, "caption": figure.caption}


def _list_tables(clustering: Clustering, diagnostic: Diagnostic) -> list[tuple[str, pd.DataFrame]]:
    """Return a diagnostic's tables as DataFrames, so that an invalid one fails before rendering."""
    return [(title, pd.DataFrame(frame)) for title, frame in diagnostic.list_tables(clustering)]


def _describe_algorithm(clustering: Clustering) -> dict[str, str]:
    """Return the algorithm's name, and its settings as a recipe or else as its repr."""
    model = clustering.model
    algorithm = model.algorithm_ if isinstance(model, TableClusterer) else model
    try:
        settings = recipe(algorithm)
        return {"algorithm": settings["name"], "settings": to_toml(settings)}
    except CoterieError:
        return {"algorithm": type(clustering.estimator).__name__, "settings": repr(algorithm)}


def _list_input_notes(data: Data) -> list[str]:
    if not isinstance(data, Table):
        return []
    ignored_columns = ", ".join(
        f"{name} ({reason})" if reason else name
        for name, (role, reason) in data.columns.items()
        if role is Role.IGNORE
    )
    return ([f"Did not cluster on {ignored_columns}."] if ignored_columns else []) + data.notes


def _list_fit_notes(clustering: Clustering) -> list[str]:
    return list(getattr(clustering.model, "notes_", getattr(clustering.estimator, "notes_", [])))


def _count_classes(data: Data, clustering: Clustering, cards: list[Card]) -> pd.DataFrame | None:
    """Return the contingency table of the clusters and the most frequent reference classes.

    A rare class is omitted, and identifiers are replaced by numbers, as they may identify a row.
    """
    if not isinstance(data, Table) or data.labels is None:
        return None
    sizes = data.labels.value_counts().head(MAX_SHOWN_CLASSES)
    if (shown := sizes.index[sizes >= MIN_ITEM_COUNT]).empty:
        return None
    classes = data.labels.astype(object).where(data.labels.isin(shown))
    counts = pd.crosstab(clustering.labels, classes.array)
    # Under its own name, a column such as "cluster" would be ignored whatever its values.
    frames = data.labels.to_frame(), data.labels.to_frame("class")
    inferred = {*infer_roles(frame, has_user_dtypes=False).values() for frame in frames}
    if inferred & IDENTIFYING_COLUMNS:
        counts.columns = [f"class {number}" for number in range(1, len(shown) + 1)]
    counts.columns.name = data.labels.name
    return counts.reindex([card.label for card in cards], fill_value=0)
