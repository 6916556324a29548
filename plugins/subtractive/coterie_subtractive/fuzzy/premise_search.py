"""Rule premises from subtractive clustering, and the selection of its radius."""

import numpy as np
from numpy.random import RandomState
from sklearn.base import clone

from coterie_subtractive.estimator import SubtractiveClustering
from coterie_subtractive.fuzzy.rules import Dataset, Premises

RADII = np.geomspace(1, 0.02, 18)  # fractions of the diagonal, in steps of about 20%
MAX_SEARCH_ROWS = 3000  # at least five per coefficient
MAX_ITER_NO_IMPROVEMENT = 5  # several consecutive radii may yield the same rules
MIN_IMPROVEMENT = 0.02  # a smaller relative decrease in the error does not justify more rules
MAX_COEFFICIENTS = 600  # larger models take seconds to fit, and are too large to interpret


def fit_premises(clusterer: SubtractiveClustering, dataset: Dataset) -> Premises:
    """Fit `clusterer` to the joined inputs and outputs, and return one premise per center."""
    n_inputs = dataset.inputs.shape[1]
    clusterer.fit(np.column_stack([dataset.inputs, dataset.outputs]))
    centers, sigmas = clusterer.cluster_centers_[:, :n_inputs], clusterer.sigmas_[:n_inputs]
    return Premises.from_centers(dataset.inputs, centers, sigmas)


def search_radius(clusterer: SubtractiveClustering, dataset: Dataset, rng: RandomState) -> float:
    """Return the radius whose rules have the lowest leave-one-out error, preferring larger ones."""
    if len(dataset.inputs) > MAX_SEARCH_ROWS:
        dataset = dataset.select(rng.choice(len(dataset.inputs), MAX_SEARCH_ROWS, replace=False))
    n_rows, n_inputs = dataset.inputs.shape
    radii = RADII * np.sqrt(n_inputs + dataset.outputs.shape[1])
    max_rules = clusterer.n_clusters or min(n_rows, MAX_COEFFICIENTS) // (n_inputs + 1)
    best_index, best_error = 0, np.inf
    for index, radius in enumerate(radii):
        premises = fit_premises(clone(clusterer).set_params(influence_radius=radius), dataset)
        if index > best_index + MAX_ITER_NO_IMPROVEMENT or len(premises.centers) > max_rules:
            break
        error = premises.fit_corrections(dataset, None).error
        if error < (1 - MIN_IMPROVEMENT) * best_error:
            best_index, best_error = index, error
    return float(radii[best_index])
