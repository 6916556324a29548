"""Upper bounds on the Gaussian potential under any similarity."""

import threading

import numpy as np
from attrs import frozen

from coterie.arrays import Floats
from coterie.compute import block_rows, map_chunks
from coterie.stages.potentials.protocol import Bound
from coterie.stages.potentials.radial import RadialField

STRIP_BLOCKS = 4  # amortizes the similarity's preprocessing, which is repeated for each strip
MIN_STRIPS = 16  # limits the pairs within a strip, which are measured twice
MAX_DISTANCE = 4.0  # in radii; clipping larger distances avoids slow subnormal numbers
RELATIVE_ERROR = 1e-4  # 4 roundings of an exponent up to 64 give 2e-5, and exp adds a few more


@frozen(eq=False)
class BlockField(RadialField):
    """A field whose bounds visit each unordered pair once, with the exponential in float32."""

    def bounds(self) -> list[Bound]:
        return [Bound(len(self.weights) / 3, self._compute_bounds)]

    def _compute_bounds(self) -> Floats:
        weights, radius = self.weights, self.potential.stretched_radius
        totals, lock = np.zeros(len(weights)), threading.Lock()

        def add_strip(start: int, stop: int) -> None:
            distances = self.similarity.distances(self.rows[start:stop], self.rows[start:])
            scaled = np.empty(distances.shape, np.float32)
            with np.errstate(over="ignore"):
                np.multiply(distances, 1 / radius, out=scaled, casting="same_kind")
            clipped = np.minimum(scaled, MAX_DISTANCE, out=scaled)
            values = self.potential.profile(clipped).astype(float)
            sums = weights[start:stop] @ values
            sums[: stop - start] = values @ weights[start:]
            with lock:
                totals[start:] += sums

        strip_size = min(STRIP_BLOCKS * block_rows(len(weights)), len(weights) // MIN_STRIPS + 1)
        map_chunks(add_strip, len(weights), strip_size, "Bounding potentials")
        return totals * (1 + RELATIVE_ERROR)
