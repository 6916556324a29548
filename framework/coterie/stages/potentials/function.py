"""An adapter from a function to a potential."""

from collections.abc import Callable

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from coterie.arrays import Floats
from coterie.errors import ParameterError
from coterie.stages.potentials.radial import RadialPotential


@frozen
class FunctionPotential(RadialPotential):
    """A radial potential whose profile is a user's function.

    Parameters
    ----------
    function : callable
        Maps an array of distances in radii to the contribution of a row at each distance.
    """

    function: Callable[[Floats], ArrayLike]

    def profile(self, distances: Floats) -> Floats:
        values = np.asarray(self.function(distances), dtype=float)
        if (
            values.shape != distances.shape
            or not 0 <= values.min() <= values.max() < np.inf
            or not values[distances == 0].all()
        ):
            raise ParameterError(
                "A potential function takes an array of distances in radii, and must return a "
                "finite value for each, positive at 0 and never negative, such as 1 / (1 + d**2)."
            )
        return values
