"""The engines: the clustering loops that algorithms compose from stages."""

from coterie.engines.agglomeration import Agglomeration
from coterie.engines.divisive import Divisive
from coterie.engines.forest import (
    Forest,
    ForestBuilder,
    choose_prototypes,
    displace_from_rows,
    dissolve_small_groups,
    fit_local_means,
    fit_pooled_means,
    remove_ties,
)
from coterie.engines.peaks import CenterSelector, Peaks, PotentialReplay, as_weights
from coterie.hookspecs import Registrations, hookimpl

__all__ = [
    "Agglomeration",
    "CenterSelector",
    "Divisive",
    "Forest",
    "ForestBuilder",
    "Peaks",
    "PotentialReplay",
    "as_weights",
    "choose_prototypes",
    "displace_from_rows",
    "dissolve_small_groups",
    "fit_local_means",
    "fit_pooled_means",
    "remove_ties",
]


@hookimpl
def coterie_algorithms() -> Registrations:
    """Register the engines."""
    return {"agglomeration": Agglomeration, "divisive": Divisive, "forest": Forest, "peaks": Peaks}


@hookimpl
def coterie_diagnostics() -> Registrations:
    """Register the engines' report figures."""
    return {
        "dendrogram": "coterie.diagnostics:DendrogramDiagnostic",
        "forest": "coterie.diagnostics:ForestDiagnostic",
        "potential": "coterie.diagnostics:PotentialDiagnostic",
    }
