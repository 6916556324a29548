"""Backward elimination: fits with fewer and fewer classes, each initialized from the last."""

from collections.abc import Iterator

import numpy as np

from coterie.arrays import Ints
from coterie.compute import normalize_labels
from coterie.mixture.model import Fit, Mixture

CLASS_STEP = 12  # the increment between initial class counts; a larger one only adds time


def eliminate_classes(mixture: Mixture, labels: Ints, n_classes: int) -> Iterator[Fit]:
    """Yield the fit from `labels`, and a refit after each removal of classes.

    A step removes the classes that are cheapest to merge with their partners: all whose merge loses
    nothing, and at least one. If the last step decreased the evidence, the minimum is instead
    ``n // CLASS_STEP`` of the n classes, if that is more.

    Parameters
    ----------
    mixture : Mixture
    labels : int array of shape (n_rows,)
    n_classes : int
        The number of classes at which to stop.

    Yields
    ------
    Fit
    """
    previous = fit = mixture.fit(labels)
    yield fit
    while fit.n_classes > n_classes:
        partners = fit.find_partners()
        losses = mixture.merge_losses(fit.labels, partners)
        min_removed = fit.n_classes // CLASS_STEP if fit.evidence < previous.evidence else 1
        n_removed = min(max(1, min_removed, np.sum(losses < 0)), fit.n_classes - n_classes)
        labels = _remove_classes(fit, partners, np.argsort(losses)[:n_removed])
        previous, fit = fit, mixture.fit(labels)
        yield fit


def _remove_classes(fit: Fit, partners: Ints, classes: Ints) -> Ints:
    """Reassign the rows of `classes` to their runners-up, but keep the partner of each."""
    is_removed, is_partner = np.zeros((2, fit.n_classes), bool)
    for label in classes:
        if not (is_partner[label] or is_removed[partners[label]]):
            is_removed[label] = is_partner[partners[label]] = True
    labels = np.where(is_removed[fit.labels], fit.runners_up, fit.labels)
    return normalize_labels(np.where(is_removed[labels], partners[labels], labels))
