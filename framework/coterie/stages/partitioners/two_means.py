"""Bisection by k-means with two centers."""

from typing import Literal

import numpy as np
from attrs import field, frozen
from scipy.linalg import eigh

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.parameters import COUNT, OneOf
from coterie.stages.base import Stage
from coterie.stages.partitioners.groups import close_gaps, group_centres
from coterie.stages.partitioners.kmeans import lloyd

TOLERANCE = 1e-4  # relative decrease in squared error, at which few rows still change sides


@frozen
class TwoMeans(Stage):
    """Two groups by Lloyd's algorithm, starting from a hyperplane through the mean.

    Parameters
    ----------
    init : {"principal", "random"}, default="principal"
        The normal of the hyperplane: the first principal axis, or the direction of a random row.
    n_init : int, default=1
        The number of random starts. The one with the least squared error is kept.
    """

    accepts = frozenset({DataKind.NUMERIC})

    init: Literal["principal", "random"] = field(
        default="principal", validator=OneOf("principal", "random")
    )
    n_init: int = field(default=1, validator=COUNT)

    def partition(self, rows: Floats, rng: np.random.Generator) -> Ints:
        centered = rows - rows.mean(axis=0)
        if self.init == "principal":
            normals = find_principal_axes(centered, 1)
        else:  # a row at the mean has no direction
            candidates = centered[centered.any(axis=1)] if centered.any() else centered
            normals = rng.choice(candidates, self.n_init)
        starts = (close_gaps((centered @ normal > 0).astype(np.int64)) for normal in normals)
        results = (lloyd(centered, group_centres(centered, sides), TOLERANCE) for sides in starts)
        return min(results, key=lambda result: result.errors.sum()).groups


def find_principal_axes(centered: Floats, n_axes: int) -> Floats:
    """Find the directions of largest variance, from the smaller of the two Gram matrices.

    Parameters
    ----------
    centered : float array of shape (n_samples, n_features)
        Rows whose mean is 0.
    n_axes : int
        At most ``min(centered.shape)``.

    Returns
    -------
    axes : float array of shape (n_axes, n_features)
        Orthonormal rows.
    """
    is_wide = len(centered) < centered.shape[1]
    gram = centered @ centered.T if is_wide else centered.T @ centered
    vectors = eigh(gram, subset_by_index=(len(gram) - n_axes, len(gram) - 1))[1]
    axes: Floats = np.linalg.qr(centered.T @ vectors).Q.T if is_wide else vectors.T
    return axes
