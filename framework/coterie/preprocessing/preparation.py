"""Selection of the steps that convert a table to the kind of data that an algorithm takes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from scipy.sparse import issparse
from sklearn.base import clone

from coterie.arrays import Data
from coterie.data import DataKind, are_flags, mark_typed
from coterie.errors import ParameterError
from coterie.messages import format_count, format_list, format_unknown_name
from coterie.parameters import AUTO, FLAG, FRACTION, NONE, Number, OneOf, is_auto
from coterie.preprocessing.base import TableStep, find_numeric_columns
from coterie.preprocessing.column_steps import ConstantFilter, Indicators
from coterie.preprocessing.containers import ContainerConverter, convert_container
from coterie.preprocessing.item_steps import CategoriesToItems, ItemFilter, Kmers, find_set_columns
from coterie.preprocessing.numeric_steps import (
    AutoScaler,
    MedianImputer,
    MixtureImputer,
    PercentileClipper,
    Scaler,
)
from coterie.registry.records import stored

NAMED_STEPS = {"clip": PercentileClipper()} | {name: Scaler(name) for name in Scaler.METHODS}
RULES = {
    "kind": OneOf(*map(str, DataKind)),
    "impute": AUTO | FLAG | OneOf("median"),
    "scale": AUTO | OneOf("none", *Scaler.METHODS),
    "indicators": AUTO | FLAG,
    "clip": Number(above=0, below=50) | NONE,
    "drop_rare": FRACTION | NONE,
    "drop_common": Number(above=0, at_most=1) | NONE,
    "as_array": FLAG,
}


@stored("preparation")
class Preparation(TableStep):
    """Convert a table to one kind of data, with only the steps that it needs.

    Parameters
    ----------
    kind : {"numeric", "sets", "mixed", "precomputed"}
        The kind of data that the algorithm takes.
    impute : bool, "auto" or "median"
        Whether missing numbers are drawn by `MixtureImputer`. With "auto" they are for "numeric".
        "median" uses the column medians instead.
    indicators : bool or "auto"
        For "numeric", whether categories and items become 0/1 columns or are dropped. "auto" drops
        the categorical columns if there are at least as many numeric columns, and at least two.
    scale : {"auto", "none", "standard", "minmax", "robust", "log"}
        For "numeric", "auto" applies `AutoScaler`, or standardizes the numbers if they are combined
        with 0/1 columns.
    clip : float, optional
        The percentage of values to clip at each end of each numeric column.
    drop_rare : float, optional
        Drop the items that occur in less than this fraction of the rows.
    drop_common : float, optional
        Drop the items that occur in more than this fraction, or the columns whose mode does.
    sequences : list of str
        The columns to convert to k-mers.
    kmer : int or "auto"
        The length of the k-mers.
    preprocess : name, transformer or list of them, default "auto"
        Steps that replace the automatic scaling: "standard", "minmax", "robust", "clip", "none" or
        any transformer. They precede the steps for `kind`, and follow imputation by medians.
    as_array : bool
        Whether a table of floats is returned, and passed to `preprocess`, as an array.

    Attributes
    ----------
    steps_ : list
        The fitted transformers, in order.
    notes_ : list of str
        What they did to the training data.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [20, 30, None], "income": [9e3, 5e4, 7e4]})
    >>> Preparation().fit(frame).steps_
    [MixtureImputer(), AutoScaler()]
    """

    steps_: list[Any]
    notes_: list[str]

    def __init__(
        self,
        kind: str = "numeric",
        *,
        impute: bool | str = "auto",
        indicators: bool | str = "auto",
        scale: str = "auto",
        clip: float | None = None,
        drop_rare: float | None = None,
        drop_common: float | None = None,
        sequences: Sequence[str] = (),
        kmer: int | str = "auto",
        preprocess: Any = "auto",
        as_array: bool = False,
    ) -> None:
        self.kind = kind
        self.impute = impute
        self.indicators = indicators
        self.scale = scale
        self.clip = clip
        self.drop_rare = drop_rare
        self.drop_common = drop_common
        self.sequences = sequences
        self.kmer = kmer
        self.preprocess = preprocess
        self.as_array = as_array

    def fit_transform(self, X: Data, y: object = None, **fit_params: object) -> Data:
        """Select the steps, fit them and apply them.

        Parameters
        ----------
        X : DataFrame, array, sparse matrix or baskets
            Only `preprocess` applies to a sparse matrix.
        y, **fit_params : ignored

        Returns
        -------
        DataFrame, array, sparse matrix or list of frozenset
        """
        data = self.fit_common_steps(X)
        if issparse(data):
            return data
        data = self._drop_categories(data)
        is_numeric_kind = self.kind == DataKind.NUMERIC
        needs_indicators = is_numeric_kind and _select_numbers(data).shape != data.shape
        imputes = _has_numbers(data) and (is_numeric_kind if is_auto(self.impute) else self.impute)
        if imputes and not needs_indicators:
            data = self._impute(data)
        data = self._scale_numbers(data)
        if self._should_convert_to_items(data):
            return self._filter_items(self._add_step(CategoriesToItems(), data))
        if needs_indicators:
            self.notes_.append("Encoded each category or item as a 0/1 column.")
            data = self._add_step(Indicators(), data)
            data = self._impute(data) if imputes else data  # so that draws depend on categories
        data = self._filter_columns(data)
        if self.as_array:
            data = self._add_step(ContainerConverter(as_array=True), data)
        return mark_typed(data)

    def fit_common_steps(self, X: Data) -> Data:
        """Fit and apply only the steps that all algorithms share: k-mers and `preprocess`.

        Parameters
        ----------
        X : DataFrame, array, sparse matrix or baskets

        Returns
        -------
        DataFrame or csr_array
        """
        for name, rule in RULES.items():
            rule.check(name, getattr(self, name))
        self.steps_, self.notes_ = [], []
        data = convert_container(X)
        if self.sequences:
            data = self._add_step(kmers := Kmers(self.kmer, list(self.sequences)), data)
            self.notes_.append(f"Compared the sequences by their {kmers.k_}-mers.")
        steps = list_preprocessing_steps(self.preprocess)
        return self._add_requested_steps(steps, data) if steps else data

    def _fit(self, X: Data) -> None:
        self.fit_transform(X)

    def _transform(self, X: Data) -> Data:
        data = convert_container(X)
        for step in self.steps_:
            data = step.transform(data)
        return mark_typed(data)

    def _add_step(self, step: Any, data: Data) -> Data:
        """Append `step`, fit it to `data`, and return its output."""
        self.steps_.append(step)
        return step.fit_transform(data)

    def _add_requested_steps(self, steps: list[Any], data: Data) -> Data:
        if _has_numbers(data) and not are_flags(data):
            data = self._impute(data)
        has_transformers = not all(isinstance(step, str) for step in steps)
        if has_transformers and not issparse(data):
            has_sets = find_set_columns(data)
            converter = CategoriesToItems() if has_sets else ContainerConverter(self.as_array)
            data = self._add_step(converter, data)
        for step in steps:
            if not isinstance(step, str) or _has_numbers(data):
                transformer = NAMED_STEPS[step] if isinstance(step, str) else step
                data = self._add_step(clone(transformer), data)
                self.notes_.append(f"Applied {step!r}.")
        return self._add_step(ContainerConverter(), data)

    def _drop_categories(self, frame: pd.DataFrame) -> Data:
        """Drop a minority of categorical columns, as even irrelevant indicators split the rows."""
        numbers = _select_numbers(frame)
        other_names = frame.columns.drop(numbers.columns).tolist()
        is_minority = max(len(other_names), 2) <= numbers.shape[1] and not find_set_columns(frame)
        should_drop = is_minority if is_auto(self.indicators) else not self.indicators
        if self.kind != DataKind.NUMERIC or not (other_names and should_drop):
            return frame
        if numbers.empty:
            raise ParameterError(
                "indicators=False drops every column, as none is numeric. Set indicators=True, or "
                "use the algorithm 'auto'."
            )
        self.notes_.append(
            f"Dropped {format_list(map(repr, other_names))}, as the algorithm takes only numbers. "
            "To use categories, choose 'auto' or 'rock', or set indicators."
        )
        return self._add_step(ContainerConverter(columns=numbers.columns.tolist()), frame)

    def _impute(self, frame: pd.DataFrame) -> Data:
        """Add an imputer, even for a complete `frame`: new rows may have missing numbers."""
        uses_medians = self.impute == "median" or bool(list_preprocessing_steps(self.preprocess))
        if n_missing := int(_select_numbers(frame).isna().to_numpy().sum()):
            source = "with medians" if uses_medians else "by drawing from similar rows"
            self.notes_.append(f"Filled {format_count(n_missing, 'missing number')} {source}.")
        return self._add_step(MedianImputer() if uses_medians else MixtureImputer(), frame)

    def _scale_numbers(self, frame: pd.DataFrame) -> Data:
        if not _has_numbers(frame):
            return frame
        if self.clip:
            frame = self._add_step(PercentileClipper(self.clip, 100 - self.clip), frame)
            self.notes_.append(f"Clipped {self.clip:g}% of the numbers at each end of each column.")
        if self.scale in Scaler.METHODS:
            return self._add_step(Scaler(self.scale), frame)
        if not (self.kind == DataKind.NUMERIC and is_auto(self.scale) and is_auto(self.preprocess)):
            return frame
        if (frame.drop(columns=_select_numbers(frame).columns).nunique() > 1).any():
            self.notes_.append(
                "Standardized the numbers, to combine them with 0/1 columns (scale)."
            )
            return self._add_step(Scaler(), frame)
        if not (scaler := AutoScaler().fit(frame)).notes_:
            return frame
        self.steps_.append(scaler)
        self.notes_ += scaler.notes_
        return scaler.transform(frame)

    def _should_convert_to_items(self, frame: pd.DataFrame) -> bool:
        """Return whether `frame` must become sets, because it has some or items are filtered."""
        if self.kind == DataKind.NUMERIC:
            return False
        if find_set_columns(frame) or self.drop_rare:
            return True
        drops_items = self.kind == DataKind.SETS and bool(self.drop_common)
        return drops_items and (not _has_numbers(frame) or are_flags(frame))

    def _filter_items(self, sets: Data) -> Data:
        if self.drop_rare or self.drop_common:
            step = ItemFilter(self.drop_rare or 0, self.drop_common or 1)
            sets = self._add_step(step, sets)
            self._record_dropped(step.dropped_, "item")
        return sets

    def _filter_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.drop_rare:
            raise ParameterError("drop_rare needs an algorithm that takes items, such as 'rock'.")
        if self.drop_common:
            frame = self._add_step(step := ConstantFilter(self.drop_common), frame)
            self._record_dropped(step.dropped_, "near-constant column")
        return frame

    def _record_dropped(self, dropped: Sequence[object], noun: str) -> None:
        if dropped:
            count, names = format_count(len(dropped), noun), format_list(map(repr, dropped))
            self.notes_.append(f"Dropped {count}: {names}.")


def list_preprocessing_steps(preprocess: Any) -> list[Any]:
    """Validate a value of `preprocess`, and return its names and transformers as a list."""
    if is_auto(preprocess):
        return []
    steps = preprocess if isinstance(preprocess, list | tuple) else [preprocess]
    steps = [step for step in steps if step not in (None, "none")]
    for step in steps:
        if not hasattr(step, "fit_transform") and step not in list(NAMED_STEPS):
            names = [*NAMED_STEPS, "none"]
            raise ParameterError(format_unknown_name("preprocessing step", step, names))
    return steps


def _select_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:, find_numeric_columns(frame)]


def _has_numbers(data: Data) -> bool:
    return not issparse(data) and len(find_numeric_columns(convert_container(data))) > 0
