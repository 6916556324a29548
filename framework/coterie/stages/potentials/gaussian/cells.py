"""A partition of the points into compact cells, which can be skipped or summarized as a whole."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import block_rows, kernel, map_chunks
from coterie.stages.partitioners import group_centres
from coterie.stages.similarities import Euclidean

N_CELLS = 48  # several per cluster; each cell costs one pass over the points
MAX_GRID_FEATURES = 4  # up to this many, a grid provides the bounds and cells only prune points
MIN_EXTENT = 2.5  # smaller cells would prune few additional points
MAX_EXTENT_RATIO = 1.8  # to that of all cells; more would subdivide clusters, and loosen bounds
COPY_BLOCK_SIZE = 1024  # rows that stay in the cache while each of their features is copied
SEED_POINTS = 1024  # enough to include any cluster with 1% of the points


class Cells(NamedTuple):
    """Weighted points sorted by cell, scaled so that the Gaussian is exp(-distance²)."""

    columns: Floats
    """The coordinates, of shape (n_features, n_points)."""

    weights: Floats

    order: Ints
    """The index of each point in the input rows, increasing within each cell."""

    ranks: Ints
    """The inverse of `order`."""

    starts: Ints
    """Cell c holds the points from ``starts[c]`` up to ``starts[c + 1]``."""

    anchors: Floats

    extents: Floats
    """The largest distance from each cell's anchor to one of its points."""


def split_into_cells(rows: Floats, weights: Floats, unit: float) -> Cells:
    """Partition rows into the Voronoi cells of a few anchors.

    Parameters
    ----------
    rows : matrix of shape (n_rows, n_features)
    weights : float array of shape (n_rows,)
    unit : float
        The distance at which the Gaussian is 1/e.

    Returns
    -------
    Cells
        With coordinates centered on an approximate median and divided by `unit`.
    """
    seeds = rows[:: max(1, len(rows) // SEED_POINTS)].copy()
    anchors = _select_anchors(seeds, unit)
    cell_indices, distances = Euclidean().nearest(rows, anchors, 1)
    starts = np.append(0, np.bincount(cell_indices.ravel()).cumsum())
    order, ranks, extents = _sort_by_cell(cell_indices.ravel(), distances.ravel(), starts)
    # The median, because one outlier can shift a mean until the other rows lose precision.
    origin, columns = np.median(seeds, axis=0), np.empty(rows.shape[::-1])

    def copy_chunk(start: int, stop: int) -> None:
        _copy_columns(rows[start:stop], ranks[start:stop], origin, 1 / unit, columns)

    map_chunks(copy_chunk, len(rows), block_rows(rows.shape[1]))
    anchors = (anchors - origin) / unit
    return Cells(columns, weights[order], order, ranks, starts, anchors, extents / unit)


def find_near_cells(cells: Cells, squared_cutoff: float) -> Bools:
    """Return whether each pair of cells may contain two points within the cutoff distance."""
    gaps: Floats = cdist(cells.anchors, cells.anchors) - cells.extents - cells.extents[:, None]
    return gaps <= math.sqrt(squared_cutoff)


def count_pairs(cells: Cells, squared_cutoff: float) -> float:
    """Count the ordered pairs of points whose cells are within the cutoff distance."""
    sizes = np.diff(cells.starts).astype(float)
    return float(sizes @ find_near_cells(cells, squared_cutoff) @ sizes)


def _select_anchors(points: Floats, unit: float) -> Floats:
    """Select up to `N_CELLS` points by farthest-first traversal (Gonzalez 1985).

    The later ones are dropped once every cell is narrow, which often leaves one for each cluster.
    Each is then replaced by the point nearest its cell's mean.
    """
    farthest, distances, anchors, extents = 0, np.full(len(points), np.inf), [], []
    for _ in range(N_CELLS):
        anchors.append(points[farthest])
        np.minimum(distances, cdist(points[farthest, None], points)[0], out=distances)
        extents.append(distances[farthest := int(distances.argmax())])
    max_extent = MIN_EXTENT * unit
    if points.shape[1] > MAX_GRID_FEATURES:
        max_extent = min(max_extent, MAX_EXTENT_RATIO * extents[-1])
    n_anchors = np.count_nonzero(np.array(extents) > max_extent) + 1
    cell_indices = cdist(points, anchors[:n_anchors]).argmin(axis=1)
    means = group_centres(points, cell_indices)
    return points[np.unique(cdist(means, points).argmin(axis=1))]


@kernel
def _sort_by_cell(cell_indices: Ints, distances: Floats, starts: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the order by cell and its inverse, by counting sort, and each cell's extent."""
    order, ranks = np.empty_like(cell_indices), np.empty_like(cell_indices)
    next_ranks, extents = starts.copy(), np.zeros(len(starts) - 1)
    for row, cell in enumerate(cell_indices):
        order[next_ranks[cell]], ranks[row] = row, next_ranks[cell]
        next_ranks[cell] += 1
        extents[cell] = max(extents[cell], distances[row])
    return order, ranks, extents


@kernel
def _copy_columns(rows: Floats, ranks: Ints, origin: Floats, scale: float, columns: Floats) -> None:
    """Write ``(rows - origin) * scale``, transposed, to ``columns[:, ranks]``."""
    for start in range(0, len(rows), COPY_BLOCK_SIZE):
        block, block_ranks = rows[start : start + COPY_BLOCK_SIZE], ranks[start:]
        for feature, offset in enumerate(origin):
            for row in range(len(block)):
                columns[feature, np.uint64(block_ranks[row])] = (
                    block[row, feature] - offset
                ) * scale
