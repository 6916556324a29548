"""Exact Euclidean nearest-neighbor search, by linear scan, k-d tree or matrix product."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from scipy.spatial import KDTree

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import kernel, map_chunks
from coterie.compute.devices import get_current_device
from coterie.neighbors.device import search_on_device
from coterie.neighbors.products import QUERY_TILE_SIZE, NeighborLists, get_float_dtype

TILE_SIZE = 128  # query rows that are scanned together, one per SIMD lane
MAX_SCAN_POINTS = 512  # up to this size, a linear scan is faster than building an index
SCAN_CHUNK_COST = 2**23  # multiplications in about two milliseconds
MAX_TREE_FEATURES = 7  # in more dimensions, a k-d tree query visits most leaves
MIN_HOST_TREE_POINTS = 2**15  # from about this size, a k-d tree should be as fast as a GPU
TREE_CHUNK_SIZE = 1024  # queries per task, enough to amortize the call overhead
N_ORIGIN_ROWS = 32  # their median is near enough to the points to serve as the origin

Search = Callable[[Rows, Ints, Floats], None]


class Nearest(NamedTuple):
    """The indices and distances of each row's nearest neighbors, sorted by increasing distance."""

    indices: Ints
    distances: Floats


def find_nearest_points(rows: Rows, others: Rows, k: int) -> Nearest:
    """Find the `k` nearest of `others` to each row, by Euclidean distance.

    Dense rows are searched on the current device, if there is one.

    Parameters
    ----------
    rows : array or CSR array of shape (n_samples, n_features)
        The query points. Rows of float32, float16 or int8 are compared in float32.
    others : array or CSR array of shape (n_others, n_features)
        The points to search.
    k : int
        The number of neighbors, at most n_others.

    Returns
    -------
    Nearest
        Arrays of shape (n_samples, k).
    """
    is_dense = not (issparse(rows) or issparse(others))
    if is_dense:
        rows, others = np.ascontiguousarray(rows), np.ascontiguousarray(others)
    suits_tree = is_dense and others.shape[1] <= MAX_TREE_FEATURES
    suits_device = is_dense and not (suits_tree and len(others) >= MIN_HOST_TREE_POINTS)
    dtype = np.result_type(get_float_dtype(rows), get_float_dtype(others))
    if suits_device and (device := get_current_device()) and device.supports_dtype(dtype):
        origin = _find_origin(others).astype(dtype)
        return Nearest(*search_on_device(device, rows, others, k, origin))
    is_float64 = is_dense and rows.dtype == others.dtype == np.float64
    if is_float64 and k == 1 and len(others) <= MAX_SCAN_POINTS:
        search: Search = partial(_scan_nearest, others)
        chunk_size = max(TILE_SIZE, SCAN_CHUNK_COST // (others.size + 64))
    elif suits_tree:
        search, chunk_size = _build_tree_search(others, k), TREE_CHUNK_SIZE
    else:
        search, chunk_size = _build_product_search(others, dtype), QUERY_TILE_SIZE
    n_rows = rows.shape[0]
    indices, distances = np.empty((n_rows, k), np.int64), np.empty((n_rows, k))

    def search_chunk(start: int, stop: int) -> None:
        search(rows[start:stop], indices[start:stop], distances[start:stop])

    map_chunks(search_chunk, n_rows, chunk_size, "Finding neighbors")
    return Nearest(indices, distances)


def _build_tree_search(others: Floats, k: int) -> Search:
    tree = KDTree(others, leafsize=max(16, k // 2), balanced_tree=False)

    def search(rows: Floats, indices: Ints, distances: Floats) -> None:
        distances[:], indices[:] = tree.query(rows, range(1, k + 1))

    return search


def _find_origin(points: Rows) -> Floats:
    """Return a point near dense `points`, or 0 for sparse ones, which can't be translated."""
    probe = points[:: points.shape[0] // N_ORIGIN_ROWS + 1]
    return np.zeros(points.shape[1]) if issparse(points) else np.median(probe, axis=0)


def _build_product_search(others: Rows, dtype: np.dtype[Any]) -> Search:
    n_others, origin = others.shape[0], _find_origin(others)

    def search(rows: Rows, indices: Ints, distances: Floats) -> None:
        neighbors = NeighborLists.create_empty(len(indices), indices.shape[1], dtype)
        neighbors.scan_points(rows, np.arange(len(indices)), others, np.arange(n_others), origin)
        indices[:], distances[:] = neighbors.sort_neighbors(rows, others)

    return search


@kernel(fastmath={"contract"})
def _scan_nearest(others: Floats, rows: Floats, indices: Ints, distances: Floats) -> None:
    """Find each row's nearest of `others` by a tiled linear scan; ties go to the lowest index."""
    n_rows, n_features = rows.shape
    tile = np.empty((n_features, TILE_SIZE))
    squared, best = np.empty(TILE_SIZE), np.empty(TILE_SIZE)
    best_index = np.empty(TILE_SIZE, np.int64)
    for start in range(0, n_rows, TILE_SIZE):
        width = min(TILE_SIZE, n_rows - start)
        for lane in range(width):
            best[lane], best_index[lane] = np.inf, 0
            for feature in range(n_features):
                tile[feature, lane] = rows[start + lane, feature]
        for other in range(len(others)):
            value = others[other, 0]
            for lane in range(width):
                squared[lane] = (tile[0, lane] - value) ** 2
            for feature in range(1, n_features):
                value = others[other, feature]
                for lane in range(width):
                    squared[lane] += (tile[feature, lane] - value) ** 2
            for lane in range(width):  # conditional stores would take three times as long
                best_index[lane] = max(best_index[lane], other * (squared[lane] < best[lane]))
                best[lane] = min(best[lane], squared[lane])
        for lane in range(width):
            indices[start + lane, 0] = best_index[lane]
            distances[start + lane, 0] = np.sqrt(best[lane])
