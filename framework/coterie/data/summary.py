"""A summary of each training column, against which new data is checked for drift.

It consists of rounded quantiles, frequent categories and counts of rows, so it holds no row.
"""

from collections import Counter
from collections.abc import Collection
from typing import Self

import numpy as np
from attrs import frozen
from scipy.sparse import csr_array, issparse
lazy import pandas as pd

from coterie.arrays import Data, Floats, Ints
from coterie.compute import subsample_indices
from coterie.data.columns import get_column_names
from coterie.data.forms import are_baskets, as_table, is_basket_type, is_single_column, select_rows
from coterie.data.text import as_text
from coterie.data.values import factorize, match_dtypes
from coterie.registry.records import stored

TAIL_FRACTIONS = np.array([0, 0.05, 0.25, 0.5])  # the range, and the central 90%, 50% and 0%
MIN_ROWS, MAX_ROWS = 200, 2000  # estimate a fraction to within about 0.03 and 0.01
MAX_CELLS = 100_000  # are sorted in about a millisecond
MAX_SPARSE_COLUMNS = MAX_CATEGORIES = 100  # the less frequent ones have too few rows to compare
MIN_CATEGORY_COUNT = 3  # a rarer value may identify a row
ROUNDING_MARGIN = 0.51  # of a rounding step: over a half, and off any grid that data lies on


@stored("number-summary")
@frozen(eq=False)
class NumberSummary:
    """The quantiles of the numeric columns, and the number of rows beyond each.

    Attributes
    ----------
    indices : int array of shape (n_columns,)
    quantiles : float array of shape (2, n_columns, n_tail_fractions)
        The lower and the upper quantiles at `TAIL_FRACTIONS`, rounded to multiples of `steps`.
    steps : float array of shape (n_columns,)
    counts : int array of shape (n_columns, 2 * n_tail_fractions + 1)
        The rows below each lower quantile, those above each upper one, and those with no value.
    """

    indices: Ints
    quantiles: Floats
    steps: Floats
    counts: Ints

    @classmethod
    def from_values(cls, indices: Ints, values: Floats) -> Self:
        """Summarize `values`, which has a row for each of the columns at `indices`."""
        quantiles = compute_quantiles(values)
        with np.errstate(over="ignore", invalid="ignore"):
            spreads = np.ones(len(values))  # the narrowest positive range, or else the magnitude
            for widths in (abs(quantiles[0, :, -1]), *(quantiles[1] - quantiles[0]).T):
                spreads = np.where((widths > 1e-300) & (widths < np.inf), widths, spreads)
            steps = 10 ** (np.floor(np.log10(spreads)) - 1)
            quantiles = np.rint(quantiles / steps[:, None]) * steps[:, None]
        return cls(indices, quantiles, steps, count_tails(values, quantiles, steps))


@stored("category-summary")
@frozen
class CategorySummary:
    """The frequent categories or items of one column.

    Attributes
    ----------
    index : int
    counts : dict of str to int
        The number of rows with each frequent value. A missing cell is the empty string.
    rare_count : int
        The number of rows with a value that another sample might not have among the frequent ones.
    """

    index: int
    counts: dict[str, int]
    rare_count: int

    @classmethod
    def from_rows(cls, index: int, rows: Counter[frozenset[str]]) -> Self:
        """Summarize the column at `index`, given the result of `count_distinct_cells`."""
        counts = count_values(rows)
        largest = sorted(counts.values(), reverse=True)
        min_count = max([MIN_CATEGORY_COUNT - 1, *largest[MAX_CATEGORIES:]]) + 1
        frequent = {value: count for value, count in sorted(counts.items()) if count >= min_count}
        safe_values = {value for value, count in frequent.items() if count >= 2 * min_count}
        return cls(index, frequent, sum(n for row, n in rows.items() if not row <= safe_values))


@stored("data-summary")
@frozen(eq=False)
class DataSummary:
    """The distribution of each column in a sample of the training rows.

    Attributes
    ----------
    n_rows : int
        The size of the sample.
    names : list of str or None
        The names of all columns.
    is_baskets : bool
        Whether the rows are baskets, which count as one column.
    numbers : NumberSummary
    categories : list of CategorySummary
    """

    n_rows: int
    names: list[str] | None
    is_baskets: bool
    numbers: NumberSummary
    categories: list[CategorySummary]

    @classmethod
    def from_data(cls, data: Data, excluded_names: Collection[str] = ()) -> Self:
        """Summarize the columns of `data` other than dates and `excluded_names`."""
        sample = sample_rows(data, MAX_CELLS, MAX_ROWS)
        is_baskets, column_names = are_baskets(sample), get_column_names(sample)
        sample = as_columns(sample, is_baskets)
        names = None if column_names is None else column_names.tolist()
        categories = []
        if issparse(sample):
            column_indices = csr_array(sample).indices.astype(np.int64)
            indices, counts = np.unique(column_indices, return_counts=True)
            indices = np.sort(indices[np.argsort(-counts, kind="stable")[:MAX_SPARSE_COLUMNS]])
        elif isinstance(sample, np.ndarray):
            indices = np.arange(sample.shape[1])
        else:
            indices = np.flatnonzero(match_dtypes(sample, "biuf"))
            categories = [
                CategorySummary.from_rows(index, count_distinct_cells(sample.iloc[:, index]))
                for index in np.flatnonzero(match_dtypes(sample, "O")).tolist()
                if not (names and names[index] in excluded_names)
            ]
        numbers = NumberSummary.from_values(indices, extract_numbers(sample, indices))
        return cls(sample.shape[0], names, is_baskets, numbers, categories)


def sample_rows(data: Data, max_cells: int, max_rows: int) -> Data:
    """Return at most `max_rows` rows. Wide dense data has fewer, but at least `MIN_ROWS`."""
    n_rows, *widths = (len(data),) if isinstance(data, list | tuple) else data.shape
    n_columns = 1 if issparse(data) else max([1, *widths])
    size = min(max(max_cells // n_columns, MIN_ROWS), max_rows)
    return data if n_rows <= size else select_rows(data, np.sort(subsample_indices(n_rows, size)))


def as_columns(sample: Data, is_baskets: bool) -> Data:
    """Return `sample` as a sparse matrix, a two-dimensional numeric array, or a DataFrame."""
    if issparse(sample):
        return sample
    if isinstance(sample, np.ndarray) and sample.dtype.kind in "biuf":
        return sample.reshape(len(sample), -1)
    if is_baskets and not isinstance(sample, pd.DataFrame):
        return pd.Series(list(sample), dtype=object).to_frame()
    is_flat = is_single_column(sample) or getattr(sample, "ndim", 2) == 1
    return pd.DataFrame(sample) if is_flat else as_table(sample)


def extract_numbers(sample: Data, indices: Ints) -> Floats:
    """Return an array with a row for each column at `indices` of the result of `as_columns`."""
    if issparse(sample):
        return np.asarray(csr_array(sample)[:, indices].T.toarray(), float)
    if isinstance(sample, np.ndarray):
        return np.asarray(sample.T[indices], float)
    columns = sample.iloc[:, indices]
    if not match_dtypes(columns, "biuf").all():
        columns = columns.apply(pd.to_numeric, errors="coerce")
    return np.ascontiguousarray(columns.astype(float).to_numpy().T)


def compute_quantiles(values: Floats) -> Floats:
    """Return the lower and the upper quantiles at `TAIL_FRACTIONS` of each row, ignoring NaN."""
    ordered, last = np.sort(values), np.count_nonzero(values == values, axis=1)[:, None] - 1
    ranks = (last * TAIL_FRACTIONS).astype(np.int64)
    return np.asarray(ordered[np.arange(len(values))[:, None], np.stack([ranks, last - ranks])])


def count_tails(values: Floats, quantiles: Floats, steps: Floats) -> Ints:
    """Return the ``counts`` of a `NumberSummary` for `values`."""
    margins, cells = ROUNDING_MARGIN * steps[:, None], values[:, None]
    with np.errstate(over="ignore"):
        low, high = (quantiles[0] - margins)[..., None], (quantiles[1] + margins)[..., None]
    masks = np.concatenate([cells < low, cells > high, np.isnan(cells)], axis=1)
    return np.asarray(masks.sum(axis=2, dtype=np.int32), np.int64)


def count_distinct_cells(column: pd.Series) -> Counter[frozenset[str]]:
    """Count the rows of `column` by their set of values, which for a category has one member."""
    if column.dtype == object and any(map(is_basket_type, set(map(type, column)))):
        baskets = (cell if is_basket_type(type(cell)) else () for cell in column)
        return Counter(frozenset(map(str, basket)) for basket in baskets)
    codes, values = factorize(column, reuse_codes=True)
    rows = Counter[frozenset[str]]()
    for value, count in zip(["", *values], np.bincount(codes + np.int64(1)).tolist(), strict=False):
        if count:
            rows[frozenset([as_text(value)])] += count
    return rows


def count_values(rows: Counter[frozenset[str]]) -> Counter[str]:
    """Return the number of `rows` that contain each value."""
    counts = Counter[str]()
    for row, count in rows.items():
        for value in row:
            counts[value] += count
    return counts
