"""Transformers of a table's numeric columns, which leave its other columns unchanged."""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.validation import validate_data

from coterie.arrays import Data, Floats, Ints
from coterie.data import as_table, match_columns
from coterie.errors import DataError, ParameterError
from coterie.parameters import Number, OneOf
from coterie.preprocessing.base import TableStep, find_numeric_columns
from coterie.preprocessing.imputation import ImputationMixture
from coterie.preprocessing.scaling import ColumnScaling
from coterie.preprocessing.units import fit_scaling
from coterie.registry.records import stored

PERCENT = Number(at_least=0, at_most=100)
MIN_RELATIVE_SPREAD = 1e-15  # a smaller spread, relative to the values, is rounding error


class NumericStep(OneToOneFeatureMixin, TableStep):
    """Changes only numeric columns. It returns a DataFrame for a DataFrame, and else an array."""

    numeric_columns_: Ints

    def _fit(self, X: Data) -> None:
        frame = as_table(X)
        validate_data(self, frame, skip_check_array=True)
        self.numeric_columns_ = find_numeric_columns(frame)
        values = self._select_values(frame)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all-NaN columns
            # Without numeric columns, there is nothing to fit, and `transform` changes nothing.
            self._fit_values(values if values.size else np.zeros((1, 1)))

    def _transform(self, X: Data) -> Data:
        frame = as_table(match_columns(X, getattr(self, "feature_names_in_", None)))
        validate_data(self, frame, reset=False, skip_check_array=True)
        values = self._select_values(frame)
        values = self._transform_values(values) if values.size else values
        result = pd.DataFrame(values, frame.index, self.numeric_columns_)
        if result.shape != frame.shape:
            others = frame.set_axis(range(frame.shape[1]), axis="columns").drop(
                columns=result.columns
            )
            result = pd.concat([result, others], axis="columns").sort_index(axis="columns")
        result.columns = frame.columns
        return result if isinstance(X, pd.DataFrame) else result.to_numpy()

    def _fit_values(self, values: Floats) -> None:
        raise NotImplementedError

    def _transform_values(self, values: Floats) -> Floats:
        raise NotImplementedError

    def _select_values(self, frame: pd.DataFrame) -> Floats:
        try:
            return frame.iloc[:, self.numeric_columns_].to_numpy(float, na_value=np.nan)
        except ValueError as error:
            raise DataError(f"A column was numeric in `fit`, but has text: {error}.") from None


@stored("median-imputer")
class MedianImputer(NumericStep):
    """Replace each missing number with its column's median, or with 0 if the column is empty.

    Examples
    --------
    >>> frame = pd.DataFrame({"spend": [1, None, 5], "plan": ["a", "b", "a"]})
    >>> MedianImputer().fit_transform(frame)["spend"].tolist()
    [1.0, 3.0, 5.0]
    """

    medians_: Floats

    def _fit_values(self, values: Floats) -> None:
        self.medians_ = np.nan_to_num(_compute_percentiles(values, [50])[0])

    def _transform_values(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.medians_, values)


@stored("mixture-imputer")
class MixtureImputer(NumericStep):
    """Replace each missing number with a draw from the distribution of similar rows.

    Unlike medians, the draws form no clusters of their own. They are seeded by the row's other
    values, and no training row is stored. An empty column becomes 0.

    Examples
    --------
    >>> rows = [[0, 0], [0, 1], [1, 0], [50, 50], [50, 51], [51, 50]] * 5
    >>> bool(MixtureImputer().fit(rows).transform([[50, np.nan]])[0, 1] >= 50)
    True
    """

    mixture_: ImputationMixture

    def _fit_values(self, values: Floats) -> None:
        self.mixture_ = ImputationMixture.from_data(values)

    def _transform_values(self, values: Floats) -> Floats:
        return self.mixture_.impute(values)


@stored("percentile-clipper")
class PercentileClipper(NumericStep):
    """Clip each numeric column to two of its percentiles.

    Parameters
    ----------
    lower, upper : float
        The percentiles, from 0 to 100.

    Examples
    --------
    >>> PercentileClipper(0, 75).fit_transform([[1], [2], [3], [4], [900]]).ravel().tolist()
    [1.0, 2.0, 3.0, 4.0, 4.0]
    """

    lowest_: Floats
    highest_: Floats

    def __init__(self, lower: float = 1, upper: float = 99) -> None:
        self.lower = lower
        self.upper = upper

    def _fit_values(self, values: Floats) -> None:
        PERCENT.check("lower", self.lower)
        PERCENT.check("upper", self.upper)
        if self.lower >= self.upper:
            raise ParameterError(f"lower={self.lower} must be below upper={self.upper}.")
        self.lowest_, self.highest_ = _compute_percentiles(values, [self.lower, self.upper])

    def _transform_values(self, values: Floats) -> Floats:
        # Unlike `np.clip`, comparisons ignore the NaN bounds of a column that was empty.
        clipped = np.where(values < self.lowest_, self.lowest_, values)
        return np.where(clipped > self.highest_, self.highest_, clipped)


@stored("scaler")
class Scaler(NumericStep):
    """Center and scale each numeric column. A constant column becomes 0.

    Parameters
    ----------
    method : {"standard", "minmax", "robust", "log"}
        By mean and standard deviation, by minimum and range, or by median and interquartile range.
        Where the interquartile range is 0, "robust" divides by the standard deviation.
        "log" takes the inverse hyperbolic sine, a logarithm that allows 0 and negative values, and
        then standardizes.

    Examples
    --------
    >>> Scaler("minmax").fit_transform([[10], [15], [30]]).ravel().tolist()
    [0.0, 0.25, 1.0]
    """

    METHODS = ("standard", "minmax", "robust", "log")

    scaling_: ColumnScaling

    def __init__(self, method: str = "standard") -> None:
        self.method = method

    def _fit_values(self, values: Floats) -> None:
        OneOf(*self.METHODS).check("method", self.method)
        if self.method == "log":
            self.scaling_ = fit_scaling(values, "log").scaling
            return
        if self.method == "minmax":
            minmax = MinMaxScaler().fit(values)
            offset, scale = minmax.data_min_, minmax.data_range_
        else:
            standard = StandardScaler().fit(values)
            offset, scale = standard.mean_, standard.scale_
        if self.method == "robust":
            low, offset, high = _compute_percentiles(values, [25, 50, 75])
            scale = np.where(low < high, high - low, scale)
        is_variable = scale > MIN_RELATIVE_SPREAD * abs(offset)
        self.scaling_ = ColumnScaling(np.nan_to_num(offset), np.where(is_variable, scale, 1.0))

    def _transform_values(self, values: Floats) -> Floats:
        return self.scaling_.transform(values)


@stored("auto-scaler")
class AutoScaler(NumericStep):
    """Scale the numeric columns only as far as their units and tails require.

    It applies `coterie.preprocessing.fit_scaling`, which maps a copy of another column to 0.

    Attributes
    ----------
    notes_ : list of str
        What it changes. If there are none, it only centers the columns.
    """

    scaling_: ColumnScaling
    notes_: list[str]

    def _fit_values(self, values: Floats) -> None:
        names = getattr(self, "feature_names_in_", None)
        numeric_names = None if names is None else names[self.numeric_columns_].tolist()
        self.scaling_, _, _, self.notes_ = fit_scaling(values, names=numeric_names)

    def _transform_values(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):  # an extreme value must stay finite
            return self.scaling_.transform(values).clip(-sys.float_info.max, sys.float_info.max)


def _compute_percentiles(values: Floats, percents: list[float]) -> Floats:
    """Return `np.nanpercentile` along axis 0, without its Python loop over the columns."""
    ordered = np.sort(values.T).T
    ranks = np.outer(percents, np.count_nonzero(~np.isnan(values), axis=0) - 1) / 100
    below, above = (
        np.take_along_axis(ordered, round_ranks(ranks).astype(np.int64), axis=0)
        for round_ranks in (np.floor, np.ceil)
    )
    return np.asarray(below + (above - below) * (ranks % 1))
