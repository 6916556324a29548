"""Reducible linkages on a complete graph, by the nearest-neighbor chain (Murtagh, 1983).

The chain follows nearest neighbors until two clusters are each other's, and merges them. With a
reducible linkage the rest of the chain stays valid, so all merges take quadratic time. They are
found out of order, and then sorted by distance.
"""

from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import block_rows, report_progress
from coterie.compute.kernels import inner_kernel, kernel
from coterie.engines.agglomeration.scoring import UPDATE_SIGNATURE, specialize_kernel
from coterie.errors import ParameterError
from coterie.stages.criteria.updates import Update, get_update
from coterie.stages.graphs import Edges, PairwiseDistances

MAX_VALUES_PER_CALL = 10**7  # in the rows of one call, so that Ctrl-C is handled promptly
FEATURES_PER_PASS = 4  # `_measure_centroids` is unrolled, as it is limited by stores to its row

# The matrix is the upper triangle, in strips of rows that are each stored column by column. In a
# row-major triangle, half of a cluster's distances would each be on a different memory page.
STRIP_ROWS = 32

N_CACHED_ROWS = 8  # the chain seldom gets longer than this
NONE = -1


class _State(NamedTuple):
    """The clusters, which are described by either `matrix` or `centroids`. The other is empty.

    The first entries of `active`, `sizes` and `centroids` are the remaining clusters, in order.
    """

    matrix: Floats  # in strips
    centroids: Floats  # [feature, rank]
    active: Ints  # [rank]: the index of the cluster, which is its highest group index
    sizes: Floats  # [rank]
    chain: Ints  # its length, and then the ranks of its clusters
    rows: Floats  # [chain index modulo N_CACHED_ROWS, rank]: cached distances
    row_owners: Ints  # the rank of the cluster of each cached row, or NONE
    pairs: Ints
    distances: Floats


def link_matrix(pairwise: PairwiseDistances, sizes: Ints, update: Update) -> Edges:
    """Merge groups by a Lance-Williams update of their distances. Ties are broken as in SciPy.

    Parameters
    ----------
    pairwise : PairwiseDistances
    sizes : int array of shape (n_groups,)
    update : passed_kernel

    Returns
    -------
    merges : Edges
        One group from each side of each merge, and their clusters' distance, in increasing order.
    """
    pairwise.require_memory(8)
    n_groups = len(sizes)
    matrix = np.empty(_get_offset(n_groups, n_groups - 1, n_groups - 1) + STRIP_ROWS)

    def store_block(start: int, block: Floats) -> None:
        for first in range(0, len(block), STRIP_ROWS):
            strip = block[first : first + STRIP_ROWS, first:].T
            offset = _get_offset(n_groups, start + first, start + first)
            cells = matrix[offset : offset + STRIP_ROWS * len(strip)].reshape(-1, STRIP_ROWS)
            cells[:, : strip.shape[1]] = strip

    pairwise.map_blocks(store_block, STRIP_ROWS * block_rows(STRIP_ROWS * n_groups))
    return _run_chain(matrix, np.empty((0, 0)), sizes, update)


def link_centroids(centroids: Floats, sizes: Ints) -> Edges:
    """Merge groups by Ward's criterion, in memory proportional to the centroids.

    Parameters
    ----------
    centroids : float array of shape (n_groups, n_features)
    sizes : int array of shape (n_groups,)

    Returns
    -------
    merges : Edges
        As for `link_matrix`.
    """
    # Scaling by a power of two is exact, and prevents the squares from overflowing.
    exponent = np.frexp(np.abs(centroids).max())[1]
    columns = np.ldexp(centroids - centroids[0], -exponent).T
    columns = np.pad(columns, [(0, -len(columns) % FEATURES_PER_PASS), (0, 0)]).copy(order="C")
    first, second, squared = _run_chain(np.empty(0), columns, sizes, get_update("min"))
    return Edges(first, second, np.ldexp(np.sqrt(squared), exponent))


def _run_chain(matrix: Floats, centroids: Floats, sizes: Ints, update: Update) -> Edges:
    n_groups, n_merges = len(sizes), len(sizes) - 1
    chain, pairs = np.zeros(n_groups + 1, np.int64), np.empty((n_merges, 2), np.int64)
    active, distances = np.arange(n_groups), np.empty(n_merges)
    cache = np.empty((N_CACHED_ROWS, n_groups)), np.full(N_CACHED_ROWS, NONE)
    state = _State(matrix, centroids, active, sizes.astype(float), chain, *cache, pairs, distances)
    specialize_kernel(_merge_neighbors, state, UPDATE_SIGNATURE, 0, 0)
    batch_size = max(1, MAX_VALUES_PER_CALL // max(n_groups, centroids.size))
    for start in range(0, n_merges, batch_size):
        stop = min(start + batch_size, n_merges)
        _merge_neighbors(state, update, start, stop)
        report_progress("Merging", stop, n_merges)
    return Edges(pairs[:, 0], pairs[:, 1], distances).select_edges(
        np.argsort(distances, kind="stable")
    )


@kernel
def _merge_neighbors(state: _State, update: Update, start: int, stop: int) -> None:
    """Extend the chain, and perform the merges from `start` to `stop`.

    The distances along the chain strictly decrease, so it ends at reciprocal nearest neighbors.
    """
    chain, length = state.chain[1:], state.chain[0]
    for merge in range(start, stop):
        n_active = len(state.active) - merge
        if length == 0:
            chain[0], length = 0, 1
        while True:
            row = _load_row(state, length - 1, n_active)
            nearest = _find_minimum(row, chain[length - 2] if length > 1 else int(chain[0] == 0))
            # Only a rounding error can lead back to a cluster other than the previous one.
            if nearest in chain[:length]:
                break
            chain[length], length = nearest, length + 1
        length -= 2
        a, b = chain[length + 1], chain[length]
        state.pairs[merge, 0], state.pairs[merge, 1] = state.active[a], state.active[b]
        state.distances[merge] = row[b]
        merged_row = _load_row(state, length, n_active)
        _merge_rows(state, update, a, b, row, merged_row)
        _remove_cluster(state, min(a, b), max(a, b), length, merged_row)
    state.chain[0] = length


@inner_kernel
def _load_row(state: _State, index: int, n_active: int) -> Floats:
    """Return the distances from the cluster at `index` of the chain to all others."""
    slot, rank = index % N_CACHED_ROWS, state.chain[1 + index]
    row = state.rows[slot, :n_active]
    if state.row_owners[slot] != rank:
        state.row_owners[slot] = rank
        if len(state.matrix):
            _copy_row(state.matrix, state.active, rank, row, is_write=False)
        else:
            _measure_centroids(state.centroids, state.sizes, rank, row)
    row[rank] = np.inf
    return row


@inner_kernel
def _merge_rows(
    state: _State, update: Update, a: int, b: int, row_a: Floats, row_b: Floats
) -> None:
    """Store the union of a and b at the higher of their ranks, and its distances in `row_b`."""
    sizes, high, distance = state.sizes, max(a, b), row_a[b]
    size_a, size_b = sizes[a], sizes[b]
    sizes[high] = size_a + size_b
    if len(state.matrix):
        for k in range(len(row_b)):
            if k != a and k != b:
                row_b[k] = update(row_a[k], row_b[k], distance, size_a, size_b, sizes[k])
                if np.isnan(row_b[k]):
                    raise ParameterError("The merge function returned NaN as a distance.")
        _copy_row(state.matrix, state.active, high, row_b, is_write=True)
    else:
        for column in state.centroids:
            column[high] = column[b] + (column[a] - column[b]) * size_a / sizes[high]
        _measure_centroids(state.centroids, sizes, high, row_b)


@inner_kernel
def _remove_cluster(state: _State, low: int, high: int, length: int, merged_row: Floats) -> None:
    """Update the cached rows for the merged cluster `high`, and close the gap at rank `low`."""
    n_active, owners, chain = len(merged_row), state.row_owners, state.chain[1:]
    for slot, owner in enumerate(owners):
        if owner in (low, high):
            owners[slot] = NONE
        elif owner != NONE:
            state.rows[slot, high] = merged_row[owner]
    owners[length % N_CACHED_ROWS] = high
    for slot, owner in enumerate(owners):
        if owner != NONE:
            _delete_value(state.rows[slot, :n_active], low)
            owners[slot] -= owner > low
    for index in range(length):
        chain[index] -= chain[index] > low
    for feature in range(len(state.centroids)):
        _delete_value(state.centroids[feature, :n_active], low)
    _delete_value(state.active[:n_active], low)
    _delete_value(state.sizes[:n_active], low)


@kernel(no_cpython_wrapper=True, fastmath={"contract"})
def _measure_centroids(centroids: Floats, sizes: Floats, rank: int, row: Floats) -> None:
    """Write the squares of Ward's distances from a cluster to all others to `row`."""
    for other in range(len(row)):
        row[other] = 0
    for start in range(0, len(centroids), FEATURES_PER_PASS):
        a, b = centroids[start], centroids[start + 1]
        c, d = centroids[start + 2], centroids[start + 3]
        own_a, own_b, own_c, own_d = a[rank], b[rank], c[rank], d[rank]
        for k in range(len(row)):
            squared = row[k] + (a[k] - own_a) ** 2 + (b[k] - own_b) ** 2
            row[k] = squared + (c[k] - own_c) ** 2 + (d[k] - own_d) ** 2
    size = sizes[rank]
    for other in range(len(row)):
        row[other] *= 2 * size * sizes[other] / (size + sizes[other])


@inner_kernel
def _copy_row(matrix: Floats, active: Ints, rank: int, row: Floats, is_write: bool) -> None:
    """Copy a cluster's distances from or to the matrix. Short loops overlap their cache misses."""
    offsets, cluster = np.empty(len(row), np.uint64), active[rank]
    for other in range(len(row)):
        offsets[other] = _get_offset(len(active), cluster, active[other])
    if is_write:
        for other in range(len(row)):
            matrix[offsets[other]] = row[other]
    else:
        for other in range(len(row)):
            row[other] = matrix[offsets[other]]


@kernel
def _get_offset(n_groups: int, first: int, second: int) -> int:
    """Return the index of a pair in the matrix. A strip has the columns from its first row on."""
    low, high = min(first, second), max(first, second)
    start = low & -STRIP_ROWS
    strip_offset = start * (2 * n_groups - start + STRIP_ROWS) >> 1
    return strip_offset + (high - start) * STRIP_ROWS + low - start


@inner_kernel
def _find_minimum(row: Floats, preferred: int) -> int:
    """Return the index of the minimum. Ties go to `preferred`, and then to the lowest index."""
    best, minimum = preferred, row[preferred]
    for index in range(len(row)):
        if row[index] < minimum:
            best, minimum = index, row[index]
    return best


@inner_kernel
def _delete_value(values: Floats | Ints, index: int) -> None:
    tail = values[index:]
    for offset in range(len(tail) - 1):
        tail[offset] = tail[offset + 1]
