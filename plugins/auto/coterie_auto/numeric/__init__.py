"""The auto-numeric estimator, and the stages that it is composed of."""

import coterie
from coterie.hookspecs import Registrations
from coterie_auto.numeric.contact import Contact
from coterie_auto.numeric.estimator import AutoNumeric
from coterie_auto.numeric.gaussian_mixture import GaussianMixture
from coterie_auto.numeric.log_concave import LogConcave
from coterie_auto.numeric.modes import DensityModes
from coterie_auto.numeric.plateaus import Plateaus
from coterie_auto.numeric.saddle import Saddle

__all__ = [
    "AutoNumeric",
    "Contact",
    "DensityModes",
    "GaussianMixture",
    "LogConcave",
    "Plateaus",
    "Saddle",
]


@coterie.hookimpl
def coterie_partitioners() -> Registrations:
    """Register the partitioners."""
    return {
        "density-modes": DensityModes,
        "gaussian-mixture": GaussianMixture,
        "plateaus": Plateaus,
    }


@coterie.hookimpl
def coterie_graphs() -> Registrations:
    """Register the graph."""
    return {"contact": Contact}


@coterie.hookimpl
def coterie_pair_tests() -> Registrations:
    """Register the pair tests."""
    return {"log-concave": LogConcave, "saddle": Saddle}


@coterie.hookimpl
def coterie_algorithms() -> Registrations:
    """Register the estimator."""
    return {"auto-numeric": AutoNumeric}
