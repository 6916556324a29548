"""The limits beyond which a row is too far from its nearest cluster to belong to it."""

from typing import Self

import numpy as np
import pandas as pd
from attrs import frozen
from scipy.special import ndtri

from coterie import stored
from coterie.arrays import Floats, Ints
from coterie.compute import block_rows, kernel, map_chunks, map_items, sample_clusters
from coterie.stages.partitioners import split_rows
from coterie_auto.graph.rows import flag_extreme_rows
from coterie_auto.inputs import NumericColumns

REACH_FACTOR = 4  # times the distance from the median to the last row: 12 deviations of a Gaussian

QUANTILES = np.array([0, 0.1, 0.5, 0.9, 1])
GAUSSIAN_TAIL_RATIO = ndtri(0.999) / ndtri(0.9)  # of the last of 1,000 rows to the 90th percentile


@stored("cluster-limits")
@frozen(eq=False)
class ClusterLimits:
    """A box around each cluster, in the original units, that reaches well beyond its rows.

    Attributes
    ----------
    columns : NumericColumns
    lows, highs : float arrays of shape (n_clusters, n_columns)
    requires_number : bool
        Whether a row with none of the columns is outside of every box.
    """

    columns: NumericColumns
    lows: Floats
    highs: Floats
    requires_number: bool

    @classmethod
    def from_data(
        cls, table: pd.DataFrame, labels: Ints, column_indices: list[int], requires_number: bool
    ) -> Self:
        """Fit the boxes to a sample, without the extreme rows that have no cluster of their own."""
        columns = NumericColumns(column_indices)
        sample = sample_clusters(labels, block_rows(len(QUANTILES) * len(column_indices)))
        all_points = columns.transform(table)
        points, clusters = all_points[sample].astype(float), labels[sample]
        is_extreme = flag_extreme_rows(all_points, sample)
        is_own_cluster = 2 * np.bincount(clusters, is_extreme) > np.bincount(clusters)
        is_kept = ~is_extreme | is_own_cluster[clusters]
        groups = split_rows(points[is_kept], clusters[is_kept])
        quantiles = np.stack(map_items(_compute_quantiles, groups), axis=1)
        # A sample misses the rare values of a mostly constant column, so all rows give its range.
        regular = all_points if is_kept.all() else np.delete(all_points, sample[~is_kept], axis=0)
        with np.errstate(over="ignore", invalid="ignore"):
            ranges = np.fmax.reduce(regular).astype(float) - np.fmin.reduce(regular)
            distances = np.abs(quantiles - quantiles[2])
            below = _measure_reach(distances[0], distances[1], ranges)
            above = _measure_reach(distances[4], distances[3], ranges)
            return cls(columns, quantiles[2] - below, quantiles[2] + above, requires_number)

    def mask_labels(self, table: pd.DataFrame, labels: Ints) -> Ints:
        """Return `labels` with -1 for each row of `table` that is outside of its cluster's box."""
        points, masked = self.columns.transform(table), labels.copy()

        def mask_chunk(start: int, stop: int) -> None:
            chunk = np.ascontiguousarray(points[start:stop], np.float64)
            _mask_rows(chunk, self.lows, self.highs, self.requires_number, masked[start:stop])

        map_chunks(mask_chunk, len(points), block_rows(points.shape[1]))
        return masked


def _compute_quantiles(points: Floats) -> Floats:
    """Return each column's minimum, 10th, 50th and 90th percentiles and maximum, ignoring NaN."""
    ordered = np.sort(np.vstack([points, np.full(points.shape[1], np.nan)]).T.copy()).T
    last_ranks = np.count_nonzero(~np.isnan(points), axis=0) - 1
    ranks = np.outer(QUANTILES, last_ranks).round().astype(np.int64)
    return np.take_along_axis(ordered, ranks, axis=0)


def _measure_reach(extremes: Floats, deciles: Floats, ranges: Floats) -> Floats:
    """Return how far one side of each box is from the median. It is farther for a heavier tail.

    `extremes` and `deciles` are distances from the median, of shape (n_clusters, n_columns). A NaN
    in the result, as for a constant column, is no limit. A side without a tail, such as that of a
    mostly zero column, is measured by the column's range.
    """
    has_tail = deciles > 0
    factors = np.sqrt(extremes / np.where(has_tail, deciles, np.inf) / GAUSSIAN_TAIL_RATIO).clip(1)
    # A small cluster underestimates its tail, so the typical cluster's is a lower bound.
    extremes = np.fmax(np.where(has_tail, extremes, ranges), _compute_quantiles(extremes)[2])
    return np.where(extremes > 0, REACH_FACTOR * factors * extremes, np.nan)


@kernel
def _mask_rows(
    points: Floats, lows: Floats, highs: Floats, requires_number: bool, labels: Ints
) -> None:
    """Set the label of each point outside of its box to -1. A comparison with NaN is false."""
    for row, label in enumerate(labels):
        is_outside, is_empty = False, requires_number
        for column, value in enumerate(points[row]):
            is_outside |= (value < lows[label, column]) | (value > highs[label, column])
            is_empty &= np.isnan(value)
        if is_outside or is_empty:
            labels[row] = -1
