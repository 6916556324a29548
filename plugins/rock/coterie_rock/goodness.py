"""Goodness: the links between two clusters, divided by the number expected for their sizes."""

from typing import Literal, Self

import numpy as np
from attrs import evolve, field, frozen

from coterie.arrays import Floats
from coterie.compute import passed_kernel
from coterie.parameters import is_auto
from coterie.stages import Context, Stage
from coterie.stages.criteria import Scorer
from coterie_rock.links import THETA, Links

DEFAULT_THETA = 0.5  # the paper's value for baskets; used if the graph has no theta


def compute_neighbor_exponent(theta: float) -> float:
    """Return the paper's f(theta): a row in a cluster of n rows has about n^f neighbors in it."""
    return (1 - theta) / (1 + theta)


@frozen
class Goodness(Stage):
    """ROCK's goodness: weight / ((a + b)^e - a^e - b^e), with e = 1 + 2 (1 - theta) / (1 + theta).

    Parameters
    ----------
    theta : float in (0, 1) or "auto", default="auto"
        "auto" is the theta of the graph "links", or 0.5 with another graph.
    """

    theta: float | Literal["auto"] = field(default="auto", validator=THETA)

    def resolve(self, context: Context) -> Self:
        if not is_auto(self.theta):
            return self
        graph = context.stages.get("graph")
        return evolve(self, theta=graph.theta if isinstance(graph, Links) else DEFAULT_THETA)

    def scorer(self, n_rows: int) -> Scorer:
        exponent = 1 + 2 * compute_neighbor_exponent(float(self.theta))
        return Scorer(_compute_goodness, np.arange(n_rows + 1.0) ** exponent, monotone=True)


@passed_kernel
def _compute_goodness(links: float, size_a: float, size_b: float, powers: Floats) -> float:
    """Return the goodness measure, where ``powers[n]`` is n^e."""
    a, b = np.uint32(size_a), np.uint32(size_b)
    return float(links / (powers[a + b] - (powers[a] + powers[b])))
