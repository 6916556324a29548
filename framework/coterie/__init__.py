"""Clustering algorithms put together from swappable stages."""

# Lazy, so that `coterie --help` doesn't wait for scikit-learn and numba.
lazy from coterie.base.capabilities import Capabilities, Wrapped
lazy from coterie.base.clusterer import Clusterer
lazy from coterie.base.composition import Slot
lazy from coterie.base.robust import RobustClusterer, RowMap
lazy from coterie.base.scoring import ScoringClusterer
lazy from coterie.experiments import compare, stability, sweep
lazy from coterie.hookspecs import hookimpl
lazy from coterie.inspection import detect_drift, diagnose, explain, recommend
lazy from coterie.recipes import make, recipe
lazy from coterie.registry.discovery import load_plugin, register
lazy from coterie.registry.records import SavedObject, migration, stored
lazy from coterie.stages.history import MergeHistory
lazy from coterie.storage.archive import load, save

__all__ = [
    "Capabilities",
    "Clusterer",
    "MergeHistory",
    "RobustClusterer",
    "RowMap",
    "SavedObject",
    "ScoringClusterer",
    "Slot",
    "Wrapped",
    "compare",
    "detect_drift",
    "diagnose",
    "explain",
    "hookimpl",
    "load",
    "load_plugin",
    "make",
    "migration",
    "recipe",
    "recommend",
    "register",
    "save",
    "stability",
    "stored",
    "sweep",
]
