"""Disjoint sets: updated one merge at a time, or compiled for a known sequence of merges."""

import numpy as np

from coterie.arrays import Ints
from coterie.compute.kernels import inner_kernel, kernel


class DisjointSet:
    """Disjoint sets of the integers from 0, by weighted quick-find.

    Looking up a root is one list access, and all merges together relabel O(n log n) elements.

    Parameters
    ----------
    sizes : int array of shape (n_elements,)
        The size of each element, such as the number of rows in a group.

    Attributes
    ----------
    root : list of int
        The root of each element's set.
    members : list of int arrays
        For a root, the elements of its set.
    size : list of int
        For a root, the total size of its set.
    """

    def __init__(self, sizes: Ints) -> None:
        self.root = list(range(len(sizes)))
        self.members: list[Ints] = list(np.arange(len(sizes))[:, None])
        self.size: list[int] = sizes.tolist()

    def merge(self, first: int, second: int) -> None:
        """Merge two different sets. The set with more elements keeps its root.

        Parameters
        ----------
        first, second : int
            An element of each set.
        """
        first, second = self.root[first], self.root[second]
        if len(self.members[first]) < len(self.members[second]):
            first, second = second, first
        for element in self.members[second].tolist():
            self.root[element] = first
        self.members[first] = np.concatenate((self.members[first], self.members[second]))
        self.members[second] = np.empty(0, np.int64)
        self.size[first] += self.size[second]


def find_roots(parents: Ints) -> Ints:
    """Find the root of each node of a forest, by pointer jumping.

    Parameters
    ----------
    parents : int array of shape (n_nodes,)
        A root is its own parent.

    Returns
    -------
    roots : int array of shape (n_nodes,)
    """
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents


@kernel
def build_merge_tree(pairs: Ints, leaf_sizes: Ints) -> tuple[Ints, Ints]:
    """Convert a sequence of merges to a binary tree, by union-find with path halving.

    Nodes are numbered as in SciPy's linkage matrix: merge ``i`` creates node ``n_leaves + i``.

    Parameters
    ----------
    pairs : int array of shape (n_pairs, 2)
        A leaf from each side of each merge. A pair that is already connected is skipped.
    leaf_sizes : int array of shape (n_leaves,)

    Returns
    -------
    children : int array of shape (n_merges, 2)
        The two nodes that each merge joins, the lower index first.
    node_sizes : int array of shape (n_leaves + n_merges,)
        The total size of the leaves under each node.
    """
    n_leaves = n_nodes = len(leaf_sizes)
    parents = np.arange(n_leaves + len(pairs))
    children, node_sizes = np.empty_like(pairs), np.empty_like(parents)
    for leaf in range(n_leaves):
        node_sizes[leaf] = leaf_sizes[leaf]
    for index in range(len(pairs)):
        first, second = _find_root(parents, pairs[index, 0]), _find_root(parents, pairs[index, 1])
        if first != second:
            children[n_nodes - n_leaves, 0] = min(first, second)
            children[n_nodes - n_leaves, 1] = max(first, second)
            node_sizes[n_nodes] = node_sizes[first] + node_sizes[second]
            parents[first] = parents[second] = n_nodes
            n_nodes += 1
    return children[: n_nodes - n_leaves], node_sizes[:n_nodes]


@inner_kernel
def _find_root(parents: Ints, node: int) -> int:
    """Return the root of `node`, and halve the path to it."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
