"""Communities of a weighted graph, by the Leiden algorithm (Traag, Waltman and van Eck, 2019)."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from coterie.arrays import Floats, Ints
from coterie.compute import block_rows, kernel, map_chunks, normalize_labels

MIN_GAIN = 1e-10  # relative to a node's volume; smaller gains are rounding errors, and could cycle

type WeightMatrix = csr_array[np.float64]


def find_communities(adjacency: WeightMatrix, resolution: float) -> Ints:
    """Maximize modularity by one iteration of the Leiden algorithm, with greedy refinement.

    The nodes are visited by increasing degree, so the result depends on no seed.

    Parameters
    ----------
    adjacency : CSR array of shape (n_nodes, n_nodes)
        Symmetric, with positive weights.
    resolution : float
        The weight of the expected edges in the modularity. A higher one gives smaller communities.

    Returns
    -------
    int array of shape (n_nodes,)
        The community of each node, numbered in order of first occurrence. Each is connected.
    """
    nodes = np.arange(adjacency.shape[0])
    communities = nodes.copy()
    penalty = resolution / (adjacency.sum() or 1)
    while True:
        volumes: Floats = adjacency.sum(axis=1)
        starts, targets = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int64)
        graph = starts, targets, adjacency.data, volumes
        order = np.argsort(volumes, kind="stable")
        _move_nodes(*graph, penalty, order, communities)
        parts = normalize_labels(_refine_communities(*graph, penalty, order, communities))
        if parts.max() + 1 == len(parts):
            return normalize_labels(nodes)
        adjacency, nodes = contract_graph(adjacency, parts), parts[nodes]
        communities = normalize_labels(communities[np.unique(parts, return_index=True)[1]])


def compute_modularity(edges: coo_array[np.float64], labels: Ints) -> float:
    """Compute the fraction of the weight that is within clusters, minus its expected value.

    Parameters
    ----------
    edges : COO array of shape (n_nodes, n_nodes)
        Symmetric.
    labels : int array of shape (n_nodes,)

    Returns
    -------
    float
    """
    sources, fractions = labels[edges.row], edges.data / edges.data.sum()
    volumes = np.bincount(sources, fractions)
    return float(fractions @ (sources == labels[edges.col]) - volumes @ volumes)


def propagate_labels(adjacency: WeightMatrix, labels: Ints) -> Ints:
    """Give each node on a boundary the label of most weight at the ends of its two-edge paths.

    Parameters
    ----------
    adjacency : CSR array of shape (n_nodes, n_nodes)
    labels : int array of shape (n_nodes,)
        Non-negative.

    Returns
    -------
    int array of shape (n_nodes,)
    """
    links = adjacency @ _make_membership(labels)
    is_boundary = np.diff(links.indptr) > (links[np.arange(len(labels)), labels] > 0)
    boundary, winners = np.flatnonzero(is_boundary), labels.copy()

    def vote_chunk(start: int, stop: int) -> None:
        nodes = boundary[start:stop]
        winners[nodes] = (adjacency[nodes] @ links).toarray().argmax(axis=1)

    map_chunks(vote_chunk, len(boundary), block_rows(links.shape[1]))
    return winners


def contract_graph(adjacency: WeightMatrix, groups: Ints) -> WeightMatrix:
    """Sum the weights between groups of nodes.

    Parameters
    ----------
    adjacency : CSR array of shape (n_nodes, n_nodes)
    groups : int array of shape (n_nodes,)

    Returns
    -------
    CSR array of shape (n_groups, n_groups)
        Its diagonal has the weights within the groups.
    """
    membership = _make_membership(groups)
    return csr_array(membership.T.tocsr() @ (adjacency @ membership))


def _make_membership(groups: Ints) -> WeightMatrix:
    return csr_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)))


@kernel
def _move_nodes(
    starts: Ints,
    targets: Ints,
    weights: Floats,
    volumes: Floats,
    penalty: float,
    order: Ints,
    communities: Ints,
) -> None:
    """Run Leiden's fast local moving. Each move strictly increases the modularity.

    The circular queue holds the nodes with a neighbor that has moved since their last visit.
    """
    n_nodes = len(order)
    totals, links = np.zeros(n_nodes), np.zeros(n_nodes)
    for node in range(n_nodes):
        totals[communities[node]] += volumes[node]
    queue, is_queued = order.copy(), np.ones(n_nodes, np.bool_)
    head, n_queued = 0, n_nodes
    while n_queued:
        node = queue[head]
        head, n_queued, is_queued[node] = (head + 1) % n_nodes, n_queued - 1, False
        neighbors = targets[starts[node] : starts[node + 1]]
        for offset, other in enumerate(neighbors):
            links[communities[other]] += weights[starts[node] + offset] * (other != node)
        best = current = communities[node]
        totals[current] -= volumes[node]
        cost = penalty * volumes[node]
        best_gain = links[current] - cost * totals[current] + MIN_GAIN * volumes[node]
        for other in neighbors:
            community = communities[other]
            gain = links[community] - cost * totals[community]
            if gain > best_gain and links[community] > 0:
                best, best_gain = community, gain
            links[community] = 0
        totals[best] += volumes[node]
        communities[node] = best
        if best != current:
            for other in neighbors:
                if not is_queued[other] and communities[other] != best:
                    queue[(head + n_queued) % n_nodes], is_queued[other] = other, True
                    n_queued += 1


@kernel
def _refine_communities(
    starts: Ints,
    targets: Ints,
    weights: Floats,
    volumes: Floats,
    penalty: float,
    order: Ints,
    communities: Ints,
) -> Ints:
    """Split each community into parts, by moving each node that is still alone to its best part.

    A node only joins an adjacent part and never leaves it, so every part is connected.
    """
    parts, totals = np.arange(len(order)), volumes.copy()
    links, is_alone = np.zeros(len(order)), np.ones(len(order), np.bool_)
    for node in order:
        if not is_alone[node]:
            continue
        neighbors = targets[starts[node] : starts[node + 1]]
        for offset, other in enumerate(neighbors):
            if other != node and communities[other] == communities[node]:
                links[parts[other]] += weights[starts[node] + offset]
        best, best_gain = node, 0.0
        for other in neighbors:
            part = parts[other]
            gain = links[part] - penalty * volumes[node] * totals[part]
            if gain > best_gain:
                best, best_gain = part, gain
            links[part] = 0
        if best != node:
            parts[node], is_alone[best] = best, False
            totals[best] += volumes[node]
    return parts
