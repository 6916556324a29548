"""The base class of pair tests that depend only on the two sets of points."""

from typing import ClassVar

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.stages.base import Stage
from coterie.stages.pair_tests.protocol import Evidence, Judge
from coterie.stages.partitioners import split_rows


class PointTest(Stage):
    """A pair test that needs no preparation. A subclass implements `compare`."""

    accepts = frozenset({DataKind.NUMERIC})
    reach: ClassVar[int] = 120  # enough rows to detect a dip, and too few to span a curve

    def compare(self, first: Floats, second: Floats, rng: np.random.Generator) -> Evidence:
        """Test whether two sets of points belong to one cluster.

        Parameters
        ----------
        first, second : float arrays of shape (n_points, n_features)
            Each has at least one row.
        rng : numpy.random.Generator

        Returns
        -------
        Evidence
        """
        raise NotImplementedError

    def prepare(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Judge:
        blocks = split_rows(rows, groups)

        def gather_rows(side: Ints) -> Floats:
            return np.concatenate([blocks[group] for group in side.tolist()])

        return lambda first, second: self.compare(gather_rows(first), gather_rows(second), rng)


def project(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Project two sets of points onto the line through their means.

    Parameters
    ----------
    first, second : float arrays of shape (n_points, n_features)

    Returns
    -------
    tuple of two float arrays
        The coordinates of each set, with the mean of `first` at 0 and the mean of `second` at 1. If
        the means are equal, every coordinate is 0.
    """
    origin, end = (np.ones(len(side)) @ side / len(side) for side in (first, second))
    difference = end - origin
    direction = difference / (difference @ difference or 1)
    offset = origin @ direction
    return first @ direction - offset, second @ direction - offset
