"""UniForCE: clusters as trees of groups that are unimodal in pairs (arXiv 2312.11323)."""

from coterie.hookspecs import Registrations, hookimpl
from coterie_uniforce.dip import Dip
from coterie_uniforce.dip_dist import DipDist
from coterie_uniforce.estimator import UniForCE
from coterie_uniforce.global_kmeans import GlobalKMeans
from coterie_uniforce.kde import KDE
from coterie_uniforce.paper import PublishedUniForCE

__all__ = ["KDE", "Dip", "DipDist", "GlobalKMeans", "PublishedUniForCE", "UniForCE"]


@hookimpl
def coterie_algorithms() -> Registrations:
    """Register UniForCE with automatic defaults, and as published."""
    return {"uniforce": UniForCE, "uniforce-paper": PublishedUniForCE}


@hookimpl
def coterie_partitioners() -> Registrations:
    """Register the paper's overclustering."""
    return {"global-kmeans": GlobalKMeans}


@hookimpl
def coterie_pair_tests() -> Registrations:
    """Register the tests of unimodality."""
    return {"dip": Dip, "dip-dist": DipDist, "kde": KDE}
