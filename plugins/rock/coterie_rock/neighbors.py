"""Neighbors: rows whose similarity is at least theta."""

import numpy as np

from coterie.arrays import Ints, Rows
from coterie.compute import find_first_occurrences, subsample_indices
from coterie.stages.similarities import Similarity, nearest

N_QUERY_ROWS = 256  # enough for a stable quantile
N_NEIGHBORS = 20  # enough that similar rows have several in common
COVERED_FRACTION = 0.8  # the other rows may be outliers, which must not determine theta
THETA_MARGIN = 1e-9  # keeps theta below the similarity that it comes from, and inside (0, 1)


def deduplicate_sets(rows: Rows) -> tuple[Rows, Ints]:
    """Remove duplicates from a CSR array of sets. A dense array is returned unchanged.

    Parameters
    ----------
    rows : CSR array or float array

    Returns
    -------
    distinct : CSR array or float array
        In order of first occurrence.
    inverse : int array of shape (n_rows,)
        The index of each row in `distinct`.
    """
    if isinstance(rows, np.ndarray):
        return rows, np.arange(len(rows))
    distinct_indices, inverse = np.unique(find_first_occurrences(rows), return_inverse=True)
    return rows[distinct_indices], inverse


def estimate_theta(similarity: Similarity, rows: Rows, rng: np.random.Generator) -> float:
    """Estimate the threshold at which 80% of the rows have at least 20 neighbors.

    Parameters
    ----------
    similarity : Similarity
    rows : CSR array or float array
    rng : Generator
        Draws the rows whose neighbors are searched.

    Returns
    -------
    theta : float
        Strictly between 0 and 1.
    """
    n_rows = rows.shape[0]
    queries = rows[subsample_indices(n_rows, N_QUERY_ROWS, rng)]
    neighbors = nearest(similarity, queries, rows, 1 + min(N_NEIGHBORS, n_rows // 4 + 1)).indices
    lowest = similarity.similarities(queries, rows[neighbors[:, -1]]).diagonal()
    theta = np.quantile(lowest[lowest > 0], 1 - COVERED_FRACTION) if lowest.any() else 0
    return float(np.clip(theta * (1 - THETA_MARGIN), THETA_MARGIN, 1 - THETA_MARGIN))
