"""Nearest-neighbor search, and the densities and graphs that are built on it."""

from coterie.neighbors.communities import compute_modularity, find_communities, propagate_labels
from coterie.neighbors.density import NeighborGraph, surroundings
from coterie.neighbors.euclidean import Nearest, find_nearest_points
from coterie.neighbors.products import compute_squared_norms, multiply_rows
from coterie.neighbors.self_search import (
    Neighbors,
    find_approximate_neighbors,
    find_exact_neighbors,
)

__all__ = [
    "Nearest",
    "NeighborGraph",
    "Neighbors",
    "compute_modularity",
    "compute_squared_norms",
    "find_approximate_neighbors",
    "find_communities",
    "find_exact_neighbors",
    "find_nearest_points",
    "multiply_rows",
    "propagate_labels",
    "surroundings",
]
