"""Scatter plots of labeled points."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.decomposition import PCA

from coterie.arrays import Floats, Rows
from coterie.compute import subsample_indices
from coterie.data import select_rows

# The saturated colors of tab20, then the light ones. Gray is excluded, as it marks noise.
PALETTE = colormaps["tab20"]([i for i in (*range(0, 20, 2), *range(1, 20, 2)) if i // 2 != 7])
NOISE_COLOR = (0.7, 0.7, 0.7, 1.0)
MAX_POINTS = 10_000  # more markers only overlap
TOTAL_MARKER_AREA = 4000  # in square points


def get_cluster_colors(labels: ArrayLike) -> Floats:
    """Return the colors that all plots use for cluster labels.

    Parameters
    ----------
    labels : int array-like of shape (n_labels,)

    Returns
    -------
    array of shape (n_labels, 4)
        RGBA colors; gray for -1.
    """
    numbers = np.asarray(labels, dtype=np.int64)
    return np.where((numbers < 0)[:, None], NOISE_COLOR, PALETTE[numbers % len(PALETTE)])


def project(points: Rows) -> Floats:
    """Return two coordinates for each row: its own, or its first two principal components.

    A single column receives uniform jitter as its second coordinate.
    """
    n_rows, n_columns = points.shape
    if min(n_rows, n_columns) > 2:
        with np.errstate(invalid="ignore"):  # identical rows have no variance to explain
            return np.asarray(PCA(2, random_state=0).fit_transform(points.astype(float)))
    dense = np.asarray(points.toarray() if issparse(points) else points, np.float64)
    return np.column_stack([dense, np.random.default_rng(0).random(n_rows)])[:, :2]


def draw_points(points: Rows, labels: ArrayLike, ax: Axes) -> Axes:
    """Draw a sample of the points, colored by cluster.

    Parameters
    ----------
    points : array or CSR matrix of shape (n_samples, n_features)
        Finite values. More than two columns are projected on their principal components.
    labels : int array-like of shape (n_samples,)
    ax : Axes

    Returns
    -------
    Axes
    """
    indices = subsample_indices(points.shape[0], MAX_POINTS)
    x, y = project(select_rows(points, indices)).T
    size = np.clip(TOTAL_MARKER_AREA / len(indices), 2, 30)
    ax.scatter(x, y, s=size, c=get_cluster_colors(np.asarray(labels)[indices]), linewidths=0)
    if points.shape[1] > 2:
        ax.set(xlabel="principal component 1", ylabel="principal component 2")
    return ax
