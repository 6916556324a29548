"""The base class of the criteria that merge the two nearest clusters."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from coterie.arrays import Floats, Ints, Rows
from coterie.stages.base import Stage
from coterie.stages.criteria.protocol import Clusters, MemberScorer
from coterie.stages.criteria.updates import Combine
from coterie.stages.similarities import Similarity


class Linkage(Stage):
    """A `MemberCriterion` whose score is minus the distance between two clusters.

    A subclass defines that distance by `combine`, or overrides `prepare`. The distances are the
    heights of its dendrogram.
    """

    takes_distances = True

    @property
    def combine(self) -> Combine:
        """How the distances from two merged clusters to a third combine; see `MemberScorer`."""
        return "mean"

    @property
    def is_reducible(self) -> bool:
        """Whether `combine` defines the distances, and never returns less than both arguments.

        If so, a complete graph is merged in quadratic time by a compiled loop.
        """
        return False

    def prepare(self, rows: Rows, similarity: Similarity, clusters: Clusters) -> MemberScorer:
        return MemberScorer(lambda cluster, others, weights: -weights, self.combine, is_local=True)


@runtime_checkable
class SizeConstraint(Protocol):
    """A single linkage that forbids the merges of large clusters, depending on all sizes."""

    def get_size_limit(self) -> tuple[Callable[[Ints, Ints, Floats], float], Floats]:
        """Return the function that the engine calls before each merge.

        Returns
        -------
        function : passed_kernel
            ``function(sizes, counts, parameters)`` takes the distinct cluster sizes in increasing
            order, and the number of clusters of each size. It returns the maximum size of the
            smaller cluster in the next merge, which is at least ``sizes[0]``. Clusters without
            edges are not counted.
        parameters : float array
        """
