"""The distances between all pairs of groups, in the form that each algorithm needs."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from attrs import frozen
from scipy.sparse import issparse

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks, report_progress, require_memory
from coterie.data import DataKind
from coterie.neighbors.spanning_tree import find_spanning_tree
from coterie.stages.graphs.protocol import Edges
from coterie.stages.partitioners import group_centres, split_rows
from coterie.stages.similarities import Euclidean, Precomputed, Similarity, nearest
from coterie.stages.similarities.precomputed import select_distances

BYTES_PER_EDGE = 160  # an edge list, and the copies and indices that the merge loops make


@frozen(eq=False)
class PairwiseDistances:
    """A complete graph whose distances are computed on demand.

    Two groups are as far apart as their centroids or, if the rows are not numeric, their medoids.
    With a sparse precomputed matrix, the distance is that of the shortest stored edge between them.

    Attributes
    ----------
    rows : array or CSR array
    groups : int array of shape (n_rows,)
    similarity : Similarity
    min_samples : int, default=1
        A distance is at least the core distance of either end, which is the distance to its
        `min_samples`-th nearest row, counting itself.
    """

    rows: Rows
    groups: Ints
    similarity: Similarity
    min_samples: int = 1

    @property
    def n_groups(self) -> int:
        """The number of vertices."""
        return int(self.groups.max()) + 1

    @property
    def is_sparse(self) -> bool:
        """Whether the rows are a sparse matrix of distances, in which pairs may be absent."""
        return isinstance(self.similarity, Precomputed) and issparse(self.rows)

    @cached_property
    def points(self) -> Rows:
        """The row that represents each group."""
        if self.similarity.data_kind == DataKind.NUMERIC:
            return group_centres(self.rows, self.groups)
        members = split_rows(np.arange(len(self.groups)), self.groups)
        return self.rows[[self._find_medoid(indices) for indices in members]]

    def require_memory(self, bytes_per_pair: int) -> None:
        """Raise a `TooLargeError` unless `bytes_per_pair` for every pair fit in memory."""
        require_memory(
            bytes_per_pair * self.n_groups * (self.n_groups - 1) / 2,
            f"The complete graph of {self.n_groups:,} groups",
            "Set sample_size or a partitioner, or use graph='neighbours'. merge='single' and "
            "merge='ward' need no such memory.",
        )

    def map_blocks[Result](
        self, function: Callable[[int, Floats], Result], block_size: int
    ) -> list[Result]:
        """Compute the upper triangle of the distance matrix in blocks, on all threads.

        Parameters
        ----------
        function : callable
            Called as ``function(start, block)``, where `block` is
            ``matrix[start : start + block_size, start:]``.
        block_size : int

        Returns
        -------
        results : list
            One result for each block, in order.
        """
        points, cores = self.points, self._compute_core_distances(self.points)

        def process_block(start: int, stop: int) -> Result:
            block = self.similarity.distances(points[start:stop], points[start:])
            if self.min_samples > 1:
                block = np.maximum(block, np.maximum.outer(cores[start:stop], cores[start:]))
            return function(start, block)

        return map_chunks(process_block, self.n_groups, block_size, "Computing distances")

    def to_edges(self) -> Edges:
        """Compute the list of all edges.

        Returns
        -------
        edges : Edges
            Weighted by their lengths.
        """
        if self.is_sparse:
            stored = select_distances(self.rows, self.rows).tocoo()
            cores = self._compute_core_distances(self.rows)
            lengths = np.max([stored.data, cores[stored.row], cores[stored.col]], axis=0)
            return Edges.from_lengths(self.groups[stored.row], self.groups[stored.col], lengths)
        self.require_memory(BYTES_PER_EDGE)
        blocks = self.map_blocks(
            lambda _, block: block[~np.tri(*block.shape, dtype=np.bool_)], block_rows(self.n_groups)
        )
        first, second = np.triu_indices(self.n_groups, 1)
        return Edges(first, second, np.concatenate(blocks))

    def to_spanning_tree(self) -> Edges:
        """Compute a minimum spanning tree, in memory proportional to the rows.

        Returns
        -------
        edges : Edges
            Weighted by their lengths, shortest first.
        """
        if self.is_sparse:
            return self.to_edges().to_spanning_tree()
        cores = self._compute_core_distances(self.points)
        if isinstance(self.similarity, Euclidean):
            pairs, lengths = find_spanning_tree(self.points, cores)
        else:
            pairs, lengths = _grow_spanning_tree(self.similarity, self.points, cores)
        tree = Edges(np.minimum(*pairs.T), np.maximum(*pairs.T), lengths)
        return tree.select_edges(np.argsort(lengths, kind="stable"))

    def _compute_core_distances(self, points: Rows) -> Floats:
        if self.min_samples == 1:
            return np.zeros(points.shape[0])
        return nearest(self.similarity, points, self.rows, self.min_samples).distances[:, -1].copy()

    def _find_medoid(self, indices: Ints) -> int:
        """Return the one of `indices` whose row has the least total distance to the others."""
        if len(indices) <= 2:
            return int(indices[0])
        rows = self.rows[indices]

        def sum_distances(start: int, stop: int) -> Floats:
            return np.sum(self.similarity.distances(rows[start:stop], rows), axis=1)

        totals = map_chunks(sum_distances, len(indices), block_rows(len(indices)))
        return int(indices[np.concatenate(totals).argmin()])


def _grow_spanning_tree(similarity: Similarity, points: Rows, cores: Floats) -> tuple[Ints, Floats]:
    """Return the pairs and lengths of a minimum spanning tree, by Prim's algorithm."""
    n_points = points.shape[0]
    parents, lengths = np.zeros(n_points, np.int64), np.full(n_points, np.inf)
    outside, added = np.arange(1, n_points), 0
    while len(outside):
        distances = similarity.distances(points[added : added + 1], points)[0, outside]
        distances = np.maximum(distances, np.maximum(cores[outside], cores[added]))
        is_shorter = distances < lengths[outside]
        parents[outside[is_shorter]], lengths[outside[is_shorter]] = added, distances[is_shorter]
        index = lengths[outside].argmin()
        added, outside = outside[index], np.delete(outside, index)
        report_progress("Finding the spanning tree", n_points - len(outside), n_points)
    return np.column_stack([parents, np.arange(n_points)])[1:], lengths[1:]
