"""Uniform and weighted sampling of rows."""

import numpy as np

from coterie.arrays import Floats, Ints

MIN_CLUSTER_SAMPLE = 50  # expected rows, enough to estimate a spread to 10%


def subsample_indices(n_rows: int, max_size: int, rng: np.random.Generator | int = 0) -> Ints:
    """Draw row indices uniformly, without replacement.

    Parameters
    ----------
    n_rows : int
        The number of rows to draw from.
    max_size : int
        The maximum number of indices.
    rng : Generator or int
        The random generator, or its seed.

    Returns
    -------
    indices : int array of shape (min(n_rows, max_size),)
        In random order.
    """
    return np.random.default_rng(rng).choice(n_rows, min(n_rows, max_size), replace=False)


def sample_by_weight(weights: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw weighted rows by stratified resampling.

    One row is drawn from each of `size` equal intervals of the cumulative weight, so every row with
    at least twice that weight is included.

    Parameters
    ----------
    weights : float array of shape (n_rows,)
        The non-negative weight of each row.
    size : int
        The number of draws.
    rng : Generator

    Returns
    -------
    indices : int array
        The distinct rows drawn, in increasing order.
    sample_weights : float array
        Their weights, which have the same sum as `weights`.
    """
    cumulative = np.cumsum(weights)
    step = cumulative[-1] / size
    draws = (np.arange(size) + rng.random(size)) * step
    indices, counts = np.unique(np.searchsorted(cumulative[:-1], draws), return_counts=True)
    return indices, counts * step


def sample_clusters(labels: Ints, size: int) -> Ints:
    """Draw about `size` clustered rows uniformly, and more so that each cluster is represented.

    Parameters
    ----------
    labels : int array of shape (n_rows,)
        Rows of -1 are not drawn.
    size : int

    Returns
    -------
    indices : int array
        In increasing order. A cluster of up to `MIN_CLUSTER_SAMPLE` rows is included whole.
    """
    sizes = np.bincount(labels + 1).clip(min=1)
    rates = np.maximum(size / len(labels), MIN_CLUSTER_SAMPLE / sizes[1:])
    return np.flatnonzero(
        np.random.default_rng(0).random(len(labels)) < np.append(rates, 0)[labels]
    )
