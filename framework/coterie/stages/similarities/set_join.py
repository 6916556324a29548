"""Set similarity join by prefix filtering (Xiao et al., WWW 2008) and bitmap filtering.

Items are ranked by increasing frequency. If two sets must share t items, then in each set the
suffix from the first shared item has at least t items. A query therefore reads only the posting
lists of its prefix, and in those only the sets whose suffix is long enough. A 64-bit signature
excludes most of these candidates, and the overlap of the rest is counted exactly.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import kernel
from coterie.compute.bits import popcount
from coterie.stages.similarities.pairs import Pairs, build_pair_matrix

Indices = NDArray[np.int32]
SimilarityPredicate = Callable[[Floats, Floats, Floats], NDArray[np.bool_]]


class RankedSets(NamedTuple):
    """Sets of item ranks in CSR form, each with a signature that XORs one bit per item.

    The Hamming distance of two signatures is at most the size of their sets' symmetric difference.
    """

    starts: Indices
    ranks: Indices
    signatures: NDArray[np.uint64]

    @classmethod
    def from_rows(cls, rows: Rows, rank_of_item: Indices) -> Self:
        """Replace each item of `rows` by its rank, or by 0 if it is not in `rank_of_item`."""
        ranks = np.append(rank_of_item, np.int32(0)).take(rows.indices, mode="clip")
        ranked = csr_array((rows.data.copy(), ranks, rows.indptr))
        ranked.sort_indices()
        item_bits = np.append(np.uint64(0), np.uint64(1) << (ranked.indices & 63).astype(np.uint64))
        prefix_xor = np.bitwise_xor.accumulate(item_bits)[rows.indptr]
        return cls(rows.indptr.astype(np.int32), ranks, prefix_xor[1:] ^ prefix_xor[:-1])


class Postings(NamedTuple):
    """The posting list of each rank, in runs of equal set size, by decreasing suffix length."""

    first_run: Ints  # the index of each rank's first run
    run_starts: Ints
    run_sizes: Ints  # indices into `SetIndex.sizes`
    sets: Indices
    suffix_lengths: Indices  # the number of items in the set from this rank on
    signatures: NDArray[np.uint64]


class SetIndex(NamedTuple):
    """An inverted index over sets."""

    rank_of_item: Indices
    sizes: Ints  # the distinct set sizes
    ranked: RankedSets
    postings: Postings

    @classmethod
    def from_rows(cls, others: Rows) -> Self:
        """Index `others`. Rank 0 is reserved for items that occur only in query rows."""
        counts = np.bincount(others.indices, minlength=others.shape[1])
        rank_of_item = 1 + np.argsort(np.argsort(counts)).astype(np.int32)
        ranked, lengths = RankedSets.from_rows(others, rank_of_item), np.diff(others.indptr)
        sizes, size_of_set = np.unique(lengths.astype(np.int64), return_inverse=True)
        sets = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        suffix_lengths = (ranked.starts[1:][sets] - np.arange(len(sets))).astype(np.int32)
        runs = ranked.ranks.astype(np.int64) * len(sizes) + size_of_set[sets]
        order = np.argsort(runs * (sizes[-1] + 1) - suffix_lengths)
        runs, sets = runs[order], sets[order]
        run_starts = np.flatnonzero(np.diff(runs, prepend=-1, append=-1))
        run_ranks, run_sizes = np.divmod(runs[run_starts[:-1]], len(sizes))
        first_run = np.searchsorted(run_ranks, np.arange(len(counts) + 2))
        suffix_lengths, signatures = suffix_lengths[order], ranked.signatures[sets]
        postings = Postings(first_run, run_starts, run_sizes, sets, suffix_lengths, signatures)
        return cls(rank_of_item, sizes, ranked, postings)

    def search(self, rows: Rows, is_similar: SimilarityPredicate) -> tuple[Pairs, int]:
        """Return the similar pairs, and the number of inner-loop steps that the search took."""
        size_of_row, min_overlaps = self.find_min_overlaps(rows, is_similar)
        queries = RankedSets.from_rows(rows, self.rank_of_item)
        starts, columns, n_steps = _join_sets(self, queries, size_of_row, min_overlaps)
        return build_pair_matrix(starts, columns, len(self.ranked.signatures)), n_steps

    def find_min_overlaps(self, rows: Rows, is_similar: SimilarityPredicate) -> tuple[Ints, Ints]:
        """Find by binary search the minimum overlap at which two sets are similar.

        Return the index of each row's size among the distinct ones, and the minimum for each of
        those and each of `sizes`. If there is none, the result exceeds the smaller size.
        """
        row_sizes, size_of_row = np.unique(np.diff(rows.indptr), return_inverse=True)
        max_overlap = np.minimum(row_sizes[:, None], self.sizes)
        too_few = np.zeros_like(max_overlap)
        sizes = np.maximum(row_sizes[:, None], 1.0), np.maximum(self.sizes, 1.0)
        for bit in reversed(range(int(max_overlap.max()).bit_length())):
            overlap = np.minimum(too_few + (1 << bit), max_overlap)
            too_few = np.where(is_similar(overlap.astype(float), *sizes), too_few, overlap)
        return size_of_row, too_few + 1


@kernel
def _join_sets(
    index: SetIndex, rows: RankedSets, size_of_row: Ints, min_overlaps: Ints
) -> tuple[Indices, Indices, int]:
    """Return the CSR arrays of the similar pairs by prefix filtering, and the step count.

    The result is exact: the filters exclude only pairs whose overlap is below `min_overlaps`, which
    is indexed by the size indices of the query and the indexed set. ``last_row`` ensures that each
    pair is verified at most once.
    """
    postings, others = index.postings, index.ranked
    n_rows, n_others = len(rows.signatures), len(others.signatures)
    starts, columns = np.zeros(n_rows + 1, np.int32), np.empty(n_rows * n_others + 1, np.int32)
    has_rank = np.zeros(len(postings.first_run), np.uint8)
    last_row = np.full(n_others, -1, np.int32)
    n_found = n_steps = 0
    for row in range(n_rows):
        ranks, signature = rows.ranks[rows.starts[row] : rows.starts[row + 1]], rows.signatures[row]
        for rank in ranks:
            has_rank[rank] = 1
        for offset, rank in enumerate(ranks):
            for run in range(postings.first_run[rank], postings.first_run[rank + 1]):
                min_overlap = min_overlaps[size_of_row[row], postings.run_sizes[run]]
                if min_overlap > len(ranks) - offset:
                    continue
                max_hamming = len(ranks) + index.sizes[postings.run_sizes[run]] - 2 * min_overlap
                entry, end = np.uint64(postings.run_starts[run]), postings.run_starts[run + 1]
                while entry < np.uint64(end) and postings.suffix_lengths[entry] >= min_overlap:
                    other = np.uint32(postings.sets[entry])
                    is_candidate = popcount(signature ^ postings.signatures[entry]) <= max_hamming
                    if is_candidate and last_row[other] != row:
                        last_row[other], columns[n_found], shared = row, other, 0
                        for item in others.ranks[others.starts[other] : others.starts[other + 1]]:
                            shared += has_rank[np.uint32(item)]
                        n_found += shared >= min_overlap
                        n_steps += others.starts[other + 1] - others.starts[other]
                    entry += np.uint64(1)
                n_steps += np.int64(entry) - postings.run_starts[run]
        for rank in ranks:
            has_rank[rank] = 0
        starts[row + 1] = n_found
    return starts, columns, n_steps
