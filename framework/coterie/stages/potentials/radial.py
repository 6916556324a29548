"""Potentials that sum a function of the distance in radii."""

from typing import Any, Self

import attrs
import numpy as np
from attrs import evolve, frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks
from coterie.errors import ParameterError
from coterie.parameters import AUTO, POSITIVE, Number, Rule, is_auto
from coterie.stages.base import Context, Stage
from coterie.stages.potentials.distances import QUANTILE_ROWS, pair_distances, sample_rows
from coterie.stages.potentials.protocol import Field, Suppression
from coterie.stages.similarities import DataDependent, Similarity
from coterie.stages.similarities.protocol import can_scale_columns

PAIR_FRACTION = 0.25  # covers the pairs within a cluster, if there are few clusters
PAIR_DISTANCE = 2 / 3  # in radii; the Gaussian profile is about 1/6 at this distance


class _PerFeatureRule(Rule):
    def accepts(self, value: Any) -> bool:
        values = _as_tuple(value)
        return isinstance(values, tuple) and all(map(POSITIVE.accepts, values))

    def __str__(self) -> str:
        return "one such number for each feature"


def _as_tuple(radius: Any) -> Any:
    values = np.asarray(radius, dtype=object)
    return tuple(values) if values.ndim else radius


RADIUS = POSITIVE | _PerFeatureRule() | AUTO
SQUASH = Number(above=1)


@frozen(kw_only=True)
class RadialPotential(Stage):
    """A base class for potentials that sum a `profile` of the distance over all rows.

    Parameters
    ----------
    radius : float, sequence of float or "auto"
        The unit of distance, or one unit for each feature. "auto" chooses it so that 25% of the
        pairs of 256 sampled rows are within 2/3 of a radius.
    squash : float
        The ratio of the suppression radius to `radius`. Suppression uses the same profile.
    """

    radius: Any = attrs.field(default="auto", converter=_as_tuple, validator=RADIUS)
    squash: float = attrs.field(default=1.25, validator=SQUASH)

    def profile(self, distances: Floats) -> Floats:
        """Compute the contribution of a row of weight 1 at each distance.

        Parameters
        ----------
        distances : float array
            Distances in radii.

        Returns
        -------
        float array
            Non-negative values, in the shape of `distances`.
        """
        raise NotImplementedError

    @property
    def stretched_radius(self) -> float:
        """The radius in the space that `stretch` maps to."""
        return 1.0 if isinstance(self.radius, tuple) else float(self.radius)

    def conflict(self, other: Any) -> str | None:
        if not (isinstance(self.radius, tuple) and isinstance(other, Similarity)):
            return None
        if isinstance(other, DataDependent) or not can_scale_columns(other):
            return "a per-feature radius needs a distance that allows scaling of each feature"
        return None

    def resolve(self, context: Context) -> Self:
        if not is_auto(self.radius):
            return self
        rows, weights = sample_rows(context, QUANTILE_ROWS)
        pairs = pair_distances(context.stages["similarity"], rows, weights)
        radius = pairs.quantile(PAIR_FRACTION) / PAIR_DISTANCE
        sampled = "sampled " if len(weights) < context.rows.shape[0] else ""
        context.notes.append(
            f"Chose radius={radius:.3g}, so that {PAIR_FRACTION:.0%} of the pairs of "
            f"{sampled}rows lie within {PAIR_DISTANCE:.2f} radii."
        )
        return evolve(self, radius=radius)

    def stretch(self, rows: Rows) -> Rows:
        if not isinstance(self.radius, tuple):
            return rows
        if len(self.radius) != rows.shape[1]:
            raise ParameterError(
                f"The radius has {len(self.radius)} values, and the data has {rows.shape[1]} "
                "features. Give one for each feature, or a single number."
            )
        return rows / np.array(self.radius)

    def field(self, rows: Rows, weights: Floats, similarity: Similarity) -> Field:
        return RadialField(self, rows, weights, similarity)


@frozen(eq=False)
class RadialField:
    """The field of a radial potential under any similarity, computed from blocks of distances."""

    potential: RadialPotential
    rows: Rows
    weights: Floats
    similarity: Similarity

    def potentials(self, indices: Ints) -> Floats:
        def sum_block(start: int, stop: int) -> Floats:
            distances = self.compute_scaled_distances(indices[start:stop])
            return self.potential.profile(distances) @ self.weights

        block_size = block_rows(len(self.weights))
        return np.concatenate(map_chunks(sum_block, len(indices), block_size, "Summing potentials"))

    def suppress(self, centre: int, height: float, totals: Suppression) -> None:
        distances = self.compute_scaled_distances(np.array([centre]))[0]
        distances[centre] = 0  # also for an empty set, whose distance to itself is 1
        values = self.potential.profile(distances / self.potential.squash)
        totals.losses[:] += values * (height / values[centre])
        np.minimum(totals.distances, distances, out=totals.distances)

    def radii(self, indices: Ints) -> Floats:
        return np.full(len(indices), self.potential.stretched_radius)

    def compute_scaled_distances(self, indices: Ints) -> Floats:
        """Return the distances in radii from the rows at `indices` to all rows."""
        distances = self.similarity.distances(self.rows[indices], self.rows)
        return distances / self.potential.stretched_radius
