"""The great-circle distance between geographic coordinates."""

from typing import Literal, Self

import numpy as np
from attrs import field, frozen
from scipy.spatial.distance import cdist

from coterie.arrays import Floats
from coterie.errors import DataError
from coterie.neighbors import Nearest, find_nearest_points
from coterie.parameters import POSITIVE, OneOf
from coterie.stages.base import Context
from coterie.stages.similarities.base import Distance

EARTH_RADIUS_KM = 6371.0088  # the mean radius
RANGES_IN_DEGREES = {"latitude": (-90, 90), "longitude": (-180, 360)}
RANGE_TOLERANCE = 1e-4  # in degrees: pi / 2 in single precision is slightly beyond the pole


@frozen
class Haversine(Distance):
    """Great-circle distance d in km between (latitude, longitude) rows in degrees.

    The similarity is 1 / (1 + d). Longitudes may run from -180 to 180, or from 0 to 360.

    Parameters
    ----------
    units : {"degrees", "radians"}, default="degrees"
        The unit of the two columns.
    sphere_radius : float, default=6371.0088
        The default is the Earth's radius in km. With 1, distances are angles in radians.
    """

    allows_column_scaling = False
    n_features = 2

    units: Literal["degrees", "radians"] = field(
        default="degrees", validator=OneOf("degrees", "radians")
    )
    sphere_radius: float = field(default=EARTH_RADIUS_KM, validator=POSITIVE)

    def resolve(self, context: Context) -> Self:
        self._to_unit_vectors(np.asarray(context.rows))  # raises before any other stage runs
        return self

    def distances(self, rows: Floats, others: Floats) -> Floats:
        return self._to_arcs(cdist(self._to_unit_vectors(rows), self._to_unit_vectors(others)))

    def nearest(self, rows: Floats, others: Floats, k: int) -> Nearest:
        found = find_nearest_points(self._to_unit_vectors(rows), self._to_unit_vectors(others), k)
        return Nearest(found.indices, self._to_arcs(found.distances))

    def _to_arcs(self, chords: Floats) -> Floats:
        """Convert chords of the unit sphere, which increase with the arcs, to arc lengths."""
        return 2 * self.sphere_radius * np.arcsin(np.minimum(chords / 2, 1))

    def _to_unit_vectors(self, rows: Floats) -> Floats:
        """Validate the coordinates, and return their points on the unit sphere."""
        if rows.shape[1] != self.n_features:
            raise DataError(
                f"The similarity 'haversine' needs 2 columns, latitude and then longitude, not "
                f"{rows.shape[1]}. Select those two columns."
            )
        degrees = rows if self.units == "degrees" else np.degrees(rows)
        for index, (name, (low, high)) in enumerate(RANGES_IN_DEGREES.items()):
            is_outside = (
                abs(degrees[:, index] - degrees[:, index].clip(low, high)) > RANGE_TOLERANCE
            )
            if is_outside.any():
                raise DataError(
                    f"The similarity 'haversine' reads column {index} as a {name} from {low} to "
                    f"{high} degrees, but it contains {rows[is_outside, index][0]:g} {self.units}. "
                    "Put the latitude first, and check units."
                )
        latitudes, longitudes = np.radians(degrees.T, dtype=float)
        radii = np.cos(latitudes)
        x, y = radii * np.cos(longitudes), radii * np.sin(longitudes)
        return np.column_stack([x, y, np.sin(latitudes)])
