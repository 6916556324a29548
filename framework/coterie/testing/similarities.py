"""The conformance check of a similarity."""

import numpy as np

from coterie.base.composition import StageSpec
from coterie.stages.similarities import PairSearch, nearest, prepared
from coterie.testing.harness import prepare_stage, require

TOLERANCE = 1e-6  # a square root amplifies a rounding error of 1e-13 to about this


def check_similarity(spec: StageSpec) -> None:
    """Check a similarity's symmetry, range and blockwise consistency, and its optional searches.

    Parameters
    ----------
    spec : str, dict, stage or function
        The similarity, in any form that an estimator accepts.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    with prepare_stage("similarity", spec) as (stage, context):
        rows = context.rows
        similarity, n_rows = prepared(stage, rows), rows.shape[0]
        distances, scores = similarity.distances(rows, rows), similarity.similarities(rows, rows)
        require(distances.shape == scores.shape == (n_rows, n_rows), "each pair has one value")
        require((distances >= -TOLERANCE).all(), "distances are not negative or NaN")
        require((abs(scores - 0.5) <= 0.5 + TOLERANCE).all(), "similarities lie in [0, 1]")
        require(_is_close(distances.diagonal(), 0), "a row is at distance 0 from itself")
        require(_is_close(scores.diagonal(), 1), "a row's similarity to itself is 1")
        require(_is_close(distances, distances.T), "distances are symmetric")
        require(_is_close(scores, scores.T), "similarities are symmetric")
        by_distance = scores.ravel()[np.argsort(distances, axis=None)]
        require((np.diff(by_distance) <= TOLERANCE).all(), "similarity decreases with distance")
        block = similarity.distances(rows[5:9], rows[50:70])
        require(_is_close(block, distances[5:9, 50:70]), "a value doesn't depend on its block")

        neighbors = nearest(similarity, rows, rows, 5)
        smallest = np.sort(distances)[:, :5]
        selected = np.take_along_axis(distances, neighbors.indices, 1)
        require(_is_close(selected, smallest), "nearest returns the k nearest rows")
        require(_is_close(neighbors.distances, smallest), "nearest returns their distances")
        threshold = np.quantile(scores, 0.9)
        if isinstance(similarity, PairSearch) and (
            find_pairs := similarity.pair_finder(rows, threshold, rows)
        ):
            is_exact = np.array_equal(find_pairs(rows).toarray(), scores >= threshold)
            require(is_exact, "pair_finder returns exactly the pairs at or above the threshold")


def _is_close(a: np.ndarray, b: np.ndarray | float) -> bool:
    return np.allclose(a, b, atol=TOLERANCE)
