"""Ridge regression on a design matrix that is built one block of rows at a time."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, svd

from coterie.arrays import Floats
from coterie.compute import block_rows, map_chunks, require_memory

# For terms and targets of order 1, these range from a negligible penalty to a dominant one.
ALPHAS = np.geomspace(1e-7, 1e4, 23)
MAX_BLOCKS = 16  # each block allocates its own Gram matrix


class RidgeSolution(NamedTuple):
    """Coefficients of shape (n_terms, n_targets), their penalty and leave-one-out error."""

    coefficients: Floats
    alpha: float
    error: float


def solve_ridge(
    build_design: Callable[[Floats], Floats], inputs: Floats, targets: Floats, alpha: float | None
) -> RidgeSolution:
    """Minimize ``|build_design(inputs) @ c - targets|² + alpha |c|²`` by eigendecomposition.

    Parameters
    ----------
    build_design : callable
        Maps a block of `inputs` to its rows of the design matrix.
    inputs : matrix of shape (n_rows, n_inputs)
    targets : matrix of shape (n_rows, n_targets)
    alpha : float or None
        The penalty. None selects the one of `ALPHAS` with the lowest leave-one-out error.

    Returns
    -------
    RidgeSolution
        Its ``error`` is the mean squared leave-one-out error, or NaN if `alpha` is given.
    """
    n_rows, n_terms = len(inputs), build_design(inputs[:1]).shape[1]
    block_size = max(block_rows(n_terms), -(-n_rows // MAX_BLOCKS))
    require_memory(
        8 * n_terms * (min(n_terms, n_rows) * (n_rows // block_size + 5) + 8 * block_size),
        f"Fitting {n_terms:,} coefficients",
        "Increase influence_radius, or set n_rules.",
    )

    def compute_block_products(start: int, stop: int) -> tuple[Floats, Floats]:
        terms = build_design(inputs[start:stop])
        return terms.T @ terms, terms.T @ targets[start:stop]

    if n_terms > n_rows:  # the design is then smaller than its Gram matrix
        terms = build_design(inputs)
        eigenvectors, singular_values, _ = svd(terms.T, full_matrices=False)
        eigenvalues, moments = singular_values**2, terms.T @ targets
    else:
        grams, products = zip(*map_chunks(compute_block_products, n_rows, block_size), strict=True)
        eigenvalues, eigenvectors = eigh(reduce(np.add, grams), driver="evd")
        moments = reduce(np.add, products)
    is_determined = eigenvalues > eigenvalues.max() * n_terms * np.finfo(float).eps
    eigenvalues, eigenvectors = eigenvalues[is_determined], eigenvectors[:, is_determined]
    alphas = ALPHAS if alpha is None else np.array([alpha])
    inverses = 1 / (eigenvalues + alphas[:, None])
    solutions = inverses[:, :, None] * (eigenvectors.T @ moments)
    if alpha is not None:
        return RidgeSolution(eigenvectors @ solutions[0], alpha, np.nan)

    def sum_loo_errors(start: int, stop: int) -> Floats:
        terms = build_design(inputs[start:stop]) @ eigenvectors
        squares = np.sum((terms @ solutions - targets[start:stop]) ** 2, axis=2)
        leverages = inverses @ (terms**2).T
        errors: Floats = np.sum(squares / (1 - leverages) ** 2, axis=1)
        return errors

    errors = np.sum(map_chunks(sum_loo_errors, n_rows, block_size), axis=0) / targets.size
    best = errors.argmin()
    return RidgeSolution(eigenvectors @ solutions[best], float(alphas[best]), float(errors[best]))
