"""A Gaussian potential whose radius follows the local density."""

import attrs
import numpy as np
from attrs import evolve, frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks
from coterie.parameters import Number
from coterie.stages import Context
from coterie.stages.potentials import Field, Gaussian, RadialField, Suppression, sample_rows
from coterie.stages.similarities import Similarity

REFERENCE_ROWS = 512  # the nearest 50 of these estimate a row's spread to about 10%
ZERO_TOLERANCE = 1e-12  # the rounding error between equal rows, relative to the largest distance


@frozen(kw_only=True)
class Adaptive(Gaussian):
    """A Gaussian whose radius shrinks where rows are dense, for clusters of different spread.

    This is a sample-point estimator with variable bandwidth. Each row's radius is proportional to a
    quantile of its distances. That radius applies to its contribution to other rows and, if it is a
    center, to its suppression and assignment. The peak of a cluster thus depends on its number of
    rows, and not on its spread.

    Parameters
    ----------
    radius : float, sequence of float or "auto"
        The geometric mean of the rows' radii.
    squash : float
        The ratio of a center's suppression radius to its radius.
    share : float
        The quantile level. Keep it below the fraction of the rows in the smallest cluster.
    """

    share: float = attrs.field(default=0.1, validator=Number(above=0, below=1))

    def field(self, rows: Rows, weights: Floats, similarity: Similarity) -> Field:
        logs = np.log(_compute_spreads(rows, weights, similarity, self.share))
        is_known = np.isfinite(logs)
        log_mean = np.average(logs[is_known], weights=weights[is_known]) if is_known.any() else 0
        row_radii = self.stretched_radius * np.exp(np.where(is_known, logs - log_mean, 0))
        return _AdaptiveField(self, rows, weights, similarity, row_radii)


@frozen(eq=False)
class _AdaptiveField(RadialField):
    row_radii: Floats

    def compute_scaled_distances(self, indices: Ints) -> Floats:
        return self.similarity.distances(self.rows[indices], self.rows) / self.row_radii

    def suppress(self, centre: int, height: float, totals: Suppression) -> None:
        potential = evolve(self.potential, radius=self.row_radii[centre])
        center_field = RadialField(potential, self.rows, self.weights, self.similarity)
        center_field.suppress(centre, height, totals)

    def radii(self, indices: Ints) -> Floats:
        return self.row_radii[indices]


def _compute_spreads(rows: Rows, weights: Floats, similarity: Similarity, level: float) -> Floats:
    """Return the weighted quantile at `level` of each row's distances to a sample of rows.

    It is clipped to the range of the row's positive, finite distances, or is NaN if there are none.
    """
    references, reference_weights = sample_rows(Context(rows, weights), REFERENCE_ROWS)
    min_weight = level * reference_weights.sum()

    def compute_block(start: int, stop: int) -> Floats:
        distances = similarity.distances(rows[start:stop], references)
        # A weighted np.quantile would loop over the rows in Python.
        order = distances.argsort(axis=1)
        rank = np.argmax(reference_weights[order].cumsum(axis=1) >= min_weight, axis=1)
        row_indices = np.arange(len(order))
        quantiles = distances[row_indices, order[row_indices, rank]]
        max_distances = distances.max(axis=1, where=np.isfinite(distances), initial=0)
        is_positive = distances > ZERO_TOLERANCE * max_distances[:, None]
        min_distances = distances.min(axis=1, where=is_positive, initial=np.inf)
        return np.where(max_distances > 0, quantiles.clip(min_distances, max_distances), np.nan)

    block_size = block_rows(len(reference_weights))
    return np.concatenate(map_chunks(compute_block, rows.shape[0], block_size))
