"""Subtractive clustering of a group of 5% among outliers and missing values.

The radius is a fraction of each column's range, which outliers increase. With the outliers clipped
and a lower reject ratio, the small group gets its own center.
"""

import numpy as np

import coterie

rng = np.random.default_rng(20260807)
groups = [
    rng.normal((0, 0), (0.75, 0.65), (500, 2)),
    rng.normal((4.8, 4.5), (0.5, 0.45), (100, 2)),
    rng.normal((-4.5, 4.7), (0.35, 0.35), (35, 2)),
    rng.uniform((-9, -6), (9, 9), (35, 2)),
]
X = np.vstack(groups)
X[rng.random(X.shape) < 0.04] = np.nan
y = np.repeat(["large", "medium", "small", None], [len(group) for group in groups])


def compute_minority_purity(labels):
    """Return the small group's fraction of the cluster that contains most of it."""
    is_small = y == "small"
    return is_small[labels == np.bincount(labels[is_small]).argmax()].mean()


GRID = {
    "influence_radius": [0.16, 0.20, 0.24, 0.30, 0.36, 0.42],
    "reject_ratio": [0.15, 0.10, 0.05],
}
PIPELINES = {"min-max": ["minmax"], "clipped": ["clip", "minmax"]}

sweeps = {
    name: coterie.sweep("subtractive", (X, y), GRID, preprocess=steps)
    for name, steps in PIPELINES.items()
}
for name, sweep in sweeps.items():
    print(f"\n{name}\n{sweep.table[[*GRID, 'k', 'silhouette', 'ari', 'chosen']].round(3)}")
    print(f"Minority purity of the choice: {compute_minority_purity(sweep.best_model.labels_):.3f}")
