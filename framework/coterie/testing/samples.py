"""Small data sets of each kind, with three well-separated clusters."""

import numpy as np
from scipy.spatial.distance import cdist

from coterie.arrays import Data
from coterie.data import DataKind

TRUE_LABELS = np.repeat(np.arange(3), 60)


def make_sample_data(kind: DataKind) -> Data:
    """Return deterministic data of `kind`, whose clusters are `TRUE_LABELS`."""
    rng = np.random.default_rng(0)
    if kind == DataKind.SETS:
        is_typical = np.arange(30) // 10 == TRUE_LABELS[:, None]
        return (rng.random(is_typical.shape) < np.where(is_typical, 0.8, 0.02)).astype(float)
    points = 12 * np.eye(3)[TRUE_LABELS] + rng.normal(size=(len(TRUE_LABELS), 3))
    return cdist(points, points) if kind == DataKind.PRECOMPUTED else points
