"""Pair tests, which decide whether two sets of points belong to one cluster."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.neighbors import surroundings
from coterie.stages.pair_tests.base import PointTest, project
from coterie.stages.pair_tests.function import FunctionTest
from coterie.stages.pair_tests.modularity import ModularityTest
from coterie.stages.pair_tests.protocol import Evidence, Judge, PairTest
from coterie.stages.pair_tests.scales import doubling_scales
from coterie.stages.pair_tests.ties import find_originals, grid_steps, spread_ties
from coterie.stages.pair_tests.valley import Valley

__all__ = [
    "Evidence",
    "FunctionTest",
    "Judge",
    "ModularityTest",
    "PairTest",
    "PointTest",
    "Valley",
    "doubling_scales",
    "find_originals",
    "grid_steps",
    "project",
    "spread_ties",
    "surroundings",
]


@hookimpl
def coterie_pair_tests() -> Registrations:
    """Register the built-in pair tests."""
    return {"modularity": ModularityTest, "valley": Valley}
