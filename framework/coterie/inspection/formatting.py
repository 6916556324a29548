"""Formatting of cell values and fractions."""

import math
from collections.abc import Set
from numbers import Real

import numpy as np
import pandas as pd

from coterie.messages import format_list

DEFAULT_DIGITS = 3  # significant digits; more are hard to compare visually
MAX_DIGITS = 15  # the precision of float64
MAX_LISTED_ITEMS = 12


def format_value(value: object, digits: int = DEFAULT_DIGITS) -> str:
    """Format a cell. A number keeps `digits` significant digits, and its whole integer part."""
    if isinstance(value, Set):
        return format_list(sorted(map(str, value)), MAX_LISTED_ITEMS)
    if value is None or value is pd.NaT or value is pd.NA or value != value:
        return ""
    if isinstance(value, pd.Timestamp):
        pattern = "%Y-%m-%d" if digits <= DEFAULT_DIGITS else "%Y-%m-%d %H:%M:%S"
        return value.strftime(pattern).removesuffix(" 00:00:00")
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, Real) or math.isinf(value):
        return str(value)
    magnitude = abs(float(value))
    integer_digits = math.floor(math.log10(magnitude)) + 1 if magnitude else 0
    precision = min(max(digits, integer_digits), MAX_DIGITS)
    return f"{float(value):{',' if magnitude >= 10_000 else ''}.{precision}g}"  # 2024 may be a year


def count_digits(column: pd.Series) -> int:
    """Return the significant digits that resolve a tenth of the interquartile range of `column`."""
    values = column.dropna().to_numpy(float) if column.dtype.kind in "iuf" else ()
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else (0, 0, 0)
    if not (median and 0 < high - low < math.inf):
        return DEFAULT_DIGITS
    digits = math.floor(math.log10(abs(median))) - math.floor(math.log10(high - low)) + 2
    return min(max(digits, DEFAULT_DIGITS), MAX_DIGITS)


def format_pair(first: object, second: object, min_digits: int = DEFAULT_DIGITS) -> tuple[str, str]:
    """Format two values with the fewest digits that distinguish them, from `min_digits`."""
    precisions = range(min(min_digits, MAX_DIGITS - 1), MAX_DIGITS)
    pairs = [(format_value(first, digits), format_value(second, digits)) for digits in precisions]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])
