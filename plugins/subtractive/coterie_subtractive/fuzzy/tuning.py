"""Gradient-based tuning of the memberships of Sugeno rules, as in ANFIS (Jang 1993).

Each step solves for the optimal consequents (variable projection). At that optimum, the gradient of
the loss with respect to the memberships equals its gradient with the consequents held fixed.
"""

import numpy as np
from attrs import evolve
from scipy.optimize import Bounds, minimize

from coterie.arrays import Floats
from coterie.compute import block_rows, map_chunks, report_progress
from coterie_subtractive.fuzzy.rules import Dataset, Premises, append_intercept

MAX_SHIFT = 3.0  # in sigmas; keeps each rule near its cluster
MAX_LOG_STRETCH = 2.0  # a much narrower membership overfits single rows
MIN_LOSS = 1e-30  # keeps the logarithm of the loss finite


def tune_premises(
    initial: Premises, training: Dataset, validation: Dataset, alpha: float, max_iter: int
) -> Premises:
    """Minimize the ridge loss over the centers and sigmas by L-BFGS-B.

    Parameters
    ----------
    initial : Premises
    training, validation : Dataset
    alpha : float
        The ridge penalty of the consequents.
    max_iter : int

    Returns
    -------
    Premises
        The evaluated premises with the lowest error on `validation`.
    """
    shape = (2, *initial.centers.shape)
    trials: list[tuple[float, Premises]] = []

    def evaluate_loss(steps: Floats) -> tuple[float, Floats]:
        shifts, log_stretches = steps.reshape(shape)
        premises = evolve(
            initial,
            centers=initial.centers + shifts * initial.sigmas,
            sigmas=initial.sigmas * np.exp(log_stretches),
        )
        corrections = premises.fit_corrections(training, alpha).coefficients
        errors = premises.compute_corrections(validation.inputs, corrections) - validation.residuals
        trials.append((np.sum(errors**2), premises))
        report_progress("Tuning memberships", len(trials))
        error, gradient = compute_squared_error(premises, corrections, training)
        gradient[0] *= initial.sigmas
        loss = error + alpha * np.sum(corrections**2) + MIN_LOSS
        # The logarithm makes the steps independent of the scale of the loss.
        return np.log(loss), gradient.ravel() / loss

    limits = np.repeat([MAX_SHIFT, MAX_LOG_STRETCH], initial.centers.size)
    minimize(
        evaluate_loss,
        np.zeros(len(limits)),
        method="L-BFGS-B",
        jac=True,
        bounds=Bounds(-limits, limits),
        options={"maxiter": max_iter},
    )
    return min(trials, key=lambda trial: trial[0])[1]


def compute_squared_error(
    premises: Premises, corrections: Floats, dataset: Dataset
) -> tuple[float, Floats]:
    """Return the sum of squared errors, and its gradients in the centers and the log sigmas."""
    rule_terms = corrections.reshape(len(premises.centers), -1, corrections.shape[1])

    def sum_block(start: int, stop: int) -> tuple[float, Floats]:
        strengths, offsets = premises.compute_strengths(dataset.inputs[start:stop])
        consequents = np.einsum("nrd,rdo->nro", append_intercept(offsets), rule_terms)
        outputs = np.einsum("nr,nro->no", strengths, consequents)
        errors = outputs - dataset.residuals[start:stop]
        # The output depends on an offset through the rule's consequent and through its strength.
        by_consequent = np.tensordot(errors, rule_terms[:, :-1], axes=(1, 2))
        by_strength = np.einsum("no,nro->nr", errors, consequents - outputs[:, None])
        slopes = 2 * strengths[:, :, None] * (by_consequent - by_strength[:, :, None] * offsets)
        by_center = -slopes.sum(axis=0) / premises.sigmas
        return np.sum(errors**2), np.array([by_center, -np.sum(slopes * offsets, axis=0)])

    blocks = map_chunks(sum_block, len(dataset.inputs), block_rows(len(corrections)))
    errors, gradients = zip(*blocks, strict=True)
    return sum(errors), np.sum(gradients, axis=0)
