"""Partitioners, which split rows into small groups."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.stages.partitioners.adapters import ClustererPartitioner, FunctionPartitioner
from coterie.stages.partitioners.groups import close_gaps, group_centres, split_rows
from coterie.stages.partitioners.kmeans import KMeans, lloyd
from coterie.stages.partitioners.leiden import Leiden
from coterie.stages.partitioners.protocol import Partitioner
from coterie.stages.partitioners.singletons import Singletons
from coterie.stages.partitioners.two_means import TwoMeans

__all__ = [
    "ClustererPartitioner",
    "FunctionPartitioner",
    "KMeans",
    "Leiden",
    "Partitioner",
    "Singletons",
    "TwoMeans",
    "close_gaps",
    "group_centres",
    "lloyd",
    "split_rows",
]


@hookimpl
def coterie_partitioners() -> Registrations:
    """Register the built-in partitioners."""
    return {"leiden": Leiden, "kmeans": KMeans, "singletons": Singletons, "two-means": TwoMeans}
