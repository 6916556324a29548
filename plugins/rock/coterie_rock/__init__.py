"""ROCK (Guha, Rastogi and Shim, 1999): link-based clustering of sets and categorical rows."""

from coterie.hookspecs import Registrations, hookimpl
from coterie_rock.estimator import ROCKClustering
from coterie_rock.goodness import Goodness
from coterie_rock.links import Links
from coterie_rock.outliers import LargeClusters

__all__ = ["Goodness", "LargeClusters", "Links", "ROCKClustering"]


@hookimpl
def coterie_algorithms() -> Registrations:
    """Register the estimator."""
    return {"rock": ROCKClustering}


@hookimpl
def coterie_graphs() -> Registrations:
    """Register the graph of common neighbors."""
    return {"links": Links}


@hookimpl
def coterie_merge_criteria() -> Registrations:
    """Register the paper's criterion."""
    return {"goodness": Goodness}


@hookimpl
def coterie_stopping_rules() -> Registrations:
    """Register the rule that counts only large clusters."""
    return {"large-clusters": LargeClusters}


@hookimpl
def coterie_diagnostics() -> Registrations:
    """Register the checks of links and theta."""
    return {"links": "coterie_rock.diagnostics:LinksDiagnostic"}
