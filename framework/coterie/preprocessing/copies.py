"""Detection of columns that repeat another column in other units."""

import numpy as np

from coterie.arrays import Bools, Floats

MIN_CORRELATION = 0.995  # of a column with its copy after rounding to about 20 levels
N_SCREENING_ROWS = 1000  # enough to compare a correlation with MIN_CORRELATION
MIN_ROWS = 20  # fewer distinct rows can be in the same order in two columns by chance


def find_copies(points: Floats, spreads: Floats) -> Bools:
    """Return whether each column is a linear function of a column that is kept, up to rounding.

    A copy must also order all rows as its original does, because distant clusters alone can make
    two columns correlate. Of a set of copies, the one with the most distinct values is kept, and
    then the one whose spread is nearest the median of `spreads`.
    """
    is_copy = np.zeros(len(spreads), bool)
    rows = points[~np.isnan(points).any(axis=1)]
    sample = rows[:: len(rows) // N_SCREENING_ROWS + 1]
    # With fewer rows than columns, the correlation matrix would be larger than `points`.
    if len(rows) < len(spreads) or len(np.unique(sample, axis=0)) < MIN_ROWS:
        return is_copy
    with np.errstate(all="ignore"):  # NaN, for constant and overflowing columns, selects no pair
        correlations = np.atleast_2d(np.corrcoef(sample / spreads, rowvar=False))
        distances = abs(np.log(spreads / np.quantile(spreads[spreads > 0], 0.5, method="lower")))
    for a, b in np.argwhere(np.triu(abs(correlations) > MIN_CORRELATION, 1)):
        if is_copy[a] or is_copy[b]:
            continue
        first, second = rows[:, a], np.sign(correlations[a, b]) * rows[:, b]
        order = np.lexsort((second, first))
        steps = np.diff([first[order], second[order]])
        if steps.min() >= 0:
            n_a, n_b = np.count_nonzero(steps, axis=1)
            is_copy[b if (n_a, distances[b]) >= (n_b, distances[a]) else a] = True
    return is_copy
