"""Textbook algorithms, each composed from the stages and engines of the core."""

from coterie.hookspecs import Registrations, hookimpl
from coterie_classic.cure import CURE, CureLinkage
from coterie_classic.dip_means import DipMeans
from coterie_classic.g_means import AndersonDarling, GMeans
from coterie_classic.genie import Genie, GenieLinkage
from coterie_classic.x_means import BIC, XMeans

__all__ = [
    "BIC",
    "CURE",
    "AndersonDarling",
    "CureLinkage",
    "DipMeans",
    "GMeans",
    "Genie",
    "GenieLinkage",
    "XMeans",
]


@hookimpl
def coterie_algorithms() -> Registrations:
    """Register the estimators."""
    return {
        "cure": CURE,
        "dip-means": DipMeans,
        "g-means": GMeans,
        "genie": Genie,
        "x-means": XMeans,
    }


@hookimpl
def coterie_merge_criteria() -> Registrations:
    """Register the linkages of CURE and Genie."""
    return {"cure": CureLinkage, "genie": GenieLinkage}


@hookimpl
def coterie_pair_tests() -> Registrations:
    """Register the tests of G-means and X-means."""
    return {"anderson-darling": AndersonDarling, "bic": BIC}
