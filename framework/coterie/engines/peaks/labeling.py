"""Assignment of rows to centers that may have different radii."""

import numpy as np

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks
from coterie.stages.similarities import Coefficient, Similarity, nearest


def assign_to_centers(similarity: Similarity, rows: Rows, centers: Rows, radii: Floats) -> Ints:
    """Assign each row to the center with the smallest ratio of distance to radius.

    Parameters
    ----------
    similarity : Similarity
    rows, centers : matrix or CSR array
    radii : float array of shape (n_centers,)

    Returns
    -------
    labels : int array of shape (n_rows,)
        The index of the center, or -1 if the row's similarity to that center is 0.
    """
    max_distance = 1 if isinstance(similarity, Coefficient) else np.inf
    if (radii == radii[0]).all():
        indices, distances = nearest(similarity, rows, centers)
        return np.where(distances[:, 0] < max_distance, indices[:, 0], -1)

    def assign_block(start: int, stop: int) -> Ints:
        distances = similarity.distances(rows[start:stop], centers)
        labels = (distances / radii).argmin(axis=1)
        return np.where(distances[np.arange(len(labels)), labels] < max_distance, labels, -1)

    block_size = block_rows(len(radii))
    return np.concatenate(map_chunks(assign_block, rows.shape[0], block_size, "Labeling rows"))
