"""Single linkage (Florek et al., 1951; Sneath, 1957)."""

from attrs import frozen

from coterie.stages.criteria.linkage import Linkage


@frozen
class SingleLinkage(Linkage):
    """The minimum distance between the members of two clusters.

    It finds clusters of any shape, but a chain of noise points joins them. The merges are the edges
    of the minimum spanning tree, so no distance matrix is stored.
    """

    combine = "min"
    is_reducible = True
