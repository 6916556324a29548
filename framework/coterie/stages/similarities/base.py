"""Base classes that derive the similarity from the distance, or the distance from it."""

from coterie.arrays import Floats, Rows
from coterie.data import DataKind
from coterie.stages.base import Stage


class Distance(Stage):
    """A similarity defined by an unbounded distance d, as 1 / (1 + d)."""

    data_kind = DataKind.NUMERIC

    allows_column_scaling = True
    """Whether an estimator may scale each numeric column separately before measuring."""

    def distances(self, rows: Rows, others: Rows) -> Floats:
        raise NotImplementedError

    def similarities(self, rows: Rows, others: Rows) -> Floats:
        return 1 / (1 + self.distances(rows, others))


class Coefficient(Stage):
    """A similarity s in [0, 1], whose distance is 1 - s."""

    allows_column_scaling = True
    """Whether an estimator may scale each numeric column separately before measuring."""

    def similarities(self, rows: Rows, others: Rows) -> Floats:
        raise NotImplementedError

    def distances(self, rows: Rows, others: Rows) -> Floats:
        return 1 - self.similarities(rows, others)
