"""Detection of the differences between new data and a model's training data.

Each comparison is of the fraction of rows that meet a condition, such as lying above a training
quantile. A difference must be large, and significant in Fisher's exact test, which holds for
samples of any size. The Bonferroni correction covers all conditions of all columns.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import ArrayLike
from scipy.stats import hypergeom

from coterie.arrays import Data, Floats, Ints
from coterie.data import are_baskets, require_width
from coterie.data.summary import (
    TAIL_FRACTIONS,
    CategorySummary,
    DataSummary,
    NumberSummary,
    as_columns,
    compute_quantiles,
    count_distinct_cells,
    count_tails,
    count_values,
    extract_numbers,
    sample_rows,
)
from coterie.errors import DataError
from coterie.inspection.clustering import select_features
from coterie.inspection.formatting import format_pair, format_value
from coterie.inspection.unwrapping import unwrap_model
from coterie.messages import format_list, format_percentage

ALPHA = 0.01  # the rate of false alarms; the margin below 5% covers the estimation of quantiles
MIN_EFFECT = 0.2  # Cohen's h, as from 50% to 60% of the rows, or from 0% to 1%
MIN_SCALE_RATIO = 2  # of the widths of the central 90%; a smaller change is one of range
MAX_NEW_ROWS, MAX_NEW_CELLS = 10_000, 2_000_000  # more precise than the training sample
MAX_BOUND_DIGITS = 10  # shows a rounded quantile in full
N_TAILS = len(TAIL_FRACTIONS)
N_NUMBER_CONDITIONS = 3 * N_TAILS + 1  # below, above, missing, and outside


@frozen(eq=False, repr=False)
class Drift:
    """The differences between new data and the training data. It is true if `has_drift` is.

    Attributes
    ----------
    has_drift : bool
        Whether any column has changed or, if the columns can't be compared, any cluster's share.
    columns : dict of str to str
        A description of the change in each column whose scale, range, categories or fraction of
        missing cells has changed.
    shares : DataFrame
        For each cluster and for -1, its fraction of the ``training`` rows and of the ``new`` rows,
        and whether that has ``changed``. It is empty for a model without ``predict``.
    notes : list of str
        What could not be compared.
    """

    has_drift: bool
    columns: dict[str, str]
    shares: pd.DataFrame
    notes: list[str]

    def __bool__(self) -> bool:
        return self.has_drift

    def __repr__(self) -> str:
        return "\n".join([*self.list_changes(), repr(self.shares)])

    def list_changes(self) -> list[str]:
        """Return sentences on each changed column, and `notes`."""
        changes = [f"Column {name!r} {change}" for name, change in self.columns.items()]
        return [*changes, *self.notes]


def detect_drift(model: Any, X: Data, *, labels: ArrayLike | None = None) -> Drift:
    """Compare new data with the summary that a model keeps of its training data.

    Parameters
    ----------
    model : estimator
        A fitted coterie model or `TableClusterer`. For any other clusterer, and for a model that
        coterie 0.1 saved, only the clusters' shares are compared.
    X : table, matrix or baskets
        New rows, as ``predict`` takes them.
    labels : int array, optional
        The result of ``model.predict(X)``, if it is already computed.

    Returns
    -------
    Drift

    Examples
    --------
    >>> import coterie
    >>> table = pd.DataFrame({"age": [21, 25, 61, 65] * 10, "spend": [9, 12, 80, 95] * 10})
    >>> model = coterie.make("peaks", n_clusters=2).fit(table)
    >>> list(detect_drift(model, table.assign(spend=100 * table["spend"])).columns)
    ['spend']
    """
    estimator, features = unwrap_model(model).estimator, select_features(model, X)
    if not (len(features) if isinstance(features, list | tuple) else features.shape[0]):
        raise DataError("X has no rows.")
    notes = []
    if labels is None and hasattr(model, "predict"):
        labels = model.predict(X)
    elif labels is None:
        labels, notes = [], ["The model has no predict method, so no shares are compared."]
    shares = _compare_shares(getattr(model, "labels_", getattr(estimator, "labels_", [])), labels)

    summary: DataSummary | None = getattr(model, "summary_", None)
    sample = sample_rows(features, MAX_NEW_CELLS, MAX_NEW_ROWS)
    if summary is None:
        reason = "The model has no summary of its training columns"
    elif (columns := _match_form(summary, sample)) is None:
        reason = "Baskets can't be compared with the columns of a table"
    else:
        changes = dict(_compare_columns(summary, columns))
        return Drift(bool(changes), changes, shares, notes)
    notes.append(f"{reason}, so only the clusters' shares are compared.")
    return Drift(bool(shares["changed"].any()), {}, shares, notes)


def _match_form(summary: DataSummary, sample: Data) -> Data | None:
    """Return `sample` as columns, or None if only one of it and the training data is baskets."""
    if summary.is_baskets:
        is_list = isinstance(sample, list | tuple)
        return as_columns(sample, True) if is_list or are_baskets(sample) else None
    return None if are_baskets(sample) else as_columns(sample, False)


def _compare_shares(training_labels: ArrayLike, new_labels: ArrayLike) -> pd.DataFrame:
    labels = {"training": training_labels, "new": new_labels}
    sizes = {name: pd.Series(np.asarray(each, int)).value_counts() for name, each in labels.items()}
    counts = pd.DataFrame(sizes).fillna(0).astype(int).sort_index().rename_axis("cluster")
    if not counts.sum().all():
        return counts.iloc[:0].assign(changed=False)
    old, new = counts.to_numpy().T
    effects = _measure_changes(old, old.sum(), new, new.sum(), n_conditions=len(counts))
    return (counts / counts.sum()).assign(changed=effects != 0)


def _measure_changes(old: Ints, n_old: int, new: Ints, n_new: int, n_conditions: int) -> Floats:
    """Return Cohen's h for each pair of counts, or 0 where it is small or not significant."""
    effects: Floats = 2 * (np.arcsin(np.sqrt(new / n_new)) - np.arcsin(np.sqrt(old / n_old)))
    is_large = abs(effects) >= MIN_EFFECT
    has_risen, old, new = effects[is_large] > 0, old[is_large], new[is_large]
    count, size = np.where(has_risen, new, old), np.where(has_risen, n_new, n_old)
    p_values = np.ones(effects.shape)
    p_values[is_large] = 2 * hypergeom.sf(count - 1, n_old + n_new, old + new, size)
    return effects * (p_values * n_conditions < ALPHA)


def _compare_columns(summary: DataSummary, sample: Data) -> Iterator[tuple[str, str]]:
    """Yield the name of each changed column, and a description of its change."""
    numbers, categories = summary.numbers, summary.categories
    indices = [*numbers.indices.tolist(), *(category.index for category in categories)]
    if sample.shape[1] <= max(indices, default=-1):
        require_width(sample.shape[1], max(indices) + 1)
    n_conditions = N_NUMBER_CONDITIONS * len(numbers.indices)
    # The frequent values were selected among all values, so the rare ones count as conditions too.
    n_conditions += sum(len(each.counts) + each.rare_count + 1 for each in categories)
    values = extract_numbers(sample, numbers.indices)
    changes = dict(_compare_numbers(numbers, summary.n_rows, values, n_conditions))
    for category in categories:
        column = pd.DataFrame(sample).iloc[:, category.index]
        if change := _compare_categories(category, summary.n_rows, column, n_conditions):
            changes[category.index] = change
    for index, change in sorted(changes.items()):
        default_name = "items" if summary.is_baskets else f"x{index}"
        yield summary.names[index] if summary.names else default_name, change


def _compare_numbers(
    summary: NumberSummary, n_old: int, values: Floats, n_conditions: int
) -> Iterator[tuple[int, str]]:
    """Yield the index of each changed numeric column, and a description of its change."""
    old, new = (
        np.column_stack([counts, counts[:, :N_TAILS] + counts[:, N_TAILS:-1]])
        for counts in (summary.counts, count_tails(values, summary.quantiles, summary.steps))
    )
    n_new, new_quantiles = values.shape[1], compute_quantiles(values)
    effects = abs(_measure_changes(old, n_old, new, n_new, n_conditions))
    for column in np.flatnonzero(effects.any(axis=1)):
        low, high = (summary.quantiles[:, column] + 0.0).tolist()  # the sum converts -0 to 0
        conditions = [
            *(f"are below {format_value(bound, MAX_BOUND_DIGITS)}" for bound in low),
            *(f"are above {format_value(bound, MAX_BOUND_DIGITS)}" for bound in high),
            "have no value",
            *(f"are outside {_format_range(*pair)}" for pair in zip(low, high, strict=True)),
        ]
        best = effects[column].argmax()
        fractions = new[column, best] / n_new, old[column, best] / n_old
        change = _describe_scale((low[1], high[1]), tuple(new_quantiles[:, column, 1].tolist()))
        if not change or best == 2 * N_TAILS:
            change = f"has changed: {_describe_fractions(conditions[best], *fractions)}"
        yield int(summary.indices[column]), change


def _describe_scale(old: tuple[float, ...], new: tuple[float, ...]) -> str | None:
    """Describe the change of a column's central range, if its width has changed."""
    old_width, new_width = old[1] - old[0], new[1] - new[0]
    if not 0 < MIN_SCALE_RATIO * min(old_width, new_width) <= max(old_width, new_width):
        return None
    return (
        f"has changed scale: 90% of its values are in {_format_range(*new)}, against "
        f"{_format_range(*old)} in training. Check its unit."
    )


def _compare_categories(
    summary: CategorySummary, n_old: int, column: pd.Series, n_conditions: int
) -> str | None:
    """Describe the largest change in the frequencies of a column's categories or items."""
    rows = count_distinct_cells(column)
    counts, known = count_values(rows), set(summary.counts)
    other_count = sum(count for row, count in rows.items() if not row <= known)
    old = np.array([*summary.counts.values(), summary.rare_count])
    new = np.array([*(counts[value] for value in summary.counts), other_count])
    effects = _measure_changes(old, n_old, new, len(column), n_conditions)
    if effects[-1] > 0:  # `rare_count` is an upper bound, so only an increase is evidence
        others = (value for value, _ in counts.most_common() if value not in known)
        values = format_list(repr(value) if value else "none" for value in others)
        best, condition = len(known), f"have a new or rare value ({values})"
    elif effects[:-1].any():
        value = list(summary.counts)[best := int(abs(effects[:-1]).argmax())]
        condition = f"have {value!r}" if value else "have no value"
    else:
        return None
    fractions = new[best] / len(column), old[best] / n_old
    return f"has changed: {_describe_fractions(condition, *fractions)}"


def _describe_fractions(condition: str, new: float, old: float) -> str:
    new_text, old_text = format_percentage(new), format_percentage(old)
    return f"{new_text} of the rows {condition}, against {old_text} in training."


def _format_range(low: float, high: float) -> str:
    return "[{}, {}]".format(*format_pair(low, high))
