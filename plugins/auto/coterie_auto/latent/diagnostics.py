"""Measures of how well latent classes describe their rows."""

import numpy as np
from attrs import evolve

from coterie.arrays import Ints
from coterie.compute import block_rows
from coterie.mixture import Fit, Mixture, sum_by_class

MAX_DISPERSION = 1.3  # about 1 for columns that are independent within classes, and 2 to 10 if not


def is_well_specified(mixture: Mixture, fit: Fit) -> bool:
    """Return whether `fit` has evidence, and its columns are independent within its classes."""
    return bool(fit.evidence > 0 and _measure_dispersion(mixture, fit.labels) <= MAX_DISPERSION)


def depends_on_numbers(mixture: Mixture, fit: Fit) -> bool:
    """Return whether the items have evidence for the classes that the numbers alone assign.

    Unlike ``fit.item_evidence``, this is not inflated by the items' part in the assignment.
    """
    weights = fit.classes.weights.copy()
    weights[: len(mixture.item_columns)] = 0
    labels = mixture.scores(evolve(fit.classes, weights=weights)).argmax(axis=1)
    return bool(mixture.evaluate(labels).item_evidence > 0)


def measure_separation(mixture: Mixture, fit: Fit) -> float:
    """Return the geometric mean of the lower quartile of the margins and the mean silhouette.

    Both are near 0 if a boundary runs through a true class. The silhouette is that of the squared
    Euclidean distance, which counts the differing categories, and is exact in linear time.
    """
    rows, labels, sizes = mixture.rows, fit.labels, np.bincount(fit.labels)
    norms, own_cells = rows.power(2).sum(axis=1), (np.arange(len(labels)), labels)
    distances = (
        rows @ (-2 * sum_by_class(rows, labels) / sizes) + np.bincount(labels, norms) / sizes
    )
    inner = (distances[own_cells] + norms) * (sizes / np.maximum(sizes - 1, 1))[labels]
    distances[own_cells] = np.inf
    outer = distances.min(axis=1) + norms
    silhouette = np.mean((outer - inner) / np.maximum(inner, outer).clip(min=1e-9))
    return float(np.sqrt(max(np.quantile(fit.margins, 1 / 4), 0) * max(silhouette, 0)))


def _measure_dispersion(mixture: Mixture, labels: Ints) -> float:
    """Return the sum of the squared covariances within the classes, over its expectation.

    The expectation is that under independence. The time is quadratic in the features, so only the
    most frequent ones are compared: those that fit in one block, and no more than there are rows.
    """
    rows, item_columns = mixture.rows, mixture.item_columns
    n_numeric = (rows.shape[1] - len(item_columns)) // 2
    # The values of one table column exclude each other, but a basket's items do not.
    is_baskets = not (n_numeric or item_columns.any())
    columns = (
        np.arange(rows.shape[1]) if is_baskets else np.append(item_columns, ~np.arange(n_numeric))
    )
    frequencies = np.bincount(rows.indices, minlength=len(columns))[: len(columns)]
    features = np.argsort(-frequencies, kind="stable")[: min(len(labels), block_rows(len(labels)))]
    means = sum_by_class(rows, labels)[features] / np.bincount(labels)
    residuals = rows[:, features].astype(np.float32).toarray()
    residuals -= means.T.astype(np.float32)[labels]
    is_pair, squares = columns[features, None] != columns[features], residuals**2
    expected = (squares.T @ squares)[is_pair].sum()
    return float(np.square((residuals.T @ residuals)[is_pair]).sum() / max(expected, 1e-9))
