"""Transformers that scale, impute and encode tables, and the preparation that selects them."""

from coterie.preprocessing.copies import find_copies
from coterie.preprocessing.extremes import MAX_EXTREME_FRACTION, find_extreme_rows
from coterie.preprocessing.imputation import ImputationMixture
from coterie.preprocessing.scaling import ColumnScaling
from coterie.preprocessing.units import ScaleSetting, UnitComparison, compare_units, fit_scaling

__all__ = [
    "MAX_EXTREME_FRACTION",
    "ColumnScaling",
    "ImputationMixture",
    "ScaleSetting",
    "UnitComparison",
    "compare_units",
    "find_copies",
    "find_extreme_rows",
    "fit_scaling",
]
