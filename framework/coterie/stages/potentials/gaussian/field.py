"""The Gaussian field under the Euclidean distance, and the choice of its upper bounds."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from coterie.arrays import Floats, Ints
from coterie.compute import map_chunks
from coterie.compute.devices import get_current_device
from coterie.stages.potentials.gaussian import binning, device, grid, local, moments, pairs, sums
from coterie.stages.potentials.gaussian.cells import Cells, count_pairs, split_into_cells
from coterie.stages.potentials.protocol import Bound, Suppression

CHUNK_WORK = 2**21  # per task, in coordinate differences; an exponential counts as 12
CACHED_ROWS = 2**15  # the losses and distances of this many rows fit the L2 cache
BATCH_SIZE = 64  # the query rows that share one pass over a chunk
RELATIVE_ERROR = 1e-9  # added to every bound; far above the rounding error of float64 sums

# Measured costs, as multiples of one exact pair.
PAIR_COST = 0.1  # one float32 pair, which contributes to both points
DEVICE_PAIR_COST = 0.002  # one pair on a GPU; estimated from memory bandwidth, not measured
NODE_COST = 0.35  # one node in the window of a point, spread and gathered
BINNING_COST = 20  # one point, by linear binning
MULTIPLICATION_COST = 0.04  # one multiplication in a matrix product
EXPANSION_COST, SQUARE_COST = 4, 0.2  # one point of a local expansion: fixed, and per feature
CELL_COST = 1e5  # the fixed cost of one cell's moments

MAX_EXTENT = 3.0  # of the median cell; moment bounds on wider cells are loose
# Anchors this many extents apart indicate clusters, on which moment bounds are tight.
MIN_SEPARATION = 2.5
# Without that separation, moment bounds may cost at most this fraction of the pair bounds.
UNCLUSTERED_COST_FRACTION = 0.05

type Option = tuple[float, Callable[[], Floats]]  # a cost in pairs, and bounds in cell order


class EuclideanField:
    """A Gaussian field with exact sums by cell, and upper bounds chosen by a cost model."""

    def __init__(self, rows: Floats, weights: Floats, radius: float, squash: float) -> None:
        self._radius, self._squash = radius, float(squash)
        self._cells = split_into_cells(rows, weights, radius / 2)
        self._n_rows = len(rows)
        self._row_cost = count_pairs(self._cells, sums.SQUARED_CUTOFF) / len(rows)
        n_chunks = math.ceil(len(rows) * (rows.shape[1] + 12) / CHUNK_WORK)
        self._chunk_size = math.ceil(len(rows) / n_chunks)

    def potentials(self, indices: Ints) -> Floats:
        def sum_batch(start: int, stop: int) -> Floats:
            points = self._get_points(indices[start:stop])
            sum_chunk = partial(sums.sum_gaussians, points, self._cells)
            return sum(map_chunks(sum_chunk, self._n_rows, self._chunk_size), np.zeros(len(points)))

        return np.concatenate(map_chunks(sum_batch, len(indices), BATCH_SIZE, "Summing potentials"))

    def suppress(self, centre: int, height: float, totals: Suppression) -> None:
        point = self._cells.columns[:, self._cells.ranks[centre]].copy()
        suppress_chunk = partial(sums.suppress_around, point, height, self._squash, self._cells)
        chunk_size = min(self._chunk_size, CACHED_ROWS)
        map_chunks(lambda *span: suppress_chunk(span, totals), self._n_rows, chunk_size)

    def radii(self, indices: Ints) -> Floats:
        return np.full(len(indices), self._radius)

    def bounds(self) -> list[Bound]:
        cells = self._cells
        pair_cost = PAIR_COST * count_pairs(cells, pairs.SQUARED_CUTOFF)
        options: list[Option] = [(pair_cost, partial(pairs.compute_pair_bounds, cells))]
        if data_device := get_current_device():
            arguments = data_device, cells.columns, cells.weights
            cost = DEVICE_PAIR_COST * self._n_rows**2
            options.insert(0, (cost, partial(device.compute_device_bounds, *arguments)))
        if layout := grid.build_grid(cells):
            options = _list_grid_options(cells, layout, pair_cost) + options
        else:
            options = _list_moment_options(cells, options[0][0]) + options
        return [
            Bound(cost / self._row_cost, partial(self._compute_row_bounds, compute))
            for cost, compute in options
        ]

    def refine(self, indices: Ints) -> Floats:
        cost = EXPANSION_COST + len(self._cells.columns) * SQUARE_COST
        min_group_size = cost * self._n_rows / self._row_cost
        bounds = local.compute_local_bounds(self._cells, self._get_points(indices), min_group_size)
        return bounds * (1 + RELATIVE_ERROR)

    def _get_points(self, indices: Ints) -> Floats:
        return np.ascontiguousarray(self._cells.columns.T[self._cells.ranks[indices]])

    def _compute_row_bounds(self, compute: Callable[[], Floats]) -> Floats:
        """Return the bounds from `compute` in row order, with a margin for rounding."""
        return compute()[self._cells.ranks] * (1 + RELATIVE_ERROR)


def _list_grid_options(cells: Cells, layout: grid.Grid, max_cost: float) -> list[Option]:
    """Return gridding if it is under `max_cost`, preceded by linear binning if that is cheaper."""
    n_features, n_points = cells.columns.shape
    convolution_cost = MULTIPLICATION_COST * layout.n_products
    cost = convolution_cost + NODE_COST * n_points * layout.width**n_features
    if cost >= max_cost:
        return []
    options: list[Option] = [(cost, partial(grid.compute_grid_bounds, cells, layout))]
    binning_cost = convolution_cost + BINNING_COST * n_points
    # The looser bounds need a local expansion for each peak, and a cell has about one peak.
    if binning_cost + len(cells.extents) * EXPANSION_COST * n_points < cost:
        options.insert(0, (binning_cost, partial(binning.compute_binned_bounds, cells, layout)))
    return options


def _list_moment_options(cells: Cells, pair_cost: float) -> list[Option]:
    """Return the moment bounds if the cells are narrow, and if they cost less than all pairs."""
    (n_features, n_points), extent = cells.columns.shape, np.median(cells.extents)
    cost = len(cells.extents) * (n_points + CELL_COST + n_features**2) + n_points * n_features
    is_clustered = np.median(cdist(cells.anchors, cells.anchors)) > MIN_SEPARATION * extent
    is_cheap = cost < pair_cost * (1 if is_clustered else UNCLUSTERED_COST_FRACTION)
    is_useful = is_cheap and extent <= MAX_EXTENT
    return [(cost, partial(moments.compute_moment_bounds, cells))] if is_useful else []
