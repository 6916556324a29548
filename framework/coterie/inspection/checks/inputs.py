"""Checks of the input data."""

import numpy as np
from scipy.sparse import issparse

from coterie.data import DataKind, get_column_names, select_rows
from coterie.inspection.clustering import Clustering
from coterie.inspection.diagnostic import Finding
from coterie.messages import format_count, format_percentage
from coterie.preprocessing import compare_units

MIN_DOMINANT_FRACTION = 0.5  # of the total variance


def check_empty_baskets(clustering: Clustering) -> Finding | None:
    """Report rows without items."""
    if not (n_empty := clustering.n_empty_rows):
        return None
    percentage = format_percentage(n_empty / len(clustering.labels))
    return Finding(
        "empty-baskets",
        f"{format_count(n_empty, 'row')} ({percentage}) {'has' if n_empty == 1 else 'have'} no "
        "items, and therefore a similarity of 0 to every other row.",
        "Remove the empty rows. If they are unexpected, check how the file was parsed and which "
        "items were dropped.",
    )


def check_dominant_feature(clustering: Clustering) -> Finding | None:
    """Report a column whose scale dominates the distances.

    A column that separates the clusters also has a high total variance, so the scale must dominate
    within the clusters too.
    """
    sample, (rows, similarity) = clustering.sample, clustering.sample_space
    if issparse(rows) or similarity.data_kind != DataKind.NUMERIC:
        return None
    points = rows - rows[0]  # makes constant columns exactly zero
    variances = sample.weights @ (points - np.average(points, 0, sample.weights)) ** 2
    means = sample.membership @ points / np.maximum(sample.sizes, 1)[:, None]
    index = int(variances.argmax())
    comparisons = map(compare_units, (points, points - means[sample.strata]))
    if not all(item.units_differ and item.spreads.argmax() == index for item in comparisons):
        return None
    if (fraction := variances[index] / variances.sum()) < MIN_DOMINANT_FRACTION:
        return None
    first_row = clustering.unwrapped.transform(select_rows(clustering.data, sample.indices[:1]))
    names = get_column_names(first_row)
    name = names[index] if names is not None and len(names) == rows.shape[1] else f"x{index}"
    return Finding(
        "dominant-feature",
        f"Column {name!r} accounts for {format_percentage(fraction)} of the squared distances "
        "between rows, so the other columns have little effect.",
        "Unless the columns have the same unit, standardize them (--scale standard). If they are "
        "already scaled, clip their outliers first (--clip 1).",
    )
