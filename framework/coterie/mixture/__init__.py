"""Mixture models: latent classes that refine a partition, and densities that score rows."""

from coterie.mixture.assignment import sum_by_class
from coterie.mixture.births import add_clear_classes
from coterie.mixture.classes import Classes
from coterie.mixture.density import ClusterDensity
from coterie.mixture.elimination import CLASS_STEP, eliminate_classes
from coterie.mixture.frequencies import ItemDensity
from coterie.mixture.model import Fit, Mixture
from coterie.mixture.redundancy import drop_features, drop_redundant_columns

__all__ = [
    "CLASS_STEP",
    "Classes",
    "ClusterDensity",
    "Fit",
    "ItemDensity",
    "Mixture",
    "add_clear_classes",
    "drop_features",
    "drop_redundant_columns",
    "eliminate_classes",
    "sum_by_class",
]
