"""Baskets with known clusters."""

import numpy as np


def make_planted_baskets(n_rows, n_items=2000, size_ratio=0.7, seed=0):
    """Return baskets and labels: 10 clusters of geometrically decreasing size, and 5% outliers.

    A member has 10 of its cluster's 20 items, which other clusters may share, and one random item.
    """
    rng = np.random.default_rng(seed)
    proportions = size_ratio ** np.arange(10)
    truth = np.where(
        rng.random(n_rows) < 0.05, -1, rng.choice(10, n_rows, p=proportions / proportions.sum())
    )
    pools = np.array([rng.choice(n_items, 20, replace=False) for _ in proportions])
    items = rng.integers(n_items, size=(n_rows, 11))
    items[truth >= 0, :10] = rng.permuted(pools[truth[truth >= 0]], axis=1)[:, :10]
    return list(map(set, items.tolist())), truth
