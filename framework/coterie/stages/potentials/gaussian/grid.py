"""Upper bounds in low dimensions, by Gaussian gridding: spread, convolve and gather.

On one axis, with nodes h apart, let f_v(u) = h exp(-u² / v) / sqrt(pi v). By Poisson
summation, the sum over nodes a of f_v(y - a) f_s(a - b) is at least
f_(v+s)(y - b) (1 - A(v s / (v + s))), where A(v) = 2 sum over m >= 1 of exp(-(pi m / h)² v).
With s = 1 - 2 v, applying this twice yields

    exp(-(x - y)²) <= sum over a, b of f_v(y - a) exp(-(a - b)² / s) f_v(b - x) / (sqrt(s) (1 - A)²)

for A = A(v s / (v + s)), the larger of the two aliasing errors. The weights are therefore spread
onto the nodes, the nodes are convolved, and the result is gathered at the points. The Gaussian is
separable, so a product over the axes extends the bound to d dimensions.

The window f_v is truncated to the nodes nearest to a point. If its omitted values sum to at most T,
and all its values to at most 1 + A, the truncation error is below 2 d T (1 + A)^(2d) per unit of
weight.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import toeplitz

from coterie.arrays import Floats, Ints
from coterie.compute import kernel, map_chunks, map_items
from coterie.stages.potentials.gaussian.cells import Cells

WIDTHS = {1: 12, 2: 12, 3: 8, 4: 8}  # the window width in nodes, by number of features
WINDOW_SHAPE = 6.8  # v = width h² / WINDOW_SHAPE balances aliasing and truncation errors
MAX_VARIANCE = 0.29  # the v that minimizes A
# A finer grid is no tighter, and a coarser one overestimates by several percent.
MIN_SPACING, MAX_SPACING = 0.18, 0.45
PRODUCTS_PER_POINT = 400  # in the convolution; a finer grid costs more time than it saves
MAX_SIDE, MAX_NODES = 2**12, 2**23  # limit each array to about 100 MB
MAX_EXPONENT = 100  # clipping the tail upward avoids slow subnormal numbers
PRODUCTS_PER_TASK, MIN_LINES = 2**22, 128  # the size of one task of a convolution
N_KNOTS = 512  # linear interpolation of the window then overestimates by about 1e-6
CHUNK_SIZE, MAX_CHUNKS = 4096, 64  # each chunk is spread onto its own slice of the grid


class Grid(NamedTuple):
    """A uniform grid that covers all points, and the width and variance of its window."""

    low: Floats
    shape: Ints
    spacing: float
    width: int
    variance: float

    @property
    def n_products(self) -> float:
        """The number of multiplications in the convolution."""
        return float(self.shape.prod() * self.shape.sum())


class Stencil(NamedTuple):
    """The nodes in the window around one grid box, and the tabulated window values."""

    windows: Floats
    """The 1-D window at evenly spaced positions in the box, for linear interpolation."""

    offsets: Ints
    """The flat index, relative to the box, of the first node in each line along the last axis."""

    axes: tuple[int, ...]
    steps: tuple[int, ...]
    """The ranges of the dimension and of the width, as tuples, so that their loops are unrolled."""


class Chunk(NamedTuple):
    """Point indices sorted by box, with their flat box indices and positions in grid units."""

    points: Ints
    boxes: Ints
    positions: Floats


def build_grid(cells: Cells) -> Grid | None:
    """Return a grid for `cells`, or None if their dimension or their span is too large."""
    n_features, n_points = cells.columns.shape
    if not (width := WIDTHS.get(n_features)):
        return None
    low = cells.columns.min(axis=1)
    spans = cells.columns.max(axis=1) - low
    max_side = (PRODUCTS_PER_POINT * n_points / n_features) ** (1 / (n_features + 1))
    spacing = float(np.clip(spans.max() / max(max_side - width, 1), MIN_SPACING, MAX_SPACING))
    shape = np.floor(spans / spacing) + width + 1
    if shape.max() > MAX_SIDE or shape.prod() > MAX_NODES:
        return None
    variance = min(width * spacing**2 / WINDOW_SHAPE, MAX_VARIANCE)
    return Grid(low, shape.astype(np.int64), spacing, width, variance)


def compute_grid_bounds(cells: Cells, grid: Grid) -> Floats:
    """Return an upper bound on the potential of each point, in the order of `cells`."""
    n_features, n_points = cells.columns.shape
    stencil, chunks = _build_stencil(grid), _sort_by_box(cells, grid)

    def spread_chunk(chunk: Chunk) -> Floats:
        box_offsets = chunk.boxes - chunk.boxes[0]
        return _spread_weights(chunk.positions, box_offsets, cells.weights[chunk.points], stencil)

    def gather_chunk(chunk: Chunk) -> None:
        sums[chunk.points] = _gather_sums(chunk.positions, chunk.boxes, nodes, stencil)

    nodes, sums = np.zeros(grid.shape.prod()), np.empty(n_points)
    for chunk, part in zip(chunks, map_items(spread_chunk, chunks), strict=True):
        nodes[chunk.boxes[0] :][: len(part)] += part
    kernel_variance = 1 - 2 * grid.variance
    nodes = convolve_nodes(nodes, grid, kernel_variance)
    map_items(gather_chunk, chunks, "Bounding potentials")

    aliasing, tail = _compute_window_errors(grid)
    truncation = 2 * n_features * tail * (1 + aliasing) ** (2 * n_features) * cells.weights.sum()
    normalization = (math.sqrt(kernel_variance) * (1 - aliasing) ** 2) ** n_features
    bounds: Floats = (sums + truncation) / normalization
    return bounds


def convolve_nodes(nodes: Floats, grid: Grid, variance: float) -> Floats:
    """Return the convolution of the flat `nodes` with exp(-distance² / variance)."""
    for side in grid.shape:
        exponents = (np.arange(side) * grid.spacing) ** 2 / variance
        nodes = _convolve_axis(nodes, np.exp(-np.minimum(exponents, MAX_EXPONENT)))
    return nodes


def _sort_by_box(cells: Cells, grid: Grid) -> list[Chunk]:
    n_points = len(cells.weights)
    index_bits, positions = n_points.bit_length(), np.empty(cells.columns.shape[::-1])

    def build_keys(start: int, stop: int) -> Ints:
        columns = (cells.columns[:, start:stop] - grid.low[:, None]) / grid.spacing
        positions[start:stop] = columns.T
        boxes = np.ravel_multi_index(tuple(columns.astype(np.int64)), grid.shape)
        return np.asarray((boxes << index_bits) | np.arange(start, stop))

    def build_chunk(keys: Ints) -> Chunk:
        points = keys & ((1 << index_bits) - 1)
        return Chunk(points, keys >> index_bits, positions.take(points, axis=0))

    keys = np.concatenate(map_chunks(build_keys, n_points, 8 * CHUNK_SIZE))
    keys.sort()  # several times as fast as an indirect sort of the boxes
    n_chunks = min(MAX_CHUNKS, n_points // CHUNK_SIZE or 1)
    return map_items(build_chunk, np.array_split(keys, n_chunks))


def _convolve_axis(nodes: Floats, kernel_values: Floats) -> Floats:
    """Convolve `nodes` along the first axis, and move that axis to the end."""
    lines, matrix = nodes.reshape(len(kernel_values), -1).T, toeplitz(kernel_values)
    convolved = np.empty(lines.shape)
    chunk_size = max(MIN_LINES, PRODUCTS_PER_TASK // matrix.size)
    map_chunks(lambda a, b: np.matmul(lines[a:b], matrix, convolved[a:b]), len(lines), chunk_size)
    return convolved.ravel()


def _build_stencil(grid: Grid) -> Stencil:
    rate, n_features = grid.spacing**2 / grid.variance, len(grid.shape)
    steps = np.arange(grid.width) - (grid.width // 2 - 1)
    distances = steps - np.linspace(0, 1, N_KNOTS + 1)[:, None]
    # The second derivative of log f is -2 rate, so this margin keeps every chord above f.
    chord_margin = rate / (2 * N_KNOTS) ** 2
    windows = np.exp(chord_margin - rate * distances**2) * math.sqrt(rate / math.pi)
    offsets = np.ravel_multi_index(tuple(np.indices([grid.width] * n_features)), grid.shape)
    axes = tuple(range(n_features))
    return Stencil(windows, offsets[..., 0].T.flatten(), axes, tuple(range(grid.width)))


def _compute_window_errors(grid: Grid) -> tuple[float, float]:
    """Return the aliasing error A and the tail mass T, each summed to float64 precision."""
    terms, v, h = np.arange(16), grid.variance, grid.spacing
    aliasing = 2 * np.exp(-((np.pi * (terms + 1) / h) ** 2) * v * (1 - 2 * v) / (1 - v)).sum()
    # The tails are convex, so they are largest for a point on a node.
    tail = np.exp(-(((terms + grid.width // 2) * h) ** 2) / v) * h / math.sqrt(np.pi * v)
    return aliasing, tail.sum() + tail[1:].sum()


@kernel(fastmath={"contract"}, inline="always")
def _evaluate_window(position: Floats, stencil: Stencil, products: Floats, window: Floats) -> None:
    """Evaluate the separable window of one point by linear interpolation in ``stencil.windows``.

    Write the window on the last axis to `window`, and the outer product of the other axes to
    `products`. No interpolated value is below the true one.
    """
    windows, width, n_filled, products[0] = stencil.windows, len(stencil.steps), 1, 1.0
    for feature in range(len(stencil.axes)):
        scaled = (position[feature] - int(position[feature])) * N_KNOTS
        knot = int(scaled)
        for step in range(width):
            below, above = windows[np.uint64(knot), step], windows[np.uint64(knot + 1), step]
            window[step] = below + (scaled - knot) * (above - below)
        if feature < len(stencil.axes) - 1:
            for line in range(n_filled):
                product = products[line]
                for step in range(width):
                    products[np.uint64(step * n_filled + line)] = product * window[step]
            n_filled *= width


@kernel(fastmath={"contract"})
def _spread_weights(positions: Floats, boxes: Ints, weights: Floats, stencil: Stencil) -> Floats:
    """Spread the weights onto the nodes: the gridding step of a nonuniform FFT.

    `boxes` must be sorted. ``patch`` accumulates the points of the current box, and is added to the
    nodes and cleared when the box changes.
    """
    offsets, width, n_lines = stencil.offsets, len(stencil.steps), len(stencil.offsets)
    nodes = np.zeros(boxes[-1] + offsets[-1] + width)
    patch, products, window = np.zeros((width, n_lines)), np.zeros(n_lines), np.zeros(width)
    for point in range(len(boxes)):
        _evaluate_window(positions[point], stencil, products, window)
        for step in range(width):
            weight = weights[point] * window[step]
            for line in range(n_lines):
                patch[step, line] += weight * products[line]
        box = boxes[point]
        if point == len(boxes) - 1 or boxes[point + 1] != box:
            for line in range(n_lines):
                for step in range(width):
                    nodes[np.uint64(box + offsets[line] + step)] += patch[step, line]
                    patch[step, line] = 0.0
    return nodes


@kernel(fastmath={"contract", "reassoc"})
def _gather_sums(positions: Floats, boxes: Ints, nodes: Floats, stencil: Stencil) -> Floats:
    """Interpolate `nodes` at each point: the exact transpose of `_spread_weights`.

    ``patch`` holds the nodes around the current box, and is reloaded when the box changes.
    """
    offsets, width, n_lines = stencil.offsets, len(stencil.steps), len(stencil.offsets)
    sums = np.zeros(len(boxes))
    patch, products, window = np.zeros((width, n_lines)), np.zeros(n_lines), np.zeros(width)
    for point in range(len(boxes)):
        box = boxes[point]
        if point == 0 or boxes[point - 1] != box:
            for line in range(n_lines):
                for step in range(width):
                    patch[step, line] = nodes[np.uint64(box + offsets[line] + step)]
        _evaluate_window(positions[point], stencil, products, window)
        total = 0.0
        for line in range(n_lines):
            line_total = 0.0
            for step in range(width):
                line_total += patch[step, line] * window[step]
            total += line_total * products[line]
        sums[point] = total
    return sums
