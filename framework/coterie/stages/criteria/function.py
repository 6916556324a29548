"""Plain functions as merge criteria. The number of arguments selects the class."""

from collections.abc import Callable

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.parameters import FLAG, OneOf
from coterie.registry.records import stored
from coterie.stages.base import Stage
from coterie.stages.criteria.linkage import Linkage
from coterie.stages.criteria.protocol import Clusters, MemberScorer, Scorer
from coterie.stages.criteria.updates import UPDATES, Update
from coterie.stages.similarities import Similarity


@frozen
class FunctionCriterion(Stage):
    """A merge criterion from a function, which is compiled with numba if possible.

    Parameters
    ----------
    function : callable
        ``function(weight, size_a, size_b)`` returns the score. The highest score merges first.
    monotone : bool, default=False
        Whether the function is monotone as `Scorer` defines it, which makes merging faster.
    combine : {"sum", "min", "max", "mean"}, default="sum"
        How weights combine in a merge.
    """

    function: Callable[[float, float, float], float]
    monotone: bool = field(default=False, validator=FLAG)
    combine: str = field(default="sum", validator=OneOf(*UPDATES))

    def scorer(self, n_rows: int) -> Scorer:
        return Scorer(self.function, monotone=self.monotone, combine=self.combine)


@stored("function-member-criterion")
@frozen
class FunctionMemberCriterion(Stage):
    """A `MemberCriterion` from a function of one pair of clusters.

    Parameters
    ----------
    function : callable
        ``function(weight, members_a, members_b, sizes)`` returns the score, or -inf to forbid the
        merge. It takes the row indices of the two clusters, and the sizes of all clusters.
    combine : {"sum", "min", "max", "mean"}, default="mean"
        How weights combine in a merge.
    takes_distances : bool, default=True
        Whether the weights are distances. Otherwise they are affinities.
    is_local : bool, default=False
        Whether the function ignores `sizes`, so that a merge need not rescore every pair.
    """

    function: Callable[[float, Ints, Ints, Ints], float]
    combine: str = field(default="mean", validator=OneOf(*UPDATES))
    takes_distances: bool = field(default=True, validator=FLAG)
    is_local: bool = field(default=False, validator=FLAG)

    def prepare(self, rows: Rows, similarity: Similarity, clusters: Clusters) -> MemberScorer:
        def score_merges(cluster: int, others: Ints, weights: Floats) -> Floats:
            members, sizes = clusters.members, clusters.sizes[clusters.sizes > 0]
            edges = zip(others.tolist(), weights.tolist(), strict=True)
            scores = (self.function(w, members[cluster], members[k], sizes) for k, w in edges)
            return np.fromiter(scores, float)

        return MemberScorer(score_merges, self.combine, self.is_local)


@stored("function-linkage")
@frozen
class FunctionLinkage(Linkage):
    """A linkage from a Lance-Williams update.

    Parameters
    ----------
    function : callable
        ``function(d_ak, d_bk, d_ab, size_a, size_b, size_k)`` returns the distance from the union
        of clusters a and b to a cluster k.
    reducible : bool, default=False
        Whether the result is at least ``min(d_ak, d_bk)`` if `d_ab` is at most that. If so, the
        function is compiled with numba where possible, and a complete graph merges much faster.
    """

    function: Update
    reducible: bool = field(default=False, validator=FLAG)

    @property
    def combine(self) -> Update:
        return self.function

    @property
    def is_reducible(self) -> bool:
        return self.reducible
