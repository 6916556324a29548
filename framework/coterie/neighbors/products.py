"""Exhaustive search by matrix products, on dense rows of any dtype and on sparse rows.

Rows are converted to floats one tile at a time, so the input is never copied as a whole.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import kernel

QUERY_TILE_SIZE, POINT_TILE_SIZE = 512, 1024  # the tile of products fits in the L2 or L3 cache
BATCH_SIZE = 32  # products that are compared with the k-th distance in one vectorized pass


def get_float_dtype(rows: Rows) -> np.dtype[Any]:
    """Return float32 if it represents the values of `rows` exactly, and float64 otherwise."""
    dtype: np.dtype[Any] = np.result_type(rows.dtype, np.float32)
    return dtype


def multiply_rows(rows: Rows, others: Rows) -> Floats:
    """Return the dense matrix of dot products. Every product of a search is computed here."""
    products = rows @ others.T
    return np.ascontiguousarray(products.toarray() if issparse(products) else products)


def compute_squared_norms(rows: Rows) -> Floats:
    """Return the squared length of each of the dense or sparse float `rows`."""
    return np.ravel(rows.multiply(rows).sum(axis=1)) if issparse(rows) else np.vecdot(rows, rows)


class NeighborLists(NamedTuple):
    """Each query's smallest squared distances so far, in ascending order, and their indices."""

    keys: Floats
    indices: Ints

    @classmethod
    def create_empty(cls, n_queries: int, k: int, dtype: np.dtype[Any]) -> Self:
        """Create lists of `k` infinite keys."""
        return cls(np.full((n_queries, k), np.inf, dtype), np.tile(np.arange(k), (n_queries, 1)))

    def scan_points(
        self, queries: Rows, query_indices: Ints, points: Rows, point_indices: Ints, origin: Floats
    ) -> None:
        """Insert each of ``points[point_indices]`` into the lists of ``queries[query_indices]``.

        Dense rows are translated by `origin`, a point near them, which avoids cancellation in
        |x|² + |y|² - 2 x.y.
        """
        for point_tile in _split_indices(point_indices, POINT_TILE_SIZE):
            others, other_norms = self._load_tile(points, point_tile, origin)
            for query_tile in _split_indices(query_indices, QUERY_TILE_SIZE):
                rows, norms = self._load_tile(queries, query_tile, origin)
                products = multiply_rows(rows, others)
                _push_products(products, norms, other_norms, query_tile, point_tile, *self)

    def sort_neighbors(self, queries: Rows, points: Rows) -> tuple[Ints, Floats]:
        """Return the indices and distances of each list, sorted by (distance, index).

        The distances between dense float64 rows are recomputed, so that equal rows are at 0.
        """
        squared = self.keys.astype(np.float64).clip(min=0)
        if all(not issparse(rows) and rows.dtype == np.float64 for rows in (queries, points)):
            _measure_pairs(queries, points, self.indices, squared)
        _sort_rows(squared, self.indices)
        return self.indices, np.sqrt(squared)

    def _load_tile(self, rows: Rows, indices: Ints, origin: Floats) -> tuple[Rows, Floats]:
        dtype = self.keys.dtype
        if not isinstance(rows, np.ndarray):
            tile = rows[indices].astype(dtype)
            return tile, compute_squared_norms(tile)
        if rows.dtype != dtype:
            rows, indices = rows[indices].astype(dtype), np.arange(len(indices))
        tile, norms = np.empty((len(indices), rows.shape[1]), dtype), np.empty(len(indices), dtype)
        _gather_rows(rows, indices, origin.astype(dtype), tile, norms)
        return tile, norms


def _split_indices(indices: Ints, size: int) -> list[Ints]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


@kernel(fastmath={"contract", "reassoc"})
def _gather_rows(rows: Floats, indices: Ints, origin: Floats, tile: Floats, norms: Floats) -> None:
    """Fill `tile` with ``rows[indices] - origin``, and `norms` with its squared row lengths."""
    for row, source in enumerate(indices):
        total = tile.dtype.type(0)
        for feature in range(len(origin)):
            tile[row, feature] = value = rows[source, feature] - origin[feature]
            total += value * value
        norms[row] = total


@kernel
def _push_products(
    products: Floats,
    query_norms: Floats,
    point_norms: Floats,
    query_indices: Ints,
    point_indices: Ints,
    keys: Floats,
    indices: Ints,
) -> None:
    """Insert the points into the lists. Each holds the k smallest keys so far, in ascending order.

    A batch is first screened with SIMD, and its candidates are then collected without branches.
    """
    last, n_points = np.uint64(keys.shape[1] - 1), len(point_indices)
    batch, columns = np.empty(BATCH_SIZE, keys.dtype), np.empty(BATCH_SIZE, np.uint64)
    one = np.uint64(1)  # indices are unsigned, because the check for wraparound prevents SIMD
    for row in range(len(query_indices)):
        query, norm = np.uint64(query_indices[row]), query_norms[row]
        for start in range(0, n_points, BATCH_SIZE):
            largest, n_candidates = keys[query, last], np.uint64(0)
            if start + BATCH_SIZE <= n_points:
                has_closer = False
                for offset in range(BATCH_SIZE):
                    column = np.uint64(start + offset)
                    product = products[row, column]
                    has_closer |= point_norms[column] - product - product + norm < largest
                if not has_closer:
                    continue
            for index in range(start, min(start + BATCH_SIZE, n_points)):
                column = np.uint64(index)
                key = point_norms[column] - products[row, column] - products[row, column] + norm
                batch[n_candidates], columns[n_candidates] = key, column
                n_candidates += np.uint64(key < largest)
            for candidate in range(n_candidates):
                key, slot = batch[candidate], last
                if key < keys[query, last]:
                    while slot and keys[query, slot - one] > key:
                        keys[query, slot] = keys[query, slot - one]
                        indices[query, slot] = indices[query, slot - one]
                        slot -= one
                    keys[query, slot], indices[query, slot] = key, point_indices[columns[candidate]]


@kernel(fastmath={"contract", "reassoc"})
def _measure_pairs(queries: Floats, points: Floats, indices: Ints, squared: Floats) -> None:
    """Compute the squared distance from each query to each of its `indices`, by differences."""
    for row in range(len(indices)):
        for rank in range(indices.shape[1]):
            other, total = indices[row, rank], 0.0
            for feature in range(queries.shape[1]):
                total += (queries[row, feature] - points[other, feature]) ** 2
            squared[row, rank] = total


@kernel
def _sort_rows(keys: Floats, indices: Ints) -> None:
    """Insertion-sort each row by (key, index). The entries after `rank` are always sorted."""
    last = keys.shape[1] - 1
    for row in range(len(keys)):
        for rank in range(last - 1, -1, -1):
            key, index, slot = keys[row, rank], indices[row, rank], rank
            while slot < last and (keys[row, slot + 1], indices[row, slot + 1]) < (key, index):
                keys[row, slot], indices[row, slot] = keys[row, slot + 1], indices[row, slot + 1]
                slot += 1
            keys[row, slot], indices[row, slot] = key, index
