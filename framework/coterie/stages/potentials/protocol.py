"""The protocols of a potential and its field, and the optional ones that provide bounds."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

from coterie.arrays import Floats, Ints, Rows
from coterie.stages.similarities import Similarity


class Suppression(NamedTuple):
    """The cumulative effect of the selected centers on each row."""

    losses: Floats
    """The total potential subtracted from each row."""

    distances: Floats
    """The distance from each row to the nearest center, in that center's radii."""


class Field(Protocol):
    """A potential over the rows of one fit, which are addressed by index."""

    def potentials(self, indices: Ints) -> Floats:
        """Compute exact potentials, before any suppression.

        Parameters
        ----------
        indices : int array
            The rows to evaluate.

        Returns
        -------
        potentials : float array
            One non-negative value for each index.
        """

    def suppress(self, centre: int, height: float, totals: Suppression) -> None:
        """Update `totals` in place with the effect of a new center.

        Rows over 3 radii away whose loss is below ``1e-18 * height`` may be skipped.

        Parameters
        ----------
        centre : int
            The row index of the center.
        height : float
            Its potential when it was selected.
        totals : Suppression
            The effect of the previous centers.
        """

    def radii(self, indices: Ints) -> Floats:
        """Return the radius that each row has as a center.

        Parameters
        ----------
        indices : int array

        Returns
        -------
        radii : float array
            A distance from one of these rows, divided by its radius, is in radii.
        """


class Bound(NamedTuple):
    """A deferred computation of an upper bound on the potential of every row."""

    cost: float
    """The running time of `compute`, as a number of exact evaluations of one row."""

    compute: Callable[[], Floats]


@runtime_checkable
class Bounded(Protocol):
    """A field with cheap upper bounds, so that only peak candidates need exact evaluation."""

    def bounds(self) -> list[Bound]:
        """List the available upper bounds.

        Returns
        -------
        list of Bound
            Cheapest first. A later one is computed only if too many candidates remain.
        """


@runtime_checkable
class Refinable(Protocol):
    """A field that has tighter upper bounds for a subset of its rows."""

    def refine(self, indices: Ints) -> Floats:
        """Compute tighter upper bounds for some rows.

        Parameters
        ----------
        indices : int array
            The rows, in decreasing order of their current bound.

        Returns
        -------
        bounds : float array
            Infinite for a row whose exact evaluation would be cheaper.
        """


@runtime_checkable
class Potential(Protocol):
    """A stage that scores each row as a candidate center."""

    def stretch(self, rows: Rows) -> Rows:
        """Transform rows to a space in which one radius applies to every feature.

        Parameters
        ----------
        rows : matrix or CSR array

        Returns
        -------
        matrix or CSR array
            `rows` itself, unless the radius is per feature.
        """

    def field(self, rows: Rows, weights: Floats, similarity: Similarity) -> Field:
        """Build the field of this potential over the rows of one fit.

        Parameters
        ----------
        rows : matrix or CSR array
            The output of `stretch`.
        weights : float array of shape (n_rows,)
            Positive row weights.
        similarity : Similarity

        Returns
        -------
        Field
        """
