"""Similarities: distances and similarities between blocks of rows."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.neighbors import Nearest
from coterie.stages.similarities.base import Coefficient, Distance
from coterie.stages.similarities.cosine import Cosine
from coterie.stages.similarities.euclidean import Euclidean
from coterie.stages.similarities.function import FunctionSimilarity
from coterie.stages.similarities.gower import Gower
from coterie.stages.similarities.haversine import Haversine
from coterie.stages.similarities.pairs import PairSearch, map_similar_pairs, similar_pairs
from coterie.stages.similarities.precomputed import Precomputed
from coterie.stages.similarities.protocol import DataDependent, NearestSearch, Similarity, prepared
from coterie.stages.similarities.scipy_metric import SciPyMetric
from coterie.stages.similarities.search import nearest
from coterie.stages.similarities.sets import Dice, Jaccard, Overlap

__all__ = [
    "Coefficient",
    "Cosine",
    "DataDependent",
    "Dice",
    "Distance",
    "Euclidean",
    "FunctionSimilarity",
    "Gower",
    "Haversine",
    "Jaccard",
    "Nearest",
    "NearestSearch",
    "Overlap",
    "PairSearch",
    "Precomputed",
    "SciPyMetric",
    "Similarity",
    "map_similar_pairs",
    "nearest",
    "prepared",
    "similar_pairs",
]


@hookimpl
def coterie_similarities() -> Registrations:
    """Register the built-in similarities."""
    return {
        "cosine": Cosine,
        "dice": Dice,
        "euclidean": Euclidean,
        "gower": Gower,
        "haversine": Haversine,
        "jaccard": Jaccard,
        "overlap": Overlap,
        "precomputed": Precomputed,
        "scipy": SciPyMetric,
    }
