"""The protocols of merge criteria: by weight and sizes, or by the members of the clusters."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

from coterie.arrays import Floats, Ints, Rows
from coterie.stages.criteria.updates import Combine
from coterie.stages.similarities import Similarity

type MemberFunction = Callable[[int, Ints, Floats], Floats]


class Scorer(NamedTuple):
    """The score function of a merge. The highest score merges first, and -inf forbids a merge.

    Attributes
    ----------
    function : callable
        ``function(weight, size_a, size_b)`` with ``size_a >= size_b``, as a plain function or a
        `passed_kernel`.
    parameters : float array, optional
        Passed to `function` as a fourth argument, so that new values need no recompilation.
    monotone : bool
        Whether the score is positive, non-decreasing in the weight, and non-increasing in each
        size. If so, the engine skips the pairs that cannot have the highest score.
    combine : {"sum", "min", "max", "mean"} or callable
        How weights combine in a merge, as for `MemberScorer`. Only "sum" has a compiled loop.
    """

    function: Callable[..., float]
    parameters: Floats | None = None
    monotone: bool = False
    combine: Combine = "sum"


@runtime_checkable
class MergeCriterion(Protocol):
    """Scores a merge from the weight between two clusters and their sizes."""

    def scorer(self, n_rows: int) -> Scorer:
        """Create the score function for one fit.

        Parameters
        ----------
        n_rows : int
            An upper bound on the total size of two clusters.

        Returns
        -------
        scorer : Scorer
        """


class Clusters(NamedTuple):
    """The current clusters, which the engine updates in place after each merge.

    A cluster has the lowest index of its groups. A merge leaves the higher of its two indices
    without members.

    Attributes
    ----------
    members : list of int arrays
        The row indices of each cluster.
    sizes : int array of shape (n_groups,)
        The number of rows in each cluster.
    """

    members: list[Ints]
    sizes: Ints


class MemberScorer(NamedTuple):
    """The score function of a `MemberCriterion`.

    Attributes
    ----------
    function : callable
        ``function(cluster, others, weights)`` returns the scores of merging the cluster of index
        `cluster` with each cluster in the index array `others`, given the weights of those edges.
        The highest score merges first, and -inf forbids a merge. After a merge, the next call is
        for the merged cluster, if it has an edge.
    combine : {"sum", "min", "max", "mean"} or callable
        How the weights from clusters a and b to a cluster k combine when a and b merge. A callable
        is a Lance-Williams update, ``combine(w_ak, w_bk, w_ab, size_a, size_b, size_k)``. If only
        one of a and b has an edge to k, that edge keeps its weight.
    is_local : bool
        Whether a score depends only on its two clusters. If so, a merge rescores only the edges of
        the merged cluster, and otherwise every edge.
    """

    function: MemberFunction
    combine: Combine = "mean"
    is_local: bool = False


@runtime_checkable
class MemberCriterion(Protocol):
    """Scores a merge from the members of two clusters, and from any other cluster."""

    @property
    def takes_distances(self) -> bool:
        """Whether its weights are distances, as `graphs.measure_edges` returns, or affinities."""

    def prepare(self, rows: Rows, similarity: Similarity, clusters: Clusters) -> MemberScorer:
        """Create the score function for one fit.

        Parameters
        ----------
        rows : array or CSR array
            The encoded rows.
        similarity : Similarity
        clusters : Clusters
            The initial groups. The function reads the current clusters from the same object.

        Returns
        -------
        scorer : MemberScorer
        """
