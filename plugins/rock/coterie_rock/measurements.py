"""Corrections for the measurements of a table, which ROCK sees only as unordered bins.

Unordered bins hide a gap in a measurement, and correlated bins look like classes.
"""

import numpy as np

from coterie.arrays import Ints, Rows
from coterie.compute import block_rows, normalize_labels, order_rows
from coterie.data import ItemEncoder
from coterie.mixture import CLASS_STEP, Fit, Mixture, drop_features, eliminate_classes

MAX_GAP_DEPTH = 0.1  # of the lower peak; equal Gaussians six deviations apart have about 0.06
MIN_CLUSTER_ROWS = 20  # a bin between smaller peaks can be empty by chance


def drop_unrelated_bins(rows: Rows, encoder: ItemEncoder) -> Rows:
    """Remove the measurements without a gap, if they are independent of the categories' classes.

    Parameters
    ----------
    rows : CSR array of shape (n_samples, n_items)
    encoder : ItemEncoder

    Returns
    -------
    CSR array of shape (n_samples, n_items)
        `rows` itself if the categories have no classes on their own.
    """
    columns, is_bin = encoder.item_columns, encoder.is_bin
    is_unimodal = is_bin & ~np.isin(columns, columns[_find_gaps(rows, encoder)])
    if not is_unimodal.any() or is_bin.all():
        return rows
    sample = rows[order_rows(rows)[:: -(-rows.shape[0] // block_rows(len(columns)))]]
    categories, bins = drop_features(sample, is_bin), drop_features(sample, ~is_unimodal)
    is_complete = (np.diff(categories.indptr) > 0) & (np.diff(bins.indptr) > 0)
    if not is_complete.any():
        return rows
    mixture = Mixture(categories[is_complete], columns)
    fits = eliminate_classes(mixture, mixture.start(2 * CLASS_STEP), 1)
    best = max(fits, key=lambda fit: fit.evidence)
    is_related = Mixture(bins[is_complete], columns).evaluate(best.labels).item_evidence >= 0
    return rows if is_related else drop_features(rows, is_unimodal)


def split_at_gaps(
    rows: Rows, encoder: ItemEncoder, labels: Ints, n_clusters: int | None
) -> Fit | None:
    """Split each cluster that has rows on both sides of a gap in a measurement.

    Parameters
    ----------
    rows : CSR array of shape (n_samples, n_items)
    encoder : ItemEncoder
    labels : int array of shape (n_samples,)
        The current clusters, with -1 for an empty row.
    n_clusters : int or None
        If given, the result must have this many clusters, and the gaps alone define them.

    Returns
    -------
    Fit or None
        A fit of the non-empty `rows`, or None if the gaps add nothing.
    """
    if not len(gaps := _find_gaps(rows, encoder)):
        return None
    columns = encoder.item_columns
    mixture = Mixture(rows, columns)
    rows, labels = rows[mixture.positions], labels[mixture.positions]
    cells = np.zeros_like(labels) if n_clusters else labels + 1
    is_known = np.ones(len(labels), bool)
    for gap in gaps:
        sides = rows @ ((columns == columns[gap]) * np.sign(np.arange(len(columns)) - gap))
        cells = normalize_labels(2 * cells + (sides > 0))
        is_known &= sides != 0  # not in the gap, and not missing
    is_kept = is_known & (np.bincount(cells, is_known)[cells] >= MIN_CLUSTER_ROWS)
    if 2 * is_kept.sum() <= is_known.sum():
        return None
    start = normalize_labels(np.where(is_kept, cells, -1))
    is_usable = start.max() + 1 == n_clusters if n_clusters else start.max() > labels.max()
    return mixture.fit(start) if is_usable else None


def _find_gaps(rows: Rows, encoder: ItemEncoder) -> Ints:
    """Return the item of each bin that is a deep local minimum between two peaks."""
    columns, counts, gaps = encoder.item_columns, rows.sum(axis=0), list[int]()
    for column in np.unique(columns[encoder.is_bin]):
        items = np.flatnonzero(columns == column)
        sizes = counts[items]
        peaks = np.minimum(np.maximum.accumulate(sizes), np.maximum.accumulate(sizes[::-1])[::-1])
        is_gap = (sizes <= MAX_GAP_DEPTH * peaks) & (peaks >= MIN_CLUSTER_ROWS)
        is_minimum = (sizes[1:-1] < sizes[:-2]) & (sizes[1:-1] <= sizes[2:])
        gaps += items[1:-1][is_gap[1:-1] & is_minimum].tolist()
    return np.array(gaps, np.int64)
