"""The potential of subtractive clustering (Chiu, J. Intelligent & Fuzzy Systems 2, 1994)."""

import numpy as np
from attrs import frozen

from coterie.arrays import Floats, Rows
from coterie.stages.potentials.gaussian.blocks import BlockField
from coterie.stages.potentials.gaussian.field import EuclideanField
from coterie.stages.potentials.protocol import Field
from coterie.stages.potentials.radial import RadialPotential
from coterie.stages.similarities import Euclidean, Similarity

# In radii. The Gaussian is 3e-294 there; for larger distances exp is slow and squares overflow.
MAX_DISTANCE = 13.0
MAX_BRUTE_FORCE_ROWS = 1000  # all pairs take milliseconds, and need no compilation


@frozen
class Gaussian(RadialPotential):
    """The sum of exp(-4 d²) over all rows, for distances d in radii.

    Cheap upper bounds avoid most of the exact sums, especially under the Euclidean distance.
    """

    def profile(self, distances: Floats) -> Floats:
        exponents = np.minimum(distances, MAX_DISTANCE)
        exponents *= exponents
        exponents *= -4
        return np.exp(exponents, out=exponents)

    def field(self, rows: Rows, weights: Floats, similarity: Similarity) -> Field:
        # The bounds assume this profile and distance, which a subclass may override.
        if type(self) is not Gaussian or len(weights) <= MAX_BRUTE_FORCE_ROWS:
            return super().field(rows, weights, similarity)
        if type(similarity) is Euclidean:
            return EuclideanField(rows, weights, self.stretched_radius, self.squash)
        return BlockField(self, rows, weights, similarity)
