"""Searches, which find each row's nearest neighbors by Euclidean distance."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.stages.searches.euclidean import ApproximateSearch, ExactSearch
from coterie.stages.searches.function import FunctionSearch
from coterie.stages.searches.protocol import NeighborSearch
from coterie.stages.searches.sharing import (
    N_SHARED_NEIGHBORS,
    build_shared_graph,
    find_neighbors,
    restrict_context,
)

__all__ = [
    "N_SHARED_NEIGHBORS",
    "ApproximateSearch",
    "ExactSearch",
    "FunctionSearch",
    "NeighborSearch",
    "build_shared_graph",
    "find_neighbors",
    "restrict_context",
]


@hookimpl
def coterie_searches() -> Registrations:
    """Register the built-in searches."""
    return {"approximate": ApproximateSearch, "exact": ExactSearch}
