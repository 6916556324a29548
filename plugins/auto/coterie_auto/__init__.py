"""Clusters of any data with no tuning, from the other plugins' registered stages."""

from coterie.hookspecs import Registrations, hookimpl
from coterie_auto import migrations  # noqa: F401 - importing the module registers them
from coterie_auto.estimator import AutoClustering
from coterie_auto.graph import AutoGraph
from coterie_auto.latent import LatentClasses
from coterie_auto.numeric import AutoNumeric

__all__ = ["AutoClustering", "AutoGraph", "AutoNumeric", "LatentClasses"]


@hookimpl
def coterie_algorithms() -> Registrations:
    """Register the estimators."""
    return {"auto": AutoClustering, "auto-graph": AutoGraph, "latent-class": LatentClasses}


@hookimpl
def coterie_diagnostics() -> Registrations:
    """Register the report's figure of the levels."""
    return {"levels": "coterie_auto.diagnostics:LevelsDiagnostic"}
