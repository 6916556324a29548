"""The conformance check of a potential."""

import numpy as np

from coterie.base.composition import StageSpec
from coterie.stages.potentials import Bounded, Suppression
from coterie.testing.harness import prepare_stage, require


def check_potential(spec: StageSpec) -> None:
    """Check a potential's values, their upper bounds if any, and the suppression by a center.

    Parameters
    ----------
    spec : str, dict, stage or function
        The potential, in any form that an estimator accepts.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    with prepare_stage("potential", spec) as (stage, context):
        n_rows = context.rows.shape[0]
        all_indices, weights = np.arange(n_rows), np.ones(n_rows)
        field = stage.field(stage.stretch(context.rows), weights, context.stages["similarity"])
        potentials = field.potentials(all_indices)
        require(potentials.shape == (n_rows,), "each row has a potential")
        is_valid = np.isfinite(potentials).all() and potentials.min() >= 0 < potentials.max()
        require(is_valid, "potentials are finite, nonnegative, and not all 0")
        subset = all_indices[::-7].copy()
        require(np.allclose(field.potentials(subset), potentials[subset]), "subsets of rows agree")
        require((field.radii(all_indices) > 0).all(), "radii are positive")
        for bound in field.bounds() if isinstance(field, Bounded) else []:
            require((bound.compute() >= potentials).all(), "a bound is never below the potential")

        center = int(potentials.argmax())
        totals = Suppression(np.zeros(n_rows), np.full(n_rows, np.inf))
        field.suppress(center, potentials[center], totals)
        require((totals.losses >= 0).all(), "suppression never increases a potential")
        is_suppressed = np.isclose(totals.losses[center], potentials[center])
        require(is_suppressed, "a center suppresses its own potential completely")
        require(totals.distances[center] == 0, "a center is at distance 0 from itself")
