"""Fuzzy models that are initialized by subtractive clustering."""

from coterie_subtractive.fuzzy.c_means import FuzzyCMeans
from coterie_subtractive.fuzzy.matlab import subclust
from coterie_subtractive.fuzzy.sugeno import SugenoRegressor

__all__ = ["FuzzyCMeans", "SugenoRegressor", "subclust"]
