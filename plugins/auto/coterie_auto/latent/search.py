"""The search for latent classes, by backward elimination from more classes than are needed."""

from collections import deque

import numpy as np

from coterie.arrays import Ints
from coterie.compute import map_items
from coterie.mixture import CLASS_STEP, Fit, Mixture, add_clear_classes, eliminate_classes
from coterie_auto.latent.diagnostics import is_well_specified, measure_separation


def fit_classes(mixture: Mixture, n_classes: int) -> Fit:
    """Fit `n_classes` classes, from starts with that many classes and with more.

    Parameters
    ----------
    mixture : Mixture
    n_classes : int

    Returns
    -------
    Fit
        The fit with the highest evidence, balanced if that does not support all its classes.
    """

    def run_start(start: tuple[int, int]) -> Fit:
        n_initial, seed = start
        labels = mixture.start(n_initial, np.random.default_rng(seed) if seed else None)
        return reduce_classes(mixture, labels, n_classes)

    step = max(CLASS_STEP, n_classes // 3)
    starts = [(n_classes + 2 * step, 0), (n_classes + step, 0)]
    # Elimination often misses the best partition into few classes, where restarts are cheap. They
    # are seeded by their index, so the result does not depend on `random_state`.
    starts += [(n_classes, seed) for seed in range(2 + CLASS_STEP // n_classes)]
    fits = map_items(run_start, starts, "Fitting classes")
    return mixture.balance(max(fits, key=lambda fit: fit.evidence))


def choose_classes(mixture: Mixture, rng: np.random.Generator) -> Fit:
    """Select the number of classes, and fit them.

    Parameters
    ----------
    mixture : Mixture
    rng : numpy.random.Generator
        For `add_clear_classes`, which is called if there are many classes.

    Returns
    -------
    Fit
        It has one class if no partition has positive evidence.
    """
    null_fit = mixture.fit(np.zeros(mixture.n_rows, np.int64))
    best_fits, step = {1: null_fit}, CLASS_STEP

    def run_elimination(n_initial: int) -> list[Fit]:
        return list(eliminate_classes(mixture, mixture.start(n_initial), 2))

    while True:
        for path in map_items(run_elimination, [2 * step, 3 * step], "Fitting classes"):
            for fit in path:
                if fit.evidence > best_fits.get(fit.n_classes, null_fit).evidence:
                    best_fits[fit.n_classes] = fit
        best = _select_fit(mixture, list(best_fits.values()))
        if best.n_classes < 2 * step:
            return best
        step *= 2
        extended = add_clear_classes(mixture.rows, mixture.item_columns, best.labels, rng)
        if extended and extended.n_classes > 2 * step:  # much faster than further doubling
            return mixture.fit(extended.labels)


def reduce_classes(mixture: Mixture, labels: Ints, n_classes: int) -> Fit:
    """Return the last fit on the backward elimination path from `labels` to `n_classes` classes."""
    return deque(eliminate_classes(mixture, labels, n_classes), maxlen=1)[0]


def _select_fit(mixture: Mixture, fits: list[Fit]) -> Fit:
    """Return the fit with the highest evidence, weighted by separation if the model is wrong.

    Columns that are dependent within a class make the evidence increase with the number of classes.
    """
    # Fits whose ICLs differ by less than log(n_rows) are tied, and the smallest one is preferred.
    min_evidence = max(fit.evidence for fit in fits) - np.log(mixture.n_rows) / mixture.n_rows
    best = min((fit for fit in fits if fit.evidence >= min_evidence), key=lambda fit: fit.n_classes)
    if best.n_classes == 1 or is_well_specified(mixture, best):
        return best
    coarser = (fit for fit in fits if 1 < fit.n_classes <= best.n_classes)
    return max(coarser, key=lambda fit: fit.evidence * measure_separation(mixture, fit))
