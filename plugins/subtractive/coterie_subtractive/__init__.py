"""Subtractive clustering (Chiu 1994), and the fuzzy models that are initialized from it."""

from coterie.hookspecs import Registrations, hookimpl
from coterie_subtractive.adaptive import Adaptive
from coterie_subtractive.chiu import Chiu
from coterie_subtractive.estimator import SubtractiveClustering
from coterie_subtractive.fuzzy import FuzzyCMeans, SugenoRegressor, subclust
from coterie_subtractive.geodesic import Geodesic
from coterie_subtractive.knn import NearestNeighbours

__all__ = [
    "Adaptive",
    "Chiu",
    "FuzzyCMeans",
    "Geodesic",
    "NearestNeighbours",
    "SubtractiveClustering",
    "SugenoRegressor",
    "subclust",
]


@hookimpl
def coterie_algorithms() -> Registrations:
    """Register the clusterers."""
    return {"fuzzy-c-means": FuzzyCMeans, "subtractive": SubtractiveClustering}


@hookimpl
def coterie_potentials() -> Registrations:
    """Register the variants of the Gaussian potential."""
    return {"adaptive": Adaptive, "knn": NearestNeighbours}


@hookimpl
def coterie_similarities() -> Registrations:
    """Register the geodesic distance."""
    return {"geodesic": Geodesic}


@hookimpl
def coterie_stopping_rules() -> Registrations:
    """Register Chiu's rule."""
    return {"chiu": Chiu}


@hookimpl
def coterie_diagnostics() -> Registrations:
    """Register the checks of the radius, the stopping threshold and the scaling."""
    return {
        "normalization": "coterie_subtractive.diagnostics:NormalizationDiagnostic",
        "subtractive": "coterie_subtractive.diagnostics:SubtractiveDiagnostic",
    }
