"""Similarities between sets of items. An empty set has similarity 0, even to itself."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from coterie.arrays import Bools, Floats, Rows
from coterie.compute import block_rows, kernel
from coterie.compute.bits import popcount
from coterie.data import DataKind
from coterie.stages.similarities.base import Coefficient
from coterie.stages.similarities.pairs import Finder, Pairs, select_pairs
from coterie.stages.similarities.set_join import SetIndex

LANES = 512  # the sets compared at once; they amortize the scan of a row, and fit in cache
STEPS_PER_PAIR = 1  # the fixed cost of one brute-force pair, in steps of an indexed search
WORDS_PER_STEP = 10  # 64-bit words that are intersected in the time of one such step


class SetCoefficient(Coefficient):
    """A similarity that depends only on the sizes of two sets and of their intersection."""

    data_kind = DataKind.SETS

    def compute_coefficient(self, overlap: Floats, size_a: Floats, size_b: Floats) -> Floats:
        """Compute the similarity of non-empty sets from their sizes.

        Use a single division of integers, so that the result is correctly rounded and 1/5 reaches a
        threshold of 0.2.

        Parameters
        ----------
        overlap, size_a, size_b : float arrays
            The sizes of the intersection and of the two sets. They broadcast together.

        Returns
        -------
        float array
            Symmetric in the two sizes, increasing in `overlap`, and 0 where `overlap` is 0.
        """
        raise NotImplementedError

    def similarities(self, rows: Rows, others: Rows) -> Floats:
        size_a, size_b = (np.maximum(np.diff(sets.indptr), 1.0) for sets in (rows, others))
        return self.compute_coefficient(_count_overlaps(rows, others), size_a[:, None], size_b)

    def pair_finder(self, others: Rows, threshold: float, probe: Rows) -> Finder:
        def is_similar(overlap: Floats, size_a: Floats, size_b: Floats) -> Bools:
            return self.compute_coefficient(overlap, size_a, size_b) >= threshold

        index, n_others = SetIndex.from_rows(others), others.shape[0]
        size_of_other = np.searchsorted(index.sizes, np.diff(others.indptr))

        def compare_all(rows: Rows) -> Pairs:
            size_of_row, min_overlaps = index.find_min_overlaps(rows, is_similar)
            thresholds, blocks = min_overlaps.take(size_of_other, axis=1).astype(float), []
            size = block_rows(n_others // 4)  # large, as each block scatters the others again
            for start in range(0, rows.shape[0], size):
                overlaps = _count_overlaps(rows[start : start + size], others)
                blocks.append(select_pairs(overlaps, thresholds, size_of_row[start:]))
            return csr_array(vstack(blocks, format="csr"))

        n_words = min(probe.nnz / probe.shape[0], others.shape[1] / 64)
        brute_force_cost = probe.shape[0] * n_others * (STEPS_PER_PAIR + n_words / WORDS_PER_STEP)
        if index.search(probe, is_similar)[1] > brute_force_cost:
            return compare_all
        return lambda rows: index.search(rows, is_similar)[0]


@frozen
class Jaccard(SetCoefficient):
    """The size of the intersection divided by the size of the union."""

    def compute_coefficient(self, overlap: Floats, size_a: Floats, size_b: Floats) -> Floats:
        return overlap / (size_a + size_b - overlap)


@frozen
class Dice(SetCoefficient):
    """The size of the intersection divided by the mean size of the two sets."""

    def compute_coefficient(self, overlap: Floats, size_a: Floats, size_b: Floats) -> Floats:
        return overlap / (size_a / 2 + size_b / 2)


@frozen
class Overlap(SetCoefficient):
    """The size of the intersection divided by the size of the smaller set."""

    def compute_coefficient(self, overlap: Floats, size_a: Floats, size_b: Floats) -> Floats:
        return overlap / np.minimum(size_a, size_b)


def _count_overlaps(rows: Rows, others: Rows) -> Floats:
    """Return the size of the intersection of each of `rows` with each of `others`."""
    n_items = max(rows.shape[1], others.shape[1])
    return _intersect_bitsets(rows.indptr, rows.indices, others.indptr, others.indices, n_items)


@kernel
def _intersect_bitsets(
    starts: NDArray[np.int32],
    items: NDArray[np.int32],
    other_starts: NDArray[np.int32],
    other_items: NDArray[np.int32],
    n_items: int,
) -> Floats:
    """Count all intersections by population counts of bitsets, `LANES` of the others at a time.

    Each block is scattered into the table ``bits``, which is all zero between blocks. Consecutive
    items of a row that are in the same 64-bit word are counted together.
    """
    n_rows, n_others, one = len(starts) - 1, len(other_starts) - 1, np.uint64(1)
    overlap = np.empty((n_rows, n_others))
    bits, counts = np.zeros((n_items // 64 + 1, LANES), np.uint64), np.zeros(LANES, np.int64)
    for start in range(0, n_others, LANES):
        n_lanes = min(LANES, n_others - start)
        for lane in range(n_lanes):
            for item in other_items[other_starts[start + lane] : other_starts[start + lane + 1]]:
                bits[item >> 6, lane] |= one << np.uint64(item & 63)
        for row in range(n_rows):
            mask, end = np.uint64(0), starts[row + 1]
            for entry in range(starts[row], end):
                mask |= one << np.uint64(items[entry] & 63)
                word = np.uint64(items[entry] >> 6)
                if entry + 1 == end or items[entry + 1] >> 6 != items[entry] >> 6:
                    for lane in range(n_lanes):
                        counts[lane] += popcount(mask & bits[word, lane])
                    mask = np.uint64(0)
            block = overlap[row, start:]
            for lane in range(n_lanes):
                block[lane], counts[lane] = np.int32(counts[lane]), 0
        for lane in range(n_lanes):
            for item in other_items[other_starts[start + lane] : other_starts[start + lane + 1]]:
                bits[item >> 6, lane] = 0
    return overlap
