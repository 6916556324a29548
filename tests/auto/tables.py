"""Categorical tables and baskets with known classes."""

import numpy as np
import pandas as pd


def make_table(rng, modes, n_values, noise):
    """Return `modes` as text, with a fraction `noise` of the cells drawn uniformly instead."""
    random_cells = rng.integers(n_values, size=modes.shape)
    cells = np.where(rng.random(modes.shape) < noise, random_cells, modes)
    return "v" + pd.DataFrame(cells).astype(str).add_prefix("q")


def make_class_table(rng, labels, n_columns=20, n_values=5, noise=0.1):
    """Return a table in which each class has a random mode in each column."""
    modes = rng.integers(n_values, size=(labels.max() + 1, n_columns))
    return make_table(rng, modes[labels], n_values, noise)


def make_group_baskets(rng, labels):
    """Return baskets that each have 8 of their group's own 20 items."""
    items = rng.random((len(labels), 20)).argsort(axis=1)[:, :8] + 20 * labels[:, None]
    return list(map(set, items.tolist()))
