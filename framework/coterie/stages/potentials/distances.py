"""The distribution of pairwise distances, from which a radius is chosen."""

import math
from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats, Rows
from coterie.compute.sampling import sample_by_weight
from coterie.stages.base import Context
from coterie.stages.similarities import Similarity

QUANTILE_ROWS = 256  # 32,000 pairs estimate a quantile accurately enough
ZERO_TOLERANCE = 1e-12  # the rounding error between equal rows, relative to the largest distance


class PairDistances(NamedTuple):
    """The distance matrix of a small sample of rows, and the weights of those rows."""

    matrix: Floats
    weights: Floats

    def quantile(self, share: float) -> float:
        """Compute a weighted quantile of the positive, finite distances.

        Parameters
        ----------
        share : float
            The quantile level, in [0, 1].

        Returns
        -------
        distance : float
            1 if no distance is positive and finite.
        """
        stride = slice(None, None, math.ceil(len(self.weights) / QUANTILE_ROWS))
        distances, weights = self.matrix[stride, stride], self.weights[stride]
        weights = weights / weights.max()
        is_finite = np.isfinite(distances)
        is_positive = distances > ZERO_TOLERANCE * distances.max(where=is_finite, initial=0)
        pair_weights = np.triu(np.outer(weights, weights) * (is_finite & is_positive), 1)
        if not (is_included := pair_weights > 0).any():
            return 1.0
        values, weights = distances[is_included], pair_weights[is_included]
        return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def pair_distances(similarity: Similarity, rows: Rows, weights: Floats) -> PairDistances:
    """Compute the distances between all pairs of rows, in quadratic memory.

    Parameters
    ----------
    similarity : Similarity
    rows : matrix or CSR array
    weights : float array of shape (n_rows,)

    Returns
    -------
    PairDistances
    """
    return PairDistances(similarity.distances(rows, rows), weights)


def sample_rows(context: Context, size: int) -> tuple[Rows, Floats]:
    """Draw a weighted sample that represents all the rows of a fit.

    Parameters
    ----------
    context : Context
        Supplies the rows, their weights and the seed.
    size : int
        The maximum number of rows.

    Returns
    -------
    rows : matrix or CSR array
        All the rows, if there are at most `size`.
    weights : float array
        Their weights, which sum to the total weight of the fit.
    """
    n_rows = context.rows.shape[0]
    weights = np.ones(n_rows) if context.weights is None else context.weights
    if n_rows <= size:
        return context.rows, weights
    indices, weights = sample_by_weight(weights, size, context.rng("radius"))
    return context.rows[indices], weights
