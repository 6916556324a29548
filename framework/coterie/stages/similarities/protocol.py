"""The protocol of a similarity, and its optional extensions."""

from typing import Protocol, runtime_checkable

from coterie.arrays import Floats, Rows
from coterie.data import DataKind
from coterie.neighbors import Nearest


@runtime_checkable
class Similarity(Protocol):
    """A stage that compares blocks of rows.

    Both measures are symmetric, and the similarity decreases as the distance increases. A numeric
    similarity that needs unscaled columns sets ``allows_column_scaling = False``, and one that
    takes a fixed number of columns sets ``n_features``.
    """

    @property
    def data_kind(self) -> DataKind:
        """The kind of rows that it accepts."""

    def distances(self, rows: Rows, others: Rows) -> Floats:
        """Compute the distance of each pair.

        Parameters
        ----------
        rows, others : matrix or CSR array

        Returns
        -------
        matrix of shape (n_rows, n_others)
            0 between equal, non-empty rows.
        """

    def similarities(self, rows: Rows, others: Rows) -> Floats:
        """Compute the similarity of each pair.

        Parameters
        ----------
        rows, others : matrix or CSR array

        Returns
        -------
        matrix of shape (n_rows, n_others)
            Values in [0, 1], and 1 between equal, non-empty rows.
        """


@runtime_checkable
class NearestSearch(Protocol):
    """A similarity with a nearest-neighbor search that is faster than brute force."""

    def nearest(self, rows: Rows, others: Rows, k: int) -> Nearest:
        """Find the `k` nearest of `others` to each row.

        Parameters
        ----------
        rows, others : matrix or CSR array
        k : int
            At most the number of `others`.

        Returns
        -------
        Nearest
            Indices and distances of shape (n_rows, k), nearest first.
        """


@runtime_checkable
class DataDependent(Protocol):
    """A similarity that depends on all the training rows, such as the geodesic distance."""

    def prepare(self, rows: Rows) -> Similarity:
        """Fit the similarity to the training rows.

        Parameters
        ----------
        rows : matrix or CSR array

        Returns
        -------
        Similarity
            Compares training rows and new rows.
        """


def prepared(similarity: Similarity, rows: Rows) -> Similarity:
    """Fit a `DataDependent` similarity to the training rows.

    Parameters
    ----------
    similarity : Similarity
    rows : matrix or CSR array
        The training rows.

    Returns
    -------
    Similarity
        `similarity` itself, if it does not depend on the data.
    """
    return similarity.prepare(rows) if isinstance(similarity, DataDependent) else similarity


def can_scale_columns(similarity: Similarity) -> bool:
    """Return whether `similarity` takes numeric rows whose columns may be scaled separately."""
    # A similarity need not derive from a base class, so the declaration is optional.
    is_allowed: bool = getattr(similarity, "allows_column_scaling", True)
    return is_allowed and similarity.data_kind == DataKind.NUMERIC
