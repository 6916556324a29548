"""Graphs: weighted edges between groups."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.stages.graphs.adjacency import Adjacency
from coterie.stages.graphs.centre_distance import CentreDistance
from coterie.stages.graphs.complete import CompleteGraph, MutualReachability, SpanningTree
from coterie.stages.graphs.connectivity import bridges
from coterie.stages.graphs.distance import DistanceGraph, has_distances, measure_edges
from coterie.stages.graphs.function import FunctionGraph
from coterie.stages.graphs.neighbours import Neighbours
from coterie.stages.graphs.on_demand import OnDemandGraph, Witnesses
from coterie.stages.graphs.pairwise import PairwiseDistances
from coterie.stages.graphs.protocol import Edges, Graph
from coterie.stages.graphs.shared_neighbors import SharedNeighbors

__all__ = [
    "Adjacency",
    "CentreDistance",
    "CompleteGraph",
    "DistanceGraph",
    "Edges",
    "FunctionGraph",
    "Graph",
    "MutualReachability",
    "Neighbours",
    "OnDemandGraph",
    "PairwiseDistances",
    "SharedNeighbors",
    "SpanningTree",
    "Witnesses",
    "bridges",
    "has_distances",
    "measure_edges",
]


@hookimpl
def coterie_graphs() -> Registrations:
    """Register the built-in graphs."""
    return {
        "snn": SharedNeighbors,
        "adjacency": Adjacency,
        "centre-distance": CentreDistance,
        "complete": CompleteGraph,
        "mst": SpanningTree,
        "mutual-reachability": MutualReachability,
        "neighbours": Neighbours,
    }
