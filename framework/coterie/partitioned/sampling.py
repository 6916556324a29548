"""Sampling partitioned data so that the sample spans the range of every numeric column."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
lazy import dask

from coterie.arrays import Data, Floats, Ints
from coterie.compute import subsample_indices
from coterie.data import select_rows
from coterie.errors import DataError
from coterie.partitioned.collections import Collection, concatenate_partitions
from coterie.partitioned.order import compute_order_fingerprint, require_same_order

MAX_EXTREME_FRACTION = 0.25  # of the sample; more would bias a sample of wide data to outliers


class Sample(NamedTuple):
    """The sampled rows, their sorted indices in the full data, and each partition's length."""

    rows: Data
    indices: Ints
    lengths: Ints
    partitions: list[Any]
    """The delayed partitions, which raise a `DataError` if their row order changes."""


class PartitionSummary(NamedTuple):
    """A partition's length and order fingerprint, and its extreme rows.

    For each numeric column, `indices` holds the rows of the maximum, the minimum and the first
    missing value. Across partitions, the highest of `extreme_scores` marks the global extreme.
    """

    n_rows: int
    indices: Ints
    extreme_scores: Floats
    fingerprint: bytes


def draw_sample(collection: Collection, size: int, seed: int) -> Sample:
    """Draw `size` rows in two passes. The result doesn't depend on the partitioning.

    The sample includes the rows with each numeric column's minimum, maximum and first missing
    value. An algorithm therefore scales by the full range, and rejects invalid data in `fit`.
    """
    # Dask's optimizer may fuse partitions, so all passes must share this one list of them.
    delayed = collection.to_delayed()
    partitions = list(delayed.flat) if isinstance(delayed, np.ndarray) else delayed
    summaries = dask.compute(*map(dask.delayed(_summarize_partition), partitions))
    lengths = np.array([summary.n_rows for summary in summaries], dtype=np.int64)
    starts = np.append(0, np.cumsum(lengths))
    if (n_rows := starts[-1]) == 0:
        raise DataError("The data has no rows.")

    nonempty = np.flatnonzero(lengths)
    extreme_scores = np.array([summaries[index].extreme_scores for index in nonempty])
    candidates = np.array([summaries[index].indices + starts[index] for index in nonempty])
    extremes = np.take_along_axis(candidates, extreme_scores.argmax(axis=0)[None], axis=0)[0]
    extremes = np.unique(extremes)[: int(MAX_EXTREME_FRACTION * size)]
    others = np.setdiff1d(subsample_indices(n_rows, size, seed), extremes, assume_unique=True)
    indices = np.sort(np.append(extremes, others)[:size])

    fingerprints = [summary.fingerprint for summary in summaries]
    partitions = list(map(dask.delayed(require_same_order), partitions, fingerprints, strict=True))
    selections = zip(partitions, split_indices(indices, lengths), strict=True)
    selected = [dask.delayed(select_rows)(part, rows) for part, rows in selections if len(rows)]
    return Sample(concatenate_partitions(dask.compute(*selected)), indices, lengths, partitions)


def split_indices(indices: Ints, lengths: Ints) -> list[Ints]:
    """Split sorted global `indices` into the local indices of each partition."""
    ends = np.cumsum(lengths)
    groups = np.split(indices, np.searchsorted(indices, ends[:-1]))
    return [group - start for group, start in zip(groups, ends - lengths, strict=True)]


def _summarize_partition(partition: Data) -> PartitionSummary:
    indices, extreme_scores = [], []
    for column in _iter_numeric_columns(partition) if partition.shape[0] else []:
        is_missing = np.isnan(column)
        for signed_column in (column, -column):
            scores = np.where(is_missing, -np.inf, signed_column)
            indices.append(scores.argmax())
            extreme_scores.append(scores[indices[-1]])
        # A complete column repeats the index of its maximum, so that all summaries align.
        indices.append(is_missing.argmax() if is_missing.any() else indices[-2])
        extreme_scores.append(np.inf if is_missing.any() else extreme_scores[-2])
    n_rows, fingerprint = partition.shape[0], compute_order_fingerprint(partition)
    return PartitionSummary(n_rows, np.array(indices, int), np.array(extreme_scores), fingerprint)


def _iter_numeric_columns(partition: Data) -> Iterator[Floats]:
    if hasattr(partition, "columns"):
        numbers = partition.select_dtypes("number", exclude="timedelta")
        yield from (column.to_numpy(float, na_value=np.nan) for _, column in numbers.items())
    elif partition.ndim == 2 and not issparse(partition) and partition.dtype.kind in "iuf":
        yield from (column.astype(float) for column in partition.T)
