"""The pair test protocol."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from coterie.arrays import Floats, Ints


class Evidence(NamedTuple):
    """The result of a pair test on two sets of points."""

    score: float
    """The margin of the test, on the scale of a z-score; negative if it rejects the merge."""

    p_value: float = math.nan
    """The p-value of the null hypothesis of one cluster, or NaN if the test has none."""

    is_bound: bool = False
    """Whether `p_value` is an upper bound rather than an estimate."""

    values: Floats | None = None
    """The projected points, if any, with the two sets' means at 0 and 1."""

    @property
    def joins(self) -> bool:
        """Whether the test accepts the merge."""
        return self.score >= 0


type Judge = Callable[[Ints, Ints], Evidence]
"""Tests the rows of one set of groups against those of another, given two arrays of group indices.

If the test declares a ``reach``, each array starts at the tested edge and continues outwards.
"""


@runtime_checkable
class PairTest(Protocol):
    """Decides whether two sets of groups may merge. Subclass `PointTest` for the simple case.

    A test may declare ``reach``, the number of rows to pool on each side of an edge.
    """

    def prepare(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Judge:
        """Precompute what the test needs for one fit.

        Parameters
        ----------
        rows : float array of shape (n_samples, n_features)
        groups : int array of shape (n_samples,)
            The group of each row.
        rng : numpy.random.Generator

        Returns
        -------
        Judge
            The function that tests two sets of groups.
        """
