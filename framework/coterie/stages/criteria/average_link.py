"""Average linkage (Sokal and Michener, 1958) on a graph of affinities."""

import numpy as np
from attrs import frozen

from coterie.arrays import Floats
from coterie.compute import passed_kernel
from coterie.stages.base import Stage
from coterie.stages.criteria.protocol import Scorer


@frozen
class AverageLink(Stage):
    """The mean weight over all pairs of rows in two clusters: ``weight / (size_a * size_b)``."""

    def scorer(self, n_rows: int) -> Scorer:
        return Scorer(_compute_mean_weight, np.empty(0), monotone=True)


@passed_kernel
def _compute_mean_weight(weight: float, size_a: float, size_b: float, _: Floats) -> float:
    return weight / (size_a * size_b)
