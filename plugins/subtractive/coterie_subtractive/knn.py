"""An approximate Gaussian potential, computed in near-linear time.

The nearest neighbors of a row are summed exactly, and the remainder is estimated from a sample
(DEANN; Karppa, Aumüller and Pagh 2022). Missed neighbors add variance, but no bias.
"""

from typing import Any

import attrs
import numpy as np
from attrs import frozen

from coterie.arrays import Floats, Ints
from coterie.compute import map_items
from coterie.parameters import Number
from coterie.stages import Context
from coterie.stages.potentials import Bound, Field, Gaussian, Suppression, sample_rows
from coterie.stages.similarities import Euclidean, Similarity, nearest

LEAF_ROWS = 1024  # the maximum size of a leaf, within which neighbors are searched
SAMPLE_ROWS = 1024  # costs about as much as the search, for an error of a few percent
N_STANDARD_ERRORS = 3  # fewer often miss a center, and more yield too many candidates
MAX_EXACT_EVALUATIONS = 2**14  # a few percent of all pairs at a million rows
SPLIT_PROBE_ROWS = 256  # enough to estimate the principal direction
N_POWER_ITERATIONS = 3  # any direction of high variance is sufficient


@frozen(kw_only=True)
class NearestNeighbours(Gaussian):
    """The Gaussian potential estimated from neighbors and a sample, for large, wide data.

    The estimates only determine the candidates. The potential of a center is exact, but an
    underestimated row may be passed over for one with a slightly lower potential.

    Parameters
    ----------
    radius, squash
        As for the Gaussian potential.
    n_neighbors : int
        The number of nearest neighbors whose contributions are summed exactly.
    """

    n_neighbors: int = attrs.field(
        default=16, validator=Number(at_least=1, at_most=256, whole=True)
    )

    def conflict(self, other: Any) -> str | None:
        if isinstance(other, Similarity) and type(other) is not Euclidean:
            return "its search for neighbors needs the Euclidean distance"
        return None

    def field(self, rows: Floats, weights: Floats, similarity: Similarity) -> Field:
        exact = Gaussian(radius=self.radius, squash=self.squash).field(rows, weights, similarity)
        if len(rows) <= LEAF_ROWS + SAMPLE_ROWS:  # the exact sums are then no more expensive
            return exact
        points = (rows - rows.mean(axis=0)) * (2 / self.stretched_radius)
        estimates, errors = estimate_potentials(points, weights / weights.max(), self.n_neighbors)
        return EstimatedField(exact, estimates * weights.max(), errors * weights.max())


@frozen(eq=False)
class EstimatedField:
    """An exact field that provides statistical estimates instead of guaranteed upper bounds."""

    exact: Field
    estimates: Floats
    errors: Floats

    def potentials(self, indices: Ints) -> Floats:
        return self.exact.potentials(indices)

    def suppress(self, centre: int, height: float, totals: Suppression) -> None:
        self.exact.suppress(centre, height, totals)

    def radii(self, indices: Ints) -> Floats:
        return self.exact.radii(indices)

    def bounds(self) -> list[Bound]:
        """Return upper confidence bounds, then the estimates, for when too many rows remain."""
        confidence_bound = Bound(0, lambda: self.estimates + N_STANDARD_ERRORS * self.errors)
        return [confidence_bound, Bound(MAX_EXACT_EVALUATIONS, self.estimates.copy)]


def estimate_potentials(points: Floats, weights: Floats, n_neighbors: int) -> tuple[Floats, Floats]:
    """Estimate each point's weighted sum of exp(-d²) over all points.

    Parameters
    ----------
    points : matrix of shape (n_points, n_features)
    weights : float array of shape (n_points,)
    n_neighbors : int
        The number of neighbors whose terms are summed exactly.

    Returns
    -------
    estimates, standard_errors : float arrays of shape (n_points,)
    """
    leaves = _partition_points(points)
    # Sampling in leaf order stratifies the sample by region.
    order = np.concatenate(leaves)
    sample, sample_weights = sample_rows(Context(order, weights[order]), SAMPLE_ROWS)
    residual_weights = weights.copy()
    residual_weights[sample] -= sample_weights
    sampled = points[sample]
    factors = np.vstack([2 * sampled.T, -np.sum(sampled**2, axis=1), -np.ones(len(sample))])
    estimates, errors = np.empty((2, len(points)))

    def estimate_leaf(leaf: Ints) -> None:
        leaf_points = points[leaf]
        squared_norms = np.sum(leaf_points**2, axis=1)
        exponents = np.column_stack([leaf_points, np.ones(len(leaf)), squared_norms]) @ factors
        terms = np.exp(np.minimum(exponents, 0, dtype=np.float32))
        terms *= sample_weights.astype(np.float32)
        differences = np.diff(terms)  # the successive-difference variance of a stratified sample
        errors[leaf] = np.sqrt(np.einsum("ij,ij->i", differences, differences) / 2)
        neighbors, distances = nearest(Euclidean(), leaf_points, leaf_points, n_neighbors + 1)
        correction = np.sum(np.exp(-(distances**2)) * residual_weights[leaf[neighbors]], axis=1)
        estimates[leaf] = terms.sum(axis=1) + correction

    map_items(estimate_leaf, leaves, "Estimating potentials")
    return estimates, errors


def _partition_points(points: Floats) -> list[Ints]:
    """Return the leaves of a PCA tree, which splits at the median of the principal direction."""

    def split_leaf(members: Ints) -> list[Ints]:
        leaf_points = points[members]
        probe = leaf_points[:: len(leaf_points) // SPLIT_PROBE_ROWS]
        probe = probe - probe.mean(axis=0)
        direction = probe[np.sum(probe**2, axis=1).argmax()]
        for _ in range(N_POWER_ITERATIONS):
            direction = probe @ direction @ probe
            direction /= np.abs(direction).max() or 1
        return np.array_split(members[np.argsort(leaf_points @ direction)], 2)

    leaves = [np.arange(len(points))]
    while len(leaves[0]) > LEAF_ROWS:
        leaves = [half for halves in map_items(split_leaf, leaves) for half in halves]
    return leaves
