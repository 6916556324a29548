"""Canonical orders of rows and columns, which depend on their values and not on their indices."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coterie.arrays import Floats, Ints, Rows
from coterie.compute.kernels import kernel
from coterie.compute.memory import block_rows
from coterie.compute.threads import map_chunks

type Hashes = NDArray[np.uint64]

SCORE_DECIMALS = 7  # far coarser than the rounding error of a sum, so equal scores stay equal
N_VALUE_LEVELS = 4093  # a prime, so that no simple fraction lies on the edge between two levels
N_HASH_ROUNDS = 2  # the second distinguishes items of equal frequency by the rows that hold them
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 divided by the golden ratio


def order_rows(rows: Rows, weights: Floats | None = None) -> Ints:
    """Sort rows into a canonical order.

    ``rows[order]`` is the same for every permutation of the rows. The order is also invariant to
    permutations of the columns, unless the data is symmetric in them, and to shifts and positive
    scalings of dense columns. Adjacent rows may be similar, so a prefix is not a uniform sample.

    Parameters
    ----------
    rows : array or CSR array of shape (n_rows, n_features)
        A dense array may contain NaN.
    weights : float array of shape (n_rows,), optional
        A dense row of weight w affects the order as w copies of it do.

    Returns
    -------
    order : int array of shape (n_rows,)

    Examples
    --------
    >>> rows = np.array([[3.0, 30.0], [1.0, 10.0], [2.0, 20.0]])
    >>> order_rows(rows)
    array([1, 2, 0])
    """
    factors = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    if not isinstance(rows, np.ndarray):
        return np.lexsort((rows @ factors, _hash_sparse_rows(rows)))
    bounds = compute_column_bounds(rows)
    ranks = np.argsort(_order_columns(rows, bounds, weights))
    project = partial(_project_rows, rows, bounds, factors[ranks])
    keys = np.concatenate(map_chunks(project, len(rows), block_rows(rows.shape[1])))
    return _argsort_positive(keys)


def order_columns(rows: Floats) -> Ints:
    """Sort columns into a canonical order, with the invariances of `order_rows`.

    Parameters
    ----------
    rows : float array of shape (n_rows, n_features)
        It may contain NaN.

    Returns
    -------
    order : int array of shape (n_features,)
    """
    return _order_columns(rows, compute_column_bounds(rows), None)


def _order_columns(rows: Floats, bounds: Floats, weights: Floats | None) -> Ints:
    """Sort the range-scaled columns by decreasing mean, weighted by the squared sum of each row.

    Constant columns come last, so they do not change the ranks of the others.
    """
    weights = np.ones(len(rows)) if weights is None else weights
    sum_chunk = partial(_sum_columns, rows, bounds, weights)
    sums = np.sum(map_chunks(sum_chunk, len(rows), block_rows(rows.shape[1])), axis=0)
    scores = sums[:-1] / sums[-1]
    return np.argsort(-scores.round(SCORE_DECIMALS), kind="stable")


def _argsort_positive(keys: Floats) -> Ints:
    """Return a stable argsort of non-negative `keys`, faster than `np.argsort`.

    Sorting is faster than argsorting, so the indices replace the last bits of the keys. A stable
    sort of the nearly sorted result takes linear time.
    """
    mask = (1 << len(keys).bit_length()) - 1
    order: Ints = np.sort(keys.view(np.int64) & ~mask | np.arange(len(keys))) & mask
    return order[np.argsort(keys[order], kind="stable")]


def _hash_sparse_rows(rows: Rows) -> Hashes:
    """Hash the rows by color refinement (Weisfeiler-Leman) of the graph of rows and columns."""
    levels = np.rint(rows.data * (N_VALUE_LEVELS / (np.abs(rows.data).max(initial=0) or 1)))
    cell_hashes = 2 * levels.astype(np.int64).view(np.uint64) + 1
    cells = csr_array((cell_hashes, rows.indices, rows.indptr), rows.shape)
    hashes = np.ones(rows.shape[0], np.uint64)
    for _ in range(N_HASH_ROUNDS):
        hashes = _mix_bits(cells @ _mix_bits(cells.T @ hashes))
    return hashes


def _mix_bits(values: Hashes) -> Hashes:
    values = values * HASH_MULTIPLIER
    return (values ^ (values >> 31)) * HASH_MULTIPLIER


@kernel
def compute_column_bounds(rows: Floats) -> Floats:
    """Return the minima and the maxima of the columns, in two rows. NaN values are ignored."""
    bounds = np.empty((2, rows.shape[1]))
    bounds[0], bounds[1] = np.inf, -np.inf
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            if rows[row, column] < bounds[0, column]:
                bounds[0, column] = rows[row, column]
            if rows[row, column] > bounds[1, column]:
                bounds[1, column] = rows[row, column]
    return bounds


@kernel(inline="always")
def _scale_cell(value: float, low: float, high: float) -> float:
    """Map `value` to [1, 2] without overflow; return 0 if it is NaN or its column is constant."""
    scaled = (value / 2 - low / 2) / (high / 2 - low / 2)
    return 1 + scaled if scaled >= 0 else 0.0


@kernel
def _project_rows(rows: Floats, bounds: Floats, factors: Floats, start: int, stop: int) -> Floats:
    """Multiply the range-scaled rows by `factors`. Unlike in BLAS, equal rows round equally."""
    sums = np.empty(stop - start)
    for row in range(start, stop):
        total = 0.0
        for column in range(len(factors)):
            low, high = bounds[0, column], bounds[1, column]
            total += factors[column] * _scale_cell(rows[row, column], low, high)
        sums[row - start] = total
    return sums


@kernel
def _sum_columns(rows: Floats, bounds: Floats, weights: Floats, start: int, stop: int) -> Floats:
    """Compute the sums for `_order_columns`: one for each column, and then the total weight."""
    sums, cells = np.zeros(rows.shape[1] + 1), np.ones(rows.shape[1] + 1)
    for row in range(start, stop):
        total = 0.0
        for column in range(rows.shape[1]):
            cells[column] = _scale_cell(rows[row, column], bounds[0, column], bounds[1, column])
            total += cells[column]
        weight = weights[row] * (1 + total * total)
        for column in range(len(sums)):
            sums[column] += weight * cells[column]
    return sums
