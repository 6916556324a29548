"""Nearest-neighbor search under any similarity."""

import numpy as np

from coterie.arrays import Rows
from coterie.compute import block_rows, map_chunks
from coterie.neighbors import Nearest
from coterie.stages.similarities.protocol import NearestSearch, Similarity


def nearest(similarity: Similarity, rows: Rows, others: Rows, k: int = 1) -> Nearest:
    """Find the `k` nearest of `others` to each row, in bounded memory.

    Parameters
    ----------
    similarity : Similarity
        Its own search is used if it is a `NearestSearch`, and brute force otherwise.
    rows, others : matrix or CSR array
    k : int, default 1
        The number of neighbors, limited to the number of `others`.

    Returns
    -------
    Nearest
        Indices and distances of shape (n_rows, k), nearest first.
    """
    k = min(k, others.shape[0])
    if isinstance(similarity, NearestSearch):
        return similarity.nearest(rows, others, k)
    return search_blocks(similarity, rows, others, k)


def search_blocks(similarity: Similarity, rows: Rows, others: Rows, k: int) -> Nearest:
    """Find the `k` nearest of `others` to each row by brute force, one block of rows at a time."""

    def search_block(start: int, stop: int) -> Nearest:
        distances = similarity.distances(rows[start:stop], others)
        if k == 1:
            indices = distances.argmin(axis=1, keepdims=True)
        else:
            candidates = np.sort(np.argpartition(distances, k - 1)[:, :k])
            order = np.take_along_axis(distances, candidates, axis=1).argsort(kind="stable")
            indices = np.take_along_axis(candidates, order, axis=1)
        return Nearest(indices, np.take_along_axis(distances, indices, axis=1))

    block_size = block_rows(others.shape[0])
    blocks = map_chunks(search_block, rows.shape[0], block_size, "Finding neighbors")
    return Nearest(*map(np.concatenate, zip(*blocks, strict=True)))
