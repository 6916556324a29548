"""The sample sizes of a multiscale pair test."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate


def doubling_scales(first: Iterable[int], second: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Iterate over sample sizes that double until one side has no more rows.

    A narrow gap is detectable at a small scale, and a shallow valley at a large one.

    Parameters
    ----------
    first, second : iterable of int
        The sizes of each side's groups, from the tested edge outwards.

    Yields
    ------
    tuple of (int, int)
        The number of rows to take from each side. The two are about equal, and cover whole groups.
    """
    ends_a, ends_b = list(accumulate(first)), list(accumulate(second))
    size, max_size = min(ends_a[0], ends_b[0]), min(ends_a[-1], ends_b[-1])
    while True:
        yield ends_a[bisect_left(ends_a, size)], ends_b[bisect_left(ends_b, size)]
        if size == max_size:
            return
        size = min(2 * size, max_size)
