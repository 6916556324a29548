"""Selection of the groups that represent each endpoint of an edge in a pair test."""

from collections.abc import Callable

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import DisjointSet

type Pooling = Callable[[DisjointSet, int, int], Ints]
"""``pool(trees, endpoint, other_endpoint)`` returns the groups on the side of `endpoint`."""


def get_tree_members(trees: DisjointSet, endpoint: int, other_endpoint: int) -> Ints:
    """Return all groups in the tree of `endpoint`. This is a `Pooling`."""
    return trees.members[trees.root[endpoint]]


def make_local_pooling(centers: Floats, sizes: Ints, min_rows: int) -> Pooling:
    """Create a pooling of the endpoint and the groups of its tree nearest the edge's midpoint.

    Parameters
    ----------
    centers : float array of shape (n_groups, n_features)
    sizes : int array of shape (n_groups,)
        The number of rows in each group.
    min_rows : int
        Groups are added until they contain this many rows.

    Returns
    -------
    pool : Pooling
    """

    def select_groups(trees: DisjointSet, endpoint: int, other_endpoint: int) -> Ints:
        members = get_tree_members(trees, endpoint, other_endpoint)
        if len(members) == 1 or sizes[endpoint] >= min_rows:
            return np.array([endpoint])
        offsets = centers.take(members, axis=0) - (centers[endpoint] + centers[other_endpoint]) / 2
        squared_distances = np.einsum("ij,ij->i", offsets, offsets)
        squared_distances[members == endpoint] = -1
        ordered: Ints = members[squared_distances.argsort(kind="stable")]
        return ordered[: sizes[ordered].cumsum().searchsorted(min_rows) + 1]

    return select_groups
