"""The alternating updates of fuzzy c-means: memberships from centers, and the reverse."""

import numpy as np

from coterie.arrays import Floats
from coterie.compute import kernel, map_chunks

CHUNK_CELLS = 2**15  # the rows, memberships and weights of a chunk fit the L2 cache
MIN_CHUNK_ROWS = 64  # fewer rows underuse the SIMD lanes
# Avoids division by 0; a row equal to a center has membership 1 there.
MIN_SQUARED_DISTANCE = 1e-300


def compute_memberships(rows: Floats, centers: Floats, fuzziness: float) -> Floats:
    """Compute memberships proportional to ``distance ** (-2 / (fuzziness - 1))``.

    Parameters
    ----------
    rows : matrix of shape (n_rows, n_features)
    centers : matrix of shape (n_centers, n_features)
    fuzziness : float

    Returns
    -------
    memberships : matrix of shape (n_rows, n_centers)
        Each row sums to 1.
    """

    def compute_chunk(start: int, stop: int) -> Floats:
        affinities = _compute_distance_ratios(rows[start:stop], centers) ** (1 / (fuzziness - 1))
        memberships: Floats = affinities / affinities.sum(axis=0)
        return memberships.T

    return np.concatenate(map_chunks(compute_chunk, len(rows), _get_chunk_size(centers)))


def update_centers(rows: Floats, weights: Floats, centers: Floats, fuzziness: float) -> Floats:
    """Compute the means of the rows, weighted by ``weight * membership ** fuzziness``.

    Let q be a distance ratio, c = q ** (1 / (m - 1)), and S the sum of c over the centers. Then
    ``membership ** m`` is q c / S ** m, which takes one vectorized power per entry, and cannot
    overflow because q <= 1.

    Parameters
    ----------
    rows : matrix of shape (n_rows, n_features)
    weights : float array of shape (n_rows,)
    centers : matrix of shape (n_centers, n_features)
    fuzziness : float
        The exponent m.

    Returns
    -------
    matrix of shape (n_centers, n_features)
        A center whose total weight is 0 is unchanged.
    """

    def sum_chunk(start: int, stop: int) -> tuple[Floats, Floats]:
        row_weights = _compute_distance_ratios(rows[start:stop], centers)
        affinities = row_weights ** (1 / (fuzziness - 1))
        row_weights *= affinities
        row_weights *= weights[start:stop] * (1 / affinities.sum(axis=0)) ** fuzziness
        return row_weights @ rows[start:stop], row_weights.sum(axis=1, keepdims=True)

    chunks = map_chunks(sum_chunk, len(rows), _get_chunk_size(centers))
    sums, totals = map(sum, zip(*chunks, strict=True))
    updated: Floats = np.divide(sums, totals, out=centers.copy(), where=totals > 0)
    return updated


def compute_critical_fuzziness(rows: Floats, weights: Floats) -> float:
    """Compute the fuzziness above which the mean of the rows is a stable fixed point.

    Parameters
    ----------
    rows : matrix of shape (n_rows, n_features)
    weights : float array of shape (n_rows,)

    Returns
    -------
    fuzziness : float
        1 / (1 - 2 e), where e is the largest eigenvalue of the mean outer product of the unit
        vectors from the mean to the rows (Yu, Cheng and Huang 2004). Infinite if e >= 1/2.
    """
    offsets = rows - weights @ rows / weights.sum()
    norms = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) + MIN_SQUARED_DISTANCE)
    offsets *= (np.sqrt(weights / weights.sum()) / norms)[:, None]
    eigenvalue = np.linalg.eigvalsh(offsets.T @ offsets)[-1]
    return float(1 / (1 - 2 * eigenvalue)) if 0 < eigenvalue < 0.5 else np.inf


def _get_chunk_size(centers: Floats) -> int:
    return max(MIN_CHUNK_ROWS, CHUNK_CELLS // sum(centers.shape))


@kernel(fastmath={"contract"})
def _compute_distance_ratios(rows: Floats, centers: Floats) -> Floats:
    """Divide each row's smallest squared distance by its squared distance to each center.

    The result has shape (n_centers, n_rows). It is in [0, 1], and is exactly 1 at the nearest
    center, even if the distances overflow.
    """
    n_rows, n_features = rows.shape
    columns, min_squared = np.empty((n_features, n_rows)), np.full(n_rows, np.inf)
    for row in range(n_rows):
        for feature in range(n_features):
            columns[feature, row] = rows[row, feature]
    squared = np.full((len(centers), n_rows), MIN_SQUARED_DISTANCE)
    for center in range(len(centers)):
        for feature in range(n_features):
            value = centers[center, feature]
            for row in range(n_rows):
                squared[center, row] += (columns[feature, row] - value) ** 2
        for row in range(n_rows):
            min_squared[row] = min(min_squared[row], squared[center, row])
    for center in range(len(centers)):
        for row in range(n_rows):
            value = squared[center, row]
            squared[center, row] = min_squared[row] / value if value > min_squared[row] else 1.0
    return squared
