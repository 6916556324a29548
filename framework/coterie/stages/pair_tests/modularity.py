"""The modularity criterion (Newman and Girvan, 2004) as a pair test."""

import sys
from typing import ClassVar

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.neighbors.communities import contract_graph
from coterie.parameters import COUNT, POSITIVE
from coterie.stages.base import Stage
from coterie.stages.pair_tests.protocol import Evidence, Judge
from coterie.stages.searches import N_SHARED_NEIGHBORS, build_shared_graph


@frozen
class ModularityTest(Stage):
    """Accepts a merge that does not decrease the modularity of the Euclidean "snn" graph.

    The score is the weight between the two sides minus its expected value, divided by the square
    root of that value. This is not a significance test, and it splits data without clusters too.

    Parameters
    ----------
    resolution : float, default=1.0
        Multiplies the expected weight. A higher resolution gives smaller clusters.
    n_neighbors : int, default=15
    """

    accepts = frozenset({DataKind.NUMERIC})
    reach: ClassVar[int] = sys.maxsize  # modularity is defined for whole clusters

    resolution: float = field(default=1.0, validator=POSITIVE)
    n_neighbors: int = field(default=N_SHARED_NEIGHBORS, validator=COUNT)

    def prepare(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Judge:
        weights = contract_graph(build_shared_graph(rows, self.n_neighbors), groups)
        volumes: Floats = weights.sum(axis=1)
        penalty = self.resolution / (volumes.sum() or 1)

        def judge(first: Ints, second: Ints) -> Evidence:
            expected = penalty * volumes[first].sum() * volumes[second].sum()
            return Evidence(float((weights[first][:, second].sum() - expected) / expected**0.5))

        return judge
