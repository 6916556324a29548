"""Overclustering by k-means."""

import math
from typing import Literal, NamedTuple, Self

import numpy as np
from attrs import evolve, field, frozen

from coterie.arrays import Floats, Ints
from coterie.compute import kernel
from coterie.data import DataKind
from coterie.parameters import AUTO, COUNT
from coterie.stages.base import Context, Stage
from coterie.stages.partitioners.groups import close_gaps, group_centres
from coterie.stages.similarities import Euclidean, nearest

ROWS_PER_GROUP = 6  # small enough that groups don't span the gaps between clusters in small data
MIN_GROUPS = 4  # for very small data, provided that each group has ROWS_PER_GROUP / 2 rows
GROUPS_PER_SQRT_ROWS = 3  # as n grows, groups shrink in diameter and grow in row count
MAX_GROUPS = 512  # keeps the time of assigning rows to groups linear in n
TRAINING_ROWS_PER_GROUP = 24  # enough to sample every cluster that is as large as a group
MIN_TRAINING_ROWS = 5000  # locates a few large groups precisely
TOLERANCE = 0.003  # relative decrease in squared error; groups must be compact, not optimal


@frozen
class KMeans(Stage):
    """Small, compact groups by k-means++ seeding and Lloyd's algorithm, on a sample of large data.

    Parameters
    ----------
    n_groups : int or "auto", default="auto"
        The maximum number of groups. "auto" is min(n / 6, 3 sqrt(n), 512) for n rows.
    """

    accepts = frozenset({DataKind.NUMERIC})

    n_groups: int | Literal["auto"] = field(default="auto", validator=COUNT | AUTO)

    def resolve(self, context: Context) -> Self:
        if self.n_groups != "auto":
            return self
        n_rows = len(context.rows)
        n_groups = min(max(self._choose_n_groups(n_rows), 2 * (context.n_clusters or 0)), n_rows)
        if n_groups > 1:
            context.notes.append(f"Split the {n_rows:,} rows into up to {n_groups:,} groups.")
        return evolve(self, n_groups=n_groups)

    def partition(self, rows: Floats, rng: np.random.Generator) -> Ints:
        n_groups = min(self._choose_n_groups(len(rows)), len(rows))
        indices = rng.permutation(len(rows))[
            : max(TRAINING_ROWS_PER_GROUP * n_groups, MIN_TRAINING_ROWS)
        ]
        sample = rows[indices]
        seeds = _select_seeds(np.ascontiguousarray(sample.T), rng.random(n_groups))
        centers = lloyd(sample, sample[seeds], TOLERANCE).centres
        return close_gaps(nearest(Euclidean(), rows, centers).indices[:, 0])

    def _choose_n_groups(self, n_rows: int) -> int:
        if self.n_groups != "auto":
            return self.n_groups
        default = min(n_rows // ROWS_PER_GROUP, round(GROUPS_PER_SQRT_ROWS * math.sqrt(n_rows)))
        return max(min(default, MAX_GROUPS), min(MIN_GROUPS, 2 * n_rows // ROWS_PER_GROUP), 1)


class KMeansResult(NamedTuple):
    """The groups, their centroids, and each row's squared distance at the last assignment."""

    groups: Ints
    centres: Floats
    errors: Floats


def lloyd(rows: Floats, centres: Floats, tolerance: float) -> KMeansResult:
    """Run Lloyd's algorithm, dropping any center whose group becomes empty.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)
    centres : float array of shape (n_groups, n_features)
        The initial centers.
    tolerance : float
        Iteration stops when the squared error decreases by no more than this fraction.

    Returns
    -------
    KMeansResult
        The named tuple (groups, centres, errors).
    """
    error = math.inf
    while True:
        indices, distances = nearest(Euclidean(), rows, centres)
        groups, errors = close_gaps(indices[:, 0]), distances[:, 0] ** 2
        centres = group_centres(rows, groups)
        previous, error = error, errors.sum()
        if not error < (1 - tolerance) * previous:
            return KMeansResult(groups, centres, errors)


@kernel(fastmath={"contract", "reassoc"})
def _select_seeds(columns: Floats, uniforms: Floats) -> Ints:
    """Return the row indices of k-means++ seeds, given the transposed rows `columns`.

    `closest` holds each row's squared distance to its nearest seed, which is its sampling weight.
    There is one seed for each of `uniforms`, or for each distinct row if those are fewer.
    """
    n_features, n_rows = columns.shape
    seeds = np.empty(len(uniforms), np.int64)
    closest, squared = np.empty(n_rows), np.empty(n_rows)
    seed = 0
    for index in range(len(uniforms)):
        seeds[index] = seed
        for row in range(n_rows):
            squared[row] = 0.0
        for feature in range(n_features):
            value = columns[feature, seed]
            for row in range(n_rows):
                squared[row] += (columns[feature, row] - value) ** 2
        total = 0.0
        for row in range(n_rows):
            closest[row] = squared[row] if index == 0 else min(closest[row], squared[row])
            total += closest[row]
        if total == 0:
            return seeds[: index + 1]
        seed, remaining = 0, total * uniforms[index] - closest[0]
        while remaining >= 0 and seed < n_rows - 1:
            seed += 1
            remaining -= closest[seed]
    return seeds
