"""The nearest neighbors of each row among the other rows, exact or approximate."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, issparse

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import map_chunks, subsample_indices
from coterie.compute.devices import get_current_device
from coterie.neighbors.euclidean import MAX_TREE_FEATURES, find_nearest_points
from coterie.neighbors.products import NeighborLists, get_float_dtype

MAX_EXACT_ROWS = 4096  # up to this size, building an index costs more than it saves
MAX_EXACT_DEVICE_ROWS = 2**19  # their distances are about 2 TB of memory traffic on a GPU
CELLS_PER_SQRT_ROWS = 1  # balances the cost of ranking the cells against that of scanning them
TRAINING_ROWS_PER_CELL = 32  # the cells need to be compact, not optimal
N_LLOYD_ITERATIONS = 3  # further iterations save under 5% of the probes
N_RECALL_ROWS = 256  # the standard error of the measured recall is about 0.01
MAX_PROBES = 32  # bounds the time on rows without structure, whose neighbors are in any cell
MAX_QUERY_CHUNKS = 16  # a cell is multiplied once a chunk, so fewer chunks make larger products


class Neighbors(NamedTuple):
    """Each row's nearest neighbors by Euclidean distance, without the row itself.

    Attributes
    ----------
    indices : int array of shape (n_samples, k)
        By increasing distance.
    distances : float array of shape (n_samples, k)
    recall : float
        The fraction of the true neighbors that were found, measured on a sample of the rows.
    """

    indices: Ints
    distances: Floats
    recall: float = 1.0


def find_exact_neighbors(rows: Rows, n_neighbors: int) -> Neighbors:
    """Find each row's nearest neighbors.

    Parameters
    ----------
    rows : array or CSR array of shape (n_samples, n_features)
    n_neighbors : int
        Less than n_samples.

    Returns
    -------
    Neighbors
    """
    return Neighbors(*drop_self(*find_nearest_points(rows, rows, n_neighbors + 1)))


def find_approximate_neighbors(
    rows: Rows, n_neighbors: int, min_recall: float, rng: np.random.Generator
) -> Neighbors:
    """Find most of each row's nearest neighbors with an inverted file index.

    The rows are divided into k-means cells, and each row is compared with the rows of its nearest
    cells. The number of those is the smallest that reaches `min_recall` on a sample of the rows,
    up to 32. Few rows, few columns and sparse rows are searched exactly, which is as fast.

    Parameters
    ----------
    rows : array or CSR array of shape (n_samples, n_features)
    n_neighbors : int
        Less than n_samples.
    min_recall : float
    rng : numpy.random.Generator

    Returns
    -------
    Neighbors
    """
    n_rows, n_features = rows.shape
    max_exact_rows = MAX_EXACT_DEVICE_ROWS if get_current_device() else MAX_EXACT_ROWS
    if issparse(rows) or n_rows <= max_exact_rows or n_features <= MAX_TREE_FEATURES:
        return find_exact_neighbors(rows, n_neighbors)
    rows, k = np.ascontiguousarray(rows), n_neighbors + 1
    centers = _train_centers(rows, rng)
    sample = subsample_indices(n_rows, N_RECALL_ROWS, rng)
    expected = find_nearest_points(rows[sample], rows, k).indices[:, 1:]
    n_probes = _count_probes(rows[sample], rows[expected.ravel()], centers, min_recall)
    indices, distances = drop_self(*_scan_cells(rows, centers, n_probes, k))
    # Distances are compared, because a neighbor that ties with the k-th is as good as it.
    queries = rows[sample, None].astype(np.float64)
    found, true = (np.square(rows[each] - queries).sum(2) for each in (indices[sample], expected))
    return Neighbors(indices, distances, float(np.mean(found <= true.max(axis=1, keepdims=True))))


def _train_centers(rows: Rows, rng: np.random.Generator) -> Floats:
    """Return the centers of the cells, by Lloyd's algorithm on a sample."""
    n_cells = round(CELLS_PER_SQRT_ROWS * len(rows) ** 0.5)
    sample = rows[subsample_indices(len(rows), TRAINING_ROWS_PER_CELL * n_cells, rng)]
    sample = sample.astype(get_float_dtype(rows), copy=False)
    centers = sample[:n_cells]
    for _ in range(N_LLOYD_ITERATIONS):
        nearest = find_nearest_points(sample, centers, 1).indices[:, 0]
        _, cells, sizes = np.unique(nearest, return_inverse=True, return_counts=True)
        weights = (1 / sizes[cells]).astype(sample.dtype)
        centers = csc_array((weights, cells, np.arange(len(sample) + 1))) @ sample
    return np.asarray(centers)


def _count_probes(queries: Rows, neighbors: Rows, centers: Floats, min_recall: float) -> int:
    """Return how many cells the `queries` must probe to reach `min_recall` of their `neighbors`."""
    probes = find_nearest_points(queries, centers, min(MAX_PROBES, len(centers))).indices
    cells = find_nearest_points(neighbors, centers, 1).indices.reshape(len(queries), -1, 1)
    recalls = np.cumsum(np.mean(cells == probes[:, None], axis=(0, 1)))
    return 1 + int(np.count_nonzero(recalls[:-1] < min_recall))


def _scan_cells(rows: Rows, centers: Floats, n_probes: int, k: int) -> tuple[Ints, Floats]:
    """Return each row's `k` nearest among the rows of its `n_probes` nearest cells."""
    probes = find_nearest_points(rows, centers, n_probes).indices
    members = _invert_lists(probes[:, :1], len(centers))
    by_cell = np.concatenate(members)
    neighbors = NeighborLists.create_empty(len(rows), k, centers.dtype)

    def scan_chunk(start: int, stop: int) -> None:
        queries = by_cell[start:stop]
        for cell, offsets in enumerate(_invert_lists(probes[queries], len(centers))):
            if len(offsets):
                neighbors.scan_points(rows, queries[offsets], rows, members[cell], centers[cell])

    n_chunks = min(MAX_QUERY_CHUNKS, 2 * (len(rows) // (4 * MAX_EXACT_ROWS) + 1))
    map_chunks(scan_chunk, len(rows), len(rows) // n_chunks + 1, "Finding neighbors")
    incomplete = np.flatnonzero(np.isinf(neighbors.keys[:, -1]))  # their cells have under k rows
    indices, distances = neighbors.sort_neighbors(rows, rows)
    indices[incomplete], distances[incomplete] = find_nearest_points(rows[incomplete], rows, k)
    return indices, distances


def _invert_lists(cells: Ints, n_cells: int) -> list[Ints]:
    """Return, for each cell, the indices of the rows of `cells` that contain it."""
    starts = np.arange(len(cells) + 1) * cells.shape[1]
    matrix = csc_array((np.ones(cells.size, bool), cells.ravel(), starts), (n_cells, len(cells)))
    lists = matrix.tocsr()
    return np.split(lists.indices.astype(np.int64), lists.indptr[1:-1])


def drop_self(indices: Ints, distances: Floats) -> tuple[Ints, Floats]:
    """Remove each row from its own neighbors, or the last neighbor if duplicates displaced it."""
    is_dropped = indices == np.arange(len(indices))[:, None]
    is_dropped[:, -1] |= ~is_dropped.any(axis=1)
    shape = len(indices), indices.shape[1] - 1
    return indices[~is_dropped].reshape(shape), distances[~is_dropped].reshape(shape)
