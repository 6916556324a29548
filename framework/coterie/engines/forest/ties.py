"""Removal of duplicate rows and tied values, which are spurious modes for any pair test."""

from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.stages.base import Context
from coterie.stages.pair_tests import find_originals, spread_ties


class DistinctRows(NamedTuple):
    """The distinct `rows`, their jittered `points`, and each input row's index there."""

    rows: Floats
    points: Floats
    inverse: Ints


def remove_ties(rows: Floats, context: Context) -> DistinctRows:
    """Count duplicate rows once, and jitter rounded values within their grid cells.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)
    context : Context
        Receives a note for each change. Duplicates are kept if fewer than ``context.n_clusters``
        rows would remain.

    Returns
    -------
    DistinctRows
        Its ``points`` are its ``rows`` themselves if no feature is rounded.
    """
    originals, inverse = np.unique(find_originals(rows), return_inverse=True)
    if (context.n_clusters or 1) <= len(originals) < len(rows):
        context.notes.append(f"Counted {len(rows) - len(originals):,} repeated rows only once.")
        rows = rows[originals]
    else:
        inverse = np.arange(len(rows))
    points = spread_ties(rows, context.rng("jitter"))
    if points is not rows:
        context.notes.append("Jittered rounded values within their grid cells.")
    return DistinctRows(rows, points, inverse)
