"""The conformance check of a neighbor search."""

import numpy as np
from scipy.spatial.distance import cdist

from coterie.base.composition import StageSpec
from coterie.testing.harness import prepare_stage, require

N_NEIGHBORS = 5
MIN_RECALL = 0.8  # an approximate search finds at least this fraction on such small data
TOLERANCE = 1e-3  # a search may compute in single precision


def check_search(spec: StageSpec) -> None:
    """Check that a search returns near rows other than the row itself, with their distances.

    Parameters
    ----------
    spec : str, dict, stage or function
        The search, in any form that an estimator accepts.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    with prepare_stage("search", spec) as (stage, context):
        rows = context.rows
        indices, distances, _ = stage.find_neighbors(rows, N_NEIGHBORS, context.rng("check"))
        expected_shape = len(rows), N_NEIGHBORS
        require(indices.shape == distances.shape == expected_shape, "each row has n_neighbors")
        with_self = np.sort(np.column_stack([np.arange(len(rows)), indices]))
        require(np.diff(with_self).all(), "neighbors are distinct, and exclude the row itself")
        all_distances = cdist(rows, rows)
        expected = np.take_along_axis(all_distances, indices, axis=1)
        require(np.allclose(distances, expected, atol=TOLERANCE), "distances are Euclidean")
        require((np.diff(distances) >= 0).all(), "neighbors are sorted by distance")
        recall = np.mean(expected <= np.sort(all_distances)[:, [N_NEIGHBORS]])
        require(recall >= MIN_RECALL, "most neighbors are among the nearest rows")
