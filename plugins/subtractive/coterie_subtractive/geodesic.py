"""Geodesic distance: shortest paths in the nearest-neighbor graph."""

import numpy as np
from attrs import field, frozen
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from coterie.arrays import Floats, Ints
from coterie.compute import block_rows, map_chunks
from coterie.parameters import COUNT, Number
from coterie.stages.graphs import bridges
from coterie.stages.similarities import Distance, Euclidean, nearest

MIN_EDGE_COST = np.finfo(float).tiny  # a sparse graph treats an edge of cost 0 as absent


@frozen(kw_only=True)
class Geodesic(Distance):
    """The shortest path between rows in the nearest-neighbor graph, for curved clusters.

    Disconnected components are joined by their shortest connecting edges. A new row is attached to
    its nearest training row.

    Parameters
    ----------
    n_neighbors : int
        The number of nearest neighbors that each row has an edge to.
    power : float
        The length of a path is ``sum(edge_length ** power) ** (1 / power)``, so that one long edge
        costs more than many short ones. With 1, a few outliers can create shortcuts between
        clusters.
    """

    n_neighbors: int = field(default=10, validator=COUNT)
    power: float = field(default=5.0, validator=Number(at_least=1, at_most=10))

    def prepare(self, rows: Floats) -> GraphDistance:
        return GraphDistance(rows, self.n_neighbors, self.power)

    def distances(self, rows: Floats, others: Floats) -> Floats:
        all_rows = np.vstack([rows, others])
        return self.prepare(all_rows).distances(rows, others)


class GraphDistance(Distance):
    """Geodesic distances in the neighbor graph of fixed training rows."""

    def __init__(self, rows: Floats, n_neighbors: int, power: float) -> None:
        self._rows, self._power = rows, power
        self._nodes, self._row_nodes = np.unique(rows, axis=0, return_inverse=True)
        pairs, lengths = _build_edges(self._nodes, n_neighbors)
        # Dividing by the median length prevents overflow of the powers.
        self._unit = float(np.median(lengths)) if len(lengths) else 1.0
        costs = np.maximum((lengths / self._unit) ** power, MIN_EDGE_COST)
        graph = csr_array((costs, tuple(pairs.T)), shape=(len(self._nodes),) * 2)
        self._graph = _prune_edges(graph.maximum(graph.T), n_neighbors)

    def distances(self, rows: Floats, others: Floats) -> Floats:
        if len(rows) > len(others):  # each of `rows` needs one run of Dijkstra's algorithm
            return self.distances(others, rows).T
        starts, start_offsets = self._find_nearest_nodes(rows)
        ends, end_offsets = self._find_nearest_nodes(others)

        def search_block(first: int, last: int) -> Floats:
            costs: Floats = dijkstra(self._graph, indices=starts[first:last])[:, ends]
            return self._unit * costs ** (1 / self._power)

        block_size = block_rows(max(len(self._nodes), len(others)))
        paths = np.concatenate(map_chunks(search_block, len(rows), block_size))
        paths = paths + start_offsets[:, None] + end_offsets
        # Equal new rows are at distance 0, not connected through the graph.
        if start_offsets.any() and end_offsets.any():
            paths[cdist(rows, others) == 0] = 0
        return paths

    def _find_nearest_nodes(self, points: Floats) -> tuple[Ints, Floats]:
        """Return the nearest node of each point, and the distance to it."""
        if points is self._rows:
            return self._row_nodes, np.zeros(len(points))
        nodes, distances = nearest(Euclidean(), points, self._nodes)
        return nodes[:, 0], distances[:, 0]


def _build_edges(nodes: Floats, n_neighbors: int) -> tuple[Ints, Floats]:
    """Return the edges of the neighbor graph, bridged to be connected, and their lengths."""
    neighbors, lengths = nearest(Euclidean(), nodes, nodes, n_neighbors + 1)
    starts, ranks = np.nonzero(neighbors != np.arange(len(nodes))[:, None])
    pairs = np.column_stack([starts, neighbors[starts, ranks]])
    bridge_pairs, bridge_lengths = bridges(Euclidean(), nodes, pairs)
    return np.vstack([pairs, bridge_pairs]), np.append(lengths[starts, ranks], bridge_lengths)


def _prune_edges(graph: csr_array, n_candidates: int) -> csr_array:
    """Remove edges that cost more than a two-edge path, which changes no shortest path."""
    starts, ends = graph.nonzero()
    is_needed = np.ones(graph.nnz, bool)
    for rank in range(n_candidates if graph.nnz else 0):
        first_edges = np.minimum(graph.indptr[starts] + rank, graph.indptr[starts + 1] - 1)
        second_costs = graph[graph.indices[first_edges], ends]
        is_needed &= (second_costs == 0) | (graph.data[first_edges] + second_costs >= graph.data)
    return csr_array((graph.data[is_needed], (starts[is_needed], ends[is_needed])), graph.shape)
