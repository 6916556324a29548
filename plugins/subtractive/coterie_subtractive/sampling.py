"""The default limit on the number of rows among which centers are selected."""

from typing import Any

from coterie.arrays import Rows
from coterie.parameters import is_auto
from coterie.stages.potentials import Gaussian
from coterie.stages.similarities import Euclidean
from coterie_subtractive.knn import NearestNeighbours

MAX_GRID_FEATURES = 4  # up to this many features, the Gaussian's bounds take linear time
MAX_ROWS_EUCLIDEAN = 100_000  # all pairs take a few seconds by matrix products
MAX_ROWS_GENERIC = 5_000  # all pairs take a few seconds with the slowest stages


def has_auto_radius(stages: dict[str, Any]) -> bool:
    """Return whether the potential among the unresolved `stages` has ``radius="auto"``."""
    return is_auto(getattr(stages["potential"], "radius", None))


def get_default_sample_size(stages: dict[str, Any], rows: Rows) -> int | None:
    """Resolve ``sample_size="auto"``.

    Parameters
    ----------
    stages : dict
        The unresolved stages, by parameter name.
    rows : matrix or CSR array

    Returns
    -------
    sample_size : int or None
        None means all rows. This is always so for a given radius, which requests the exact
        published algorithm.
    """
    similarity, potential = stages["similarity"], stages["potential"]
    if not has_auto_radius(stages):
        return None
    if type(similarity) is not Euclidean or type(potential) not in (Gaussian, NearestNeighbours):
        limit = MAX_ROWS_GENERIC
    elif rows.shape[1] > MAX_GRID_FEATURES:
        limit = MAX_ROWS_EUCLIDEAN
    else:
        return None
    return limit if rows.shape[0] > limit else None
