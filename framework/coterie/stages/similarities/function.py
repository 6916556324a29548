"""An adapter from a function to a similarity."""

from collections.abc import Callable
from typing import Self

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import ArrayLike

from coterie.arrays import Floats, Rows
from coterie.data import DataKind
from coterie.errors import ParameterError
from coterie.parameters import FLAG, OneOf, is_auto
from coterie.stages.base import Context, Stage

PROBE_ROWS = 32  # enough to include a non-empty set


@frozen
class FunctionSimilarity(Stage):
    """A similarity computed by a user's function.

    Parameters
    ----------
    function : callable
        ``function(rows, others)`` maps two dense blocks to the matrix of their pairwise values.
    data_kind : DataKind
        The kind of rows that `function` takes.
    returns : {"auto", "distances", "similarities"}
        The meaning of the values. "auto" is "similarities" if a row compared with itself yields 1.
    allows_column_scaling : bool, default=False
        Whether an estimator may scale the columns first. By default, `function` gets their units.
    """

    function: Callable[[Floats, Floats], ArrayLike]
    data_kind: DataKind = field(default=DataKind.NUMERIC, validator=OneOf(*DataKind))
    returns: str = field(default="auto", validator=OneOf("auto", "distances", "similarities"))
    allows_column_scaling: bool = field(default=False, validator=FLAG)

    def resolve(self, context: Context) -> Self:
        if not is_auto(self.returns):
            return self
        probe = context.rows[:PROBE_ROWS]
        is_similarity = np.isclose(self._call_function(probe, probe).diagonal(), 1).any()
        return evolve(self, returns="similarities" if is_similarity else "distances")

    def distances(self, rows: Rows, others: Rows) -> Floats:
        values = self._call_function(rows, others)
        return values if self.returns == "distances" else 1 - values

    def similarities(self, rows: Rows, others: Rows) -> Floats:
        values = self._call_function(rows, others)
        return 1 / (1 + values) if self.returns == "distances" else values

    def _call_function(self, rows: Rows, others: Rows) -> Floats:
        n_columns = max(rows.shape[1], others.shape[1])  # new sets may have unseen items
        a, b = (_to_dense(block, n_columns) for block in (rows, others))
        values = np.array(self.function(a, b), dtype=float, order="C")
        if values.shape != (len(a), len(b)) or np.isnan(values).any():
            raise ParameterError(
                f"A similarity function takes two blocks of rows, and must return a matrix of "
                f"shape {len(a), len(b)} without NaN for these, but returned shape {values.shape}."
            )
        return values


def _to_dense(rows: Rows, n_columns: int) -> Floats:
    if isinstance(rows, np.ndarray):
        return rows
    return np.pad(np.asarray(rows.toarray()), [(0, 0), (0, n_columns - rows.shape[1])])
