"""The proposal and the test of one split."""

import math
from typing import NamedTuple

import numpy as np
from attrs import Factory, field, frozen

from coterie.arrays import Floats, Ints
from coterie.stages.pair_tests import PairTest
from coterie.stages.partitioners import Partitioner, TwoMeans, group_centres
from coterie.stages.partitioners.two_means import find_principal_axes

MIN_LOOKAHEAD_ROWS = 40  # the rejections in smaller sets are mostly false
OUTLIER_LEVEL = 0.1  # a split of a few outliers counts as this fraction of a level of lookahead
ROWS_PER_AXIS = 25  # with fewer rows per dimension, 2-means finds a gap in a Gaussian sample
MIN_AXES = 2  # two principal axes retain a gap even beside an elongated direction


class Split(NamedTuple):
    """A division of a set of rows in two."""

    first: Ints
    second: Ints
    """The row indices of the two sides."""

    gain: float
    """The decrease in the sum of squared distances to the centroids."""

    score: float
    """The score of the pair test. It is negative to keep the split, and infinite if untested."""


@frozen(kw_only=True, eq=False)
class Splitter:
    """Proposes and tests the splits of one fit, and caches them by their rows.

    Attributes
    ----------
    rows, jittered_rows : float arrays of shape (n_rows, n_features)
        What the partitioner receives, and what the test receives.
    partitioner, test : stages
    rng : Generator
    min_split_size : int
        Smaller sets are not tested.
    denoise : bool
        Whether the test receives a low-rank approximation of a set that has few rows per feature.
    """

    rows: Floats
    jittered_rows: Floats
    partitioner: Partitioner
    test: PairTest
    rng: np.random.Generator
    min_split_size: int
    denoise: bool
    _cache: dict[bytes, Split | None] = field(init=False, default=Factory(dict))

    def propose_split(self, indices: Ints, lookahead: float) -> Split | None:
        """Split a set of rows, and score the split.

        A set of many clusters can pass the test, because they overlap in any one projection. A
        split that passes therefore takes the score of the first rejected split below it.

        Parameters
        ----------
        indices : int array
        lookahead : float
            The number of levels to search below the split.

        Returns
        -------
        split : Split or None
            None if all the rows are equal.
        """
        if (key := indices.tobytes()) not in self._cache:
            self._cache[key] = self._bisect(indices)
        split = self._cache[key]
        if split is None or split.score < 0 or lookahead <= 0:
            return split
        is_outlier_split = min(len(split.first), len(split.second)) < self.min_split_size
        remaining = lookahead - (OUTLIER_LEVEL if is_outlier_split else 1)
        sides = (side for side in (split.first, split.second) if len(side) >= MIN_LOOKAHEAD_ROWS)
        for side in sides:
            if (child := self.propose_split(side, remaining)) and child.score < 0:
                return split._replace(score=child.score)
        return split

    def test_pair(self, first: Ints, second: Ints) -> float:
        """Return the pair test's score for two sets of row indices."""
        points = self.jittered_rows[np.append(first, second)]
        sides = np.repeat([0, 1], [len(first), len(second)])
        judge = self.test.prepare(_denoise(points) if self.denoise else points, sides, self.rng)
        return judge(np.array([0]), np.array([1])).score

    def _bisect(self, indices: Ints) -> Split | None:
        """Split by the partitioner; or, untested, by 2-means if the partitioner finds no split."""
        rows, sides = self.rows[indices], np.zeros(len(indices), np.int64)
        if (rows == rows[0]).all():
            return None
        if len(indices) >= self.min_split_size:
            sides = self.partitioner.partition(rows, self.rng)
        if sides.max() > 1:  # replacing each row by its centroid keeps the groups whole
            sides = TwoMeans().partition(group_centres(rows, sides)[sides], self.rng)
        if not (is_tested := sides.any()):
            sides = TwoMeans().partition(rows, self.rng)
        if not sides.any():  # the differences underflow
            return None
        first, second = indices[sides == 0], indices[sides == 1]
        squared_distance = np.square(np.subtract(*group_centres(rows, sides))).sum()
        gain = squared_distance * len(first) * len(second) / len(indices)
        return Split(first, second, gain, self.test_pair(first, second) if is_tested else math.inf)


def _denoise(points: Floats) -> Floats:
    """Project `points` onto as many principal axes as their number supports."""
    n_axes = max(len(points) // ROWS_PER_AXIS, MIN_AXES)
    if n_axes >= min(points.shape):
        return points
    mean = points.mean(axis=0)
    axes = find_principal_axes(points - mean, n_axes)
    denoised: Floats = mean + (points - mean) @ axes.T @ axes
    return denoised
