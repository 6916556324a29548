"""The kinds of encoded rows, and the protocol of their encoders."""

from enum import StrEnum
from typing import Protocol, Self

from coterie.arrays import Data, Rows


class DataKind(StrEnum):
    """The representation of the rows that a stage receives."""

    NUMERIC = "numeric"
    """A finite float64 matrix."""

    SETS = "sets"
    """A CSR array of ones with sorted indices, with one column for each item."""

    MIXED = "mixed"
    """A float64 matrix of range-scaled measurements and category codes, with NaN if missing."""

    PRECOMPUTED = "precomputed"
    """The index of each row, followed by its distances to the training rows; dense or CSR."""


class Encoder(Protocol):
    """A fitted conversion of input data to rows of one `DataKind`."""

    @property
    def n_columns(self) -> int | None:
        """The number of input columns, or None for baskets."""

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, Rows]:
        """Validate the training data, and return the fitted encoder and the encoded rows."""

    def encode(self, data: Data) -> Rows:
        """Validate and encode new data whose columns are in the training order."""
