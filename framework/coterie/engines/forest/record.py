"""The record of a forest's pair tests."""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple, Self

import numpy as np
from attrs import frozen
lazy from pandas import DataFrame

from coterie.arrays import Bools, Floats, Ints
from coterie.engines.forest.walks import Edge
from coterie.registry.records import stored
from coterie.stages.pair_tests import Evidence

# With the means of a Gaussian's halves at 0 and 1, this range spans 3.2 sigma on each side.
HISTOGRAM_MIN, HISTOGRAM_MAX, N_BINS = -1.5, 2.5, 40


class EdgeResult(NamedTuple):
    """The result of testing one edge, with a histogram instead of the tested values."""

    edge: Edge
    evidence: Evidence
    histogram: Ints

    @classmethod
    def from_evidence(cls, edge: Edge, evidence: Evidence) -> Self:
        """Create the result, and replace ``evidence.values`` with their histogram."""
        if evidence.values is None:
            return cls(edge, evidence, np.zeros(N_BINS, np.int64))
        bins = TestedEdges.bin_edges.searchsorted(evidence.values, side="right")
        histogram = np.bincount(bins, minlength=N_BINS + 2)[1:-1]
        return cls(edge, evidence._replace(values=None), histogram)


@stored("tested-edges")
@frozen(eq=False)
class TestedEdges:
    """Every test of an edge, in chronological order. The accepted edges form the forest.

    Attributes
    ----------
    pairs : int array of shape (n_tests, 2)
        The two groups of each edge. A retested edge appears once for each test.
    weights : float array of shape (n_tests,)
        The weight of the edge in the graph.
    scores : float array of shape (n_tests,)
        The margin by which the test passed, which is negative if it failed. If the edges of a
        border voted, this is their mean score, and the other fields describe the heaviest edge that
        agreed.
    p_values : float array of shape (n_tests,)
        NaN if the test computes no p-value.
    is_bound : bool array of shape (n_tests,)
        Whether the p-value is only an upper bound.
    histograms : int array of shape (n_tests, 40)
        The histogram of the tested values over `bin_edges`, or zeros if the test returned no
        values. The means of the two sides are at 0 and 1.
    """

    __test__: ClassVar[bool] = False  # keeps pytest from collecting this class
    bin_edges: ClassVar[Floats] = np.linspace(HISTOGRAM_MIN, HISTOGRAM_MAX, N_BINS + 1)

    pairs: Ints
    weights: Floats
    scores: Floats
    p_values: Floats
    is_bound: Bools
    histograms: Ints

    @classmethod
    def from_results(cls, results: Iterable[EdgeResult]) -> Self:
        """Collect a sequence of results into arrays."""
        table, histograms = [], []
        for edge, (score, p_value, is_bound, _), histogram in results:
            table.append((*edge, score, p_value, is_bound))
            histograms.append(histogram)
        columns = np.array(table, dtype=float).reshape(-1, 6).T
        return cls(
            pairs=columns[:2].T.astype(np.int64),
            weights=columns[2],
            scores=columns[3],
            p_values=columns[4],
            is_bound=columns[5].astype(bool),
            histograms=np.array(histograms, np.int64).reshape(-1, N_BINS),
        )

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def joined(self) -> Bools:
        """Whether each test merged two trees."""
        return self.scores >= 0

    def describe_p_value(self, test: int) -> str:
        """Format the p-value of a test.

        Parameters
        ----------
        test : int
            The index of the test.

        Returns
        -------
        text : str
            For example "0.31" or "< 0.0001". It is empty if the test has no p-value.
        """
        p_value = self.p_values[test]
        return "" if np.isnan(p_value) else f"{'< ' if self.is_bound[test] else ''}{p_value:.2g}"

    def to_frame(self) -> DataFrame:
        """Return the tests as a table.

        Returns
        -------
        frame : DataFrame
            One row for each test, with the columns first, second, weight, score, p_value and
            joined.
        """
        return DataFrame(
            {
                "first": self.pairs[:, 0],
                "second": self.pairs[:, 1],
                "weight": self.weights,
                "score": self.scores,
                "p_value": [self.describe_p_value(test) for test in range(len(self))],
                "joined": self.joined,
            }
        )
