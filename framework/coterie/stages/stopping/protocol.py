"""The protocols of stopping rules. One class may implement several."""

from enum import Enum
from typing import NamedTuple, Protocol, runtime_checkable

from coterie.arrays import Floats, Ints, Rows
from coterie.stages.history import MergeHistory
from coterie.stages.similarities import Similarity


class Peak(NamedTuple):
    """The row with the highest remaining potential."""

    ratio: float
    """Its potential divided by that of the first center."""

    distance: float
    """Its distance to the nearest center, in radii."""

    n_centres: int
    """The number of centers accepted so far."""


class Verdict(Enum):
    """The decision on a peak: accept it as a center, skip it and continue, or stop."""

    ACCEPT = "accept"
    SKIP = "skip"
    STOP = "stop"


@runtime_checkable
class PeakRule(Protocol):
    """Decides which peaks become centers. The first peak is always accepted."""

    def judge(self, peak: Peak) -> Verdict:
        """Decide whether a peak becomes a center.

        Parameters
        ----------
        peak : Peak

        Returns
        -------
        verdict : Verdict
        """


@runtime_checkable
class PeakScreen(Protocol):
    """A peak rule that prunes rows in bulk, so that their exact potentials are not computed."""

    def least_ratios(self, distances: Floats | float, n_centres: int) -> Floats | float:
        """Return the minimum `Peak.ratio` at which a peak can be accepted.

        The minimum must not decrease as the distance decreases or as centers are added. The rule
        must return `Verdict.STOP` only if it would accept no lower peak.

        Parameters
        ----------
        distances : float array or float
            Distances to the nearest center, in radii. A distance over 3 may be overestimated.
        n_centres : int
            The number of centers accepted so far.

        Returns
        -------
        min_ratios : float array or float
            The minimum at each distance, or one minimum for all.
        """


@runtime_checkable
class MergeRule(Protocol):
    """Decides where to cut a merge history."""

    def cut(self, history: MergeHistory) -> int:
        """Select the number of merges to keep.

        Parameters
        ----------
        history : MergeHistory

        Returns
        -------
        n_merges : int
            Between 0 and ``len(history)``.
        """


@runtime_checkable
class LabelingRule(Protocol):
    """Selects clusters from a merge history and its rows. It takes precedence over `MergeRule`."""

    def select_clusters(
        self, history: MergeHistory, rows: Rows, similarity: Similarity
    ) -> int | Ints:
        """Select the number of merges to keep, or label the rows.

        Parameters
        ----------
        history : MergeHistory
        rows : array or CSR array
            The encoded rows. Row ``i`` is in the group ``history.groups[i]``.
        similarity : Similarity
            The estimator's similarity, prepared on `rows`.

        Returns
        -------
        n_merges : int
            Between 0 and ``len(history)``; or
        labels : int array of shape (n_rows,)
            Any integers, with -1 for noise. The clusters need not come from one cut.
        """
