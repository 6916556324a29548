"""Potentials: the score of each row as a center, and its suppression by selected centers."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.stages.potentials.distances import PairDistances, pair_distances, sample_rows
from coterie.stages.potentials.function import FunctionPotential
from coterie.stages.potentials.gaussian import Gaussian
from coterie.stages.potentials.protocol import (
    Bound,
    Bounded,
    Field,
    Potential,
    Refinable,
    Suppression,
)
from coterie.stages.potentials.radial import RADIUS, SQUASH, RadialField, RadialPotential

__all__ = [
    "RADIUS",
    "SQUASH",
    "Bound",
    "Bounded",
    "Field",
    "FunctionPotential",
    "Gaussian",
    "PairDistances",
    "Potential",
    "RadialField",
    "RadialPotential",
    "Refinable",
    "Suppression",
    "pair_distances",
    "sample_rows",
]


@hookimpl
def coterie_potentials() -> Registrations:
    """Register the built-in potentials."""
    return {"gaussian": Gaussian}
