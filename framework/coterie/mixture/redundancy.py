"""Removal of the columns that repeat another, which a latent class model would count twice."""

import numpy as np

from coterie.arrays import Bools, Floats, Ints, Rows
from coterie.compute import block_rows

MAX_ERROR_RATIO = 0.01  # of the errors of guessing the mode, so that a few typos are tolerated
MIN_BASELINE_ERRORS = 10  # with fewer, one column can determine another by chance
# A name has a code, and a city has a region and a country. A column with more copies or dependent
# columns than that is a class without noise, if they are also at least half of the columns.
MAX_COPIES = 1
MAX_DEPENDENT_COLUMNS = 2


def drop_redundant_columns(rows: Rows, item_columns: Ints) -> Rows:
    """Remove the entries of each categorical column that is a function of another column.

    These are constants, copies, coarser categories (a country beside its city), and bands of a
    numeric column. Of baskets, only the items that are in every row are removed.

    Parameters
    ----------
    rows : CSR array of shape (n_samples, n_features)
    item_columns : int array of shape (n_items,)
        Both as `Mixture` takes them.

    Returns
    -------
    CSR array of shape (n_samples, n_features)
        `rows` itself if no column is redundant, or if only one column would remain.
    """
    n_items, is_dropped = len(item_columns), np.zeros(rows.shape[1], bool)
    if not (rows.nnz and n_items):
        return rows
    if rows.shape[1] == n_items and not item_columns.any():  # baskets
        is_constant = rows.sum(axis=0) == rows.shape[0]
        would_be_empty = np.diff(rows.indptr) == is_constant.sum()
        return rows if would_be_empty.any() else drop_features(rows, is_constant)
    is_redundant, n_numeric = np.bincount(item_columns) == 1, (rows.shape[1] - n_items) // 2
    n_columns = len(is_redundant) + n_numeric
    sample = rows[:: -(-rows.shape[0] // block_rows(n_columns))]
    # With more columns than rows, pairs of columns would match by chance, and be too many to test.
    if n_columns <= sample.shape[0] and (items := sample[:, :n_items]).nnz:
        is_redundant |= _find_determined_columns(items, item_columns)
        scores, is_present = np.hsplit(sample[:, n_items:].toarray(), 2)
        for score, has_score in zip(scores.T, is_present.T > 0, strict=True):
            is_redundant |= _find_bands(items[has_score], item_columns, score[has_score])
    is_dropped[:n_items] = is_redundant[item_columns]
    return rows if n_columns - is_redundant.sum() < 2 else drop_features(rows, is_dropped)


def drop_features(rows: Rows, is_dropped: Bools) -> Rows:
    """Return the CSR `rows` without the entries of the flagged features, in the same shape."""
    if not is_dropped.any():
        return rows
    remaining = rows.copy()
    remaining.data[is_dropped[remaining.indices]] = 0
    remaining.eliminate_zeros()
    return remaining


def _find_determined_columns(items: Rows, item_columns: Ints) -> Bools:
    """Return whether each categorical column is a function of another one, which is kept."""
    n_columns, pairs = item_columns.max() + 1, (items.T @ items).tocoo()
    counts = items.sum(axis=0)
    n_present, n_modal = np.bincount(item_columns, counts), np.zeros(n_columns)
    np.maximum.at(n_modal, item_columns, counts)

    # Guess a column's value in each row from one item of the row. Its first row is not counted.
    cells = pairs.row, item_columns[pairs.col]
    n_shared, n_correct = np.zeros((2, len(item_columns), n_columns))
    np.add.at(n_shared, cells, pairs.data)
    np.maximum.at(n_correct, cells, pairs.data)
    n_errors, n_guesses = np.zeros((2, n_columns, n_columns))
    np.add.at(n_errors, item_columns, n_shared - n_correct)
    np.add.at(n_guesses, item_columns, (n_shared - 1).clip(0))
    baseline_errors = n_guesses * (1 - n_modal / np.maximum(n_present, 1))
    determines = (n_errors <= MAX_ERROR_RATIO * baseline_errors) & (n_guesses >= n_present / 2)
    determines &= baseline_errors >= MIN_BASELINE_ERRORS
    np.fill_diagonal(determines, False)

    is_determined, n_values = np.zeros(n_columns, bool), np.bincount(item_columns)
    for column in np.lexsort((-n_present, -n_values)):
        n_dependent = np.sum(determines[column])
        n_copies = np.sum(determines[column] & determines[:, column])
        is_class = n_copies > MAX_COPIES or n_dependent > MAX_DEPENDENT_COLUMNS
        if is_class and 1 + n_dependent >= np.sum(n_values > 1) / 2:
            return np.zeros(n_columns, bool)
        if not is_determined[column]:
            is_determined |= determines[column]
    return is_determined


def _find_bands(items: Rows, item_columns: Ints, scores: Floats) -> Bools:
    """Return whether each categorical column's values are disjoint intervals of `scores`."""
    entries = items.tocoo()
    lows, highs = np.full(items.shape[1], np.inf), np.full(items.shape[1], -np.inf)
    np.minimum.at(lows, entries.col, scores[entries.row])
    np.maximum.at(highs, entries.col, scores[entries.row])
    order = np.lexsort((highs, lows, item_columns))
    overlaps = (lows[order][1:] < highs[order][:-1]) & (np.diff(item_columns[order]) == 0)
    n_overlaps = np.bincount(item_columns[order], np.append(overlaps, False))
    counts = items.sum(axis=0)
    n_large_bands = np.bincount(item_columns, counts >= MIN_BASELINE_ERRORS)
    return np.asarray((n_overlaps == 0) & (n_large_bands > 1))
