"""Average linkage, or UPGMA (Sokal and Michener, 1958)."""

from attrs import frozen

from coterie.stages.criteria.linkage import Linkage


@frozen
class AverageLinkage(Linkage):
    """The mean distance between the members of two clusters.

    In a sparse graph, the mean is over the edges, weighted by cluster size. `AverageLink` instead
    counts a pair without an edge as having no affinity.
    """

    combine = "mean"
    is_reducible = True
