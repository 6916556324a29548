"""The merge history, which the agglomeration and forest engines return."""

from typing import Any

import numpy as np
from attrs import frozen
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes
lazy from scipy.cluster.hierarchy import dendrogram

from coterie.arrays import Floats, Ints
from coterie.compute import build_merge_tree, normalize_labels
from coterie.parameters import COUNT
from coterie.registry.records import stored

MAX_DENDROGRAM_LEAVES = 40  # more tick labels would overlap
UNMERGED_HEIGHT = 1.25  # times the greatest distance, which sets unconnected clusters visibly apart


@stored("merge-history")
@frozen(eq=False)
class MergeHistory:
    """A sequence of merges of groups of rows. Each merge joins two different clusters.

    Attributes
    ----------
    groups : int array of shape (n_rows,)
        The initial group (leaf) of each row, numbered consecutively, or -1 for a row in no group.
    pairs : int array of shape (n_merges, 2)
        One group from each side of each merge.
    weights : float array of shape (n_merges,)
        The weight between the two sides. For ROCK, it is the number of links.
    scores : float array of shape (n_merges,)
        The score of the merge criterion, or the evidence of the pair test. Higher is better.
    n_accepted : int
        The number of leading merges that the engine accepted. Later merges use rejected edges.
    has_distances : bool, default=False
        Whether the weights are the distances between the two sides, as a linkage computes them.
    """

    groups: Ints
    pairs: Ints
    weights: Floats
    scores: Floats
    n_accepted: int
    has_distances: bool = False

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def n_groups(self) -> int:
        """The number of clusters before any merge."""
        return int(self.groups.max()) + 1

    def merges_for(self, n_clusters: int) -> int:
        """Return the number of merges that leaves `n_clusters`, or the nearest possible number.

        Parameters
        ----------
        n_clusters : int

        Returns
        -------
        n_merges : int
            Between 0 and ``len(self)``.
        """
        COUNT.check("n_clusters", n_clusters)
        return min(max(self.n_groups - n_clusters, 0), len(self))

    def labels_after(self, n_merges: int) -> Ints:
        """Return the cluster of each row after the first `n_merges` merges.

        Parameters
        ----------
        n_merges : int

        Returns
        -------
        labels : int array of shape (n_rows,)
            Numbered in order of first occurrence, with -1 for a row in no group.
        """
        first, second = self.pairs[:n_merges].T
        graph = coo_array((np.ones(len(first)), (first, second)), shape=(self.n_groups,) * 2)
        cluster_of_group = np.append(connected_components(graph, directed=False)[1], -1)
        return normalize_labels(cluster_of_group[self.groups])

    def cut(self, n_clusters: int) -> Ints:
        """Return the labels at `n_clusters`, or at the nearest number that the merges reach.

        Parameters
        ----------
        n_clusters : int

        Returns
        -------
        labels : int array of shape (n_rows,)
        """
        return self.labels_after(self.merges_for(n_clusters))

    def to_linkage(self) -> Floats:
        """Convert the history to a SciPy linkage matrix whose leaves are the groups.

        The height of a merge is its distance if the history `has_distances`, and otherwise its
        rank. Clusters that never merged are joined at one height above all merges.

        Returns
        -------
        linkage : float array of shape (n_groups - 1, 4)
        """
        edges_from_group_0 = np.outer(np.arange(self.n_groups), [0, 1])
        pairs = np.vstack([self.pairs, edges_from_group_0])
        children, sizes = build_merge_tree(pairs, np.ones(self.n_groups, np.int64))
        heights, top = np.arange(1.0, len(self) + 1), len(self) + 1.0
        if self.has_distances:
            heights, top = self.weights, UNMERGED_HEIGHT * self.weights.max(initial=0) or 1.0
        heights = np.append(heights, np.full(len(children) - len(self), top))
        return np.column_stack([children, heights, sizes[self.n_groups :]])

    def plot_dendrogram(self, ax: Axes | None = None, **options: Any) -> Axes:
        """Plot a dendrogram of the last merges.

        Parameters
        ----------
        ax : Axes, optional
            The default is the current axes.
        **options
            Passed to `scipy.cluster.hierarchy.dendrogram`.

        Returns
        -------
        ax : Axes
        """
        if ax is None:
            ax = pyplot.gca()
        if self.n_groups > 1:
            arguments = {"truncate_mode": "lastp", "p": MAX_DENDROGRAM_LEAVES, **options}
            tree = dendrogram(self.to_linkage(), ax=ax, **arguments)
            if not self.has_distances:
                heights = [top for _, top, _, _ in tree["dcoord"]]
                ax.set_ylim(min(heights) - 1, max(heights) + 1)
        ax.set_xlabel("group (or number of groups)")
        ax.set_ylabel("distance" if self.has_distances else "order of merging")
        return ax
