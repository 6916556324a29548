"""Upper bounds in low dimensions, by linear binning. They are cheap, and loose by O(h²).

On one axis, let a and b be nodes that are h apart, and w(u) = (1 - |u| / h) exp(u²) for |u| <= h.
As a function of z, exp(-(x - z)² + (z - y)²) is convex. Jensen's inequality at z = y, applied to
each of x and y, yields

    exp(-(x - y)²) <= sum over a, b of w(y - a) exp(-(a - b)²) w(x - b).

This is gridding with a window of two nodes. For u² <= 1, exp(u²) <= 1 + u² + u⁴.
"""

import numpy as np

from coterie.arrays import Floats
from coterie.compute import kernel, map_chunks
from coterie.stages.potentials.gaussian.cells import Cells
from coterie.stages.potentials.gaussian.grid import Grid, convolve_nodes

N_CHUNKS = 4  # each is spread onto its own copy of the grid


def compute_binned_bounds(cells: Cells, grid: Grid) -> Floats:
    """Return an upper bound on the potential of each point, in the order of `cells`."""
    n_points, layout = len(cells.weights), (grid.low, grid.spacing, tuple(grid.shape.tolist()))

    def spread_chunk(start: int, stop: int) -> Floats:
        nodes = np.zeros(grid.shape.prod())
        _transfer_values(cells.columns, start, cells.weights[start:stop], nodes, True, *layout)
        return nodes

    def gather_chunk(start: int, stop: int) -> None:
        _transfer_values(cells.columns, start, bounds[start:stop], nodes, False, *layout)

    bounds, chunk_size = np.zeros(n_points), n_points // N_CHUNKS + 1
    nodes = convolve_nodes(np.sum(map_chunks(spread_chunk, n_points, chunk_size), axis=0), grid, 1)
    map_chunks(gather_chunk, n_points, chunk_size)
    return bounds


@kernel(fastmath={"contract"})
def _transfer_values(
    columns: Floats,
    start: int,
    values: Floats,
    nodes: Floats,
    is_spreading: bool,
    low: Floats,
    spacing: float,
    shape: tuple[int, ...],
) -> None:
    """Add the `values` of the points from `start` to `nodes`, or the reverse, by the window w."""
    windows, corner = np.zeros((len(shape), 2)), np.zeros(len(shape), np.int64)
    for point in range(len(values)):
        for axis in range(len(shape)):
            position = (columns[axis, start + point] - low[axis]) / spacing
            corner[axis] = int(position)
            for side in range(2):
                fraction = abs(position - corner[axis] - side)
                squared = (fraction * spacing) ** 2
                windows[axis, side] = (1 - fraction) * (1 + squared + squared**2)
        for sides in range(1 << len(shape)):
            node, window = 0, 1.0
            for axis in range(len(shape)):
                node = node * shape[axis] + corner[axis] + (sides >> axis & 1)
                window *= windows[axis, sides >> axis & 1]
            if is_spreading:
                nodes[np.uint64(node)] += window * values[point]
            else:
                values[point] += window * nodes[np.uint64(node)]
