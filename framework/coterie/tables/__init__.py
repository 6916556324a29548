"""Tables as people keep them: reading, preparing for an algorithm, and writing the result."""

from coterie.data.roles import Column, Role
from coterie.data.table import Table
from coterie.io.output import write_clusters
from coterie.io.reading import read_table
from coterie.io.request import Format
from coterie.preprocessing.column_steps import ConstantFilter, Indicators
from coterie.preprocessing.item_steps import CategoriesToItems, ItemFilter, Kmers
from coterie.preprocessing.numeric_steps import (
    AutoScaler,
    MedianImputer,
    MixtureImputer,
    PercentileClipper,
    Scaler,
)
from coterie.preprocessing.preparation import Preparation
from coterie.tables.model import TableClusterer

__all__ = [
    "AutoScaler",
    "CategoriesToItems",
    "Column",
    "ConstantFilter",
    "Format",
    "Indicators",
    "ItemFilter",
    "Kmers",
    "MedianImputer",
    "MixtureImputer",
    "PercentileClipper",
    "Preparation",
    "Role",
    "Scaler",
    "Table",
    "TableClusterer",
    "read_table",
    "write_clusters",
]
