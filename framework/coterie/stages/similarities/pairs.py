"""Similarity join: all pairs of rows whose similarity reaches a threshold."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, kernel, map_chunks, require_memory
from coterie.compute.memory import BLOCK_CELLS
from coterie.stages.similarities.protocol import Similarity

type Pairs = csr_array[np.bool_]
type Finder = Callable[[Rows], Pairs]

MAX_SEARCH_PAIRS = 2**25  # per call of an indexed search; 170 MB if all pairs are similar
MAX_SEARCH_ROWS = 2048  # per call, so that small inputs also use several threads
PROBE_ROWS = 64  # enough to estimate the number of pairs within a small factor
MAX_UNCHECKED_PAIRS = 2**26  # this many take at most 1.3 GB, so memory is not checked
BYTES_PER_PAIR = 20  # the matrix, and the copies made to build and reorder it


@runtime_checkable
class PairSearch(Protocol):
    """A similarity that may find similar pairs faster than by computing every similarity."""

    def pair_finder(self, others: Rows, threshold: float, probe: Rows) -> Finder | None:
        """Index `others` for a similarity join.

        Parameters
        ----------
        others : matrix or CSR array
            The rows to index.
        threshold : float
            The minimum similarity of a pair.
        probe : matrix or CSR array
            A small sample of the query rows, for estimating the cost of the search.

        Returns
        -------
        callable or None
            A function from query rows to the sparse Boolean matrix of their similar `others`, or
            None if computing every similarity is faster.
        """


def similar_pairs(similarity: Similarity, rows: Rows, others: Rows, threshold: float) -> Pairs:
    """Find all pairs whose similarity is at least `threshold`.

    Parameters
    ----------
    similarity : Similarity
    rows, others : matrix or CSR array
    threshold : float
        The minimum similarity, above 0.

    Returns
    -------
    pairs : Boolean CSR array of shape (n_rows, n_others)

    Raises
    ------
    TooLargeError
        If the estimated number of pairs exceeds the available memory.
    """
    n_rows = rows.shape[0]
    if n_rows * others.shape[0] > MAX_UNCHECKED_PAIRS:
        probe = _select_probe_rows(rows)
        counts = map_similar_pairs(lambda pairs: pairs.nnz, similarity, probe, others, threshold)
        n_pairs = sum(counts) * n_rows / probe.shape[0]
        require_memory(
            BYTES_PER_PAIR * n_pairs,
            f"A graph of about {n_pairs:.1e} pairs of neighbors",
            "Set sample_size to cluster a sample, or raise the similarity threshold.",
        )
    blocks = map_similar_pairs(lambda pairs: pairs, similarity, rows, others, threshold)
    return csr_array(vstack(blocks, format="csr"))


def map_similar_pairs[Result](
    function: Callable[[Pairs], Result],
    similarity: Similarity,
    rows: Rows,
    others: Rows,
    threshold: float,
) -> list[Result]:
    """Apply `function` to the similar pairs of each block of rows, in bounded memory.

    Parameters
    ----------
    function : callable
        Takes the `similar_pairs` matrix of one block. It is called from several threads.
    similarity : Similarity
    rows, others : matrix or CSR array
    threshold : float
        The minimum similarity, above 0.

    Returns
    -------
    list
        The result for each block, in row order.
    """
    n_rows, n_others = rows.shape[0], others.shape[0]

    def compare_block(block: Rows) -> Pairs:
        values = similarity.similarities(block, others)
        return select_pairs(
            values, np.full((1, n_others), threshold), np.zeros(len(values), np.int64)
        )

    search, is_large = None, n_rows > PROBE_ROWS and n_rows * n_others > BLOCK_CELLS
    if is_large and isinstance(similarity, PairSearch):
        search = similarity.pair_finder(others, threshold, _select_probe_rows(rows))
    search_size = min(MAX_SEARCH_ROWS, 1 + MAX_SEARCH_PAIRS // max(n_others, 1))
    find, size = (search, search_size) if search else (compare_block, block_rows(n_others))
    return map_chunks(lambda a, b: function(find(rows[a:b])), n_rows, size, "Finding neighbors")


def select_pairs(values: Floats, thresholds: Floats, kinds: Ints) -> Pairs:
    """Return ``values[i, j] >= thresholds[kinds[i], j]`` as a Boolean CSR array."""
    return build_pair_matrix(*_compact_rows(values, thresholds, kinds), values.shape[1])


def build_pair_matrix(
    starts: NDArray[np.int32], columns: NDArray[np.int32], n_others: int
) -> Pairs:
    """Return the Boolean CSR array of `starts` and `columns`, ignoring any excess `columns`."""
    columns = columns[: starts[-1]].copy()
    return csr_array((np.ones(len(columns), bool), columns, starts), (len(starts) - 1, n_others))


def _select_probe_rows(rows: Rows) -> Rows:
    return rows[:: -(-rows.shape[0] // PROBE_ROWS)]


@kernel
def _compact_rows(
    values: Floats, thresholds: Floats, kinds: Ints
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the CSR arrays of `select_pairs`, by branchless stream compaction.

    Every column is written at ``n_found``, which advances only on a match, so the first ``n_found``
    entries are always matches.
    """
    starts, columns = np.zeros(len(values) + 1, np.int32), np.empty(values.size + 1, np.int32)
    n_found = 0
    for row in range(len(values)):
        for column, threshold in enumerate(thresholds[kinds[row]]):
            columns[np.uint64(n_found)] = column
            n_found += values[row, column] >= threshold
        starts[row + 1] = n_found
    return starts, columns
