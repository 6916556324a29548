"""The Euclidean distance."""

from attrs import frozen
from scipy.spatial.distance import cdist

from coterie.arrays import Floats
from coterie.neighbors import Nearest
from coterie.neighbors.euclidean import find_nearest_points
from coterie.stages.similarities.base import Distance


@frozen
class Euclidean(Distance):
    """Euclidean distance d between rows; the similarity is 1 / (1 + d)."""

    def distances(self, rows: Floats, others: Floats) -> Floats:
        return cdist(rows, others)

    def nearest(self, rows: Floats, others: Floats, k: int) -> Nearest:
        return find_nearest_points(rows, others, k)
