"""Complete linkage (Sørensen, 1948)."""

from attrs import frozen

from coterie.stages.criteria.linkage import Linkage


@frozen
class CompleteLinkage(Linkage):
    """The maximum distance between the members of two clusters.

    It finds compact clusters of similar diameter. In a sparse graph, only the edges count.
    """

    combine = "max"
    is_reducible = True
