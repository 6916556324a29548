"""Lazy greedy evaluation of the remaining potentials (Minoux 1978)."""

from collections.abc import Callable

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.stages.potentials import Bound, Field, Refinable, Suppression

# Potentials within this relative difference are tied, and the lowest index is selected.
TIE_TOLERANCE = 1e-12
BATCH_GROWTH = 4  # balances the number of rounds against unnecessary exact evaluations
REFINEMENT_COST = 16  # of one round, in exact evaluations; fewer candidates are not refined
# This fraction of a bound's cost is first spent on exact values, which often identify the peak.
EXACT_COST_FRACTION = 1 / 16

ThresholdFunction = Callable[[Floats | float], Floats | float]


class LazyPotentials:
    """Each row's potential minus its losses, evaluated exactly only for peak candidates.

    Invariant: ``remaining`` is an upper bound on the true value in every row that is not dropped,
    and equals it in every evaluated row. An evaluated row with the maximum is thus the true peak.
    """

    def __init__(self, field: Field, n_rows: int, bounds: list[Bound]) -> None:
        self._field = field
        self._bounds = bounds
        self._n_evaluated = 0
        self._is_exact = np.full(n_rows, not bounds)
        self._initial = bounds.pop(0).compute() if bounds else field.potentials(np.arange(n_rows))
        self.remaining = self._initial.copy()
        self.losses, self.distances = np.zeros(n_rows), np.full(n_rows, np.inf)

    def find_peak(self, min_potential: float, get_threshold: ThresholdFunction) -> int | None:
        """Find the row with the highest remaining potential.

        Parameters
        ----------
        min_potential : float
            The potential that the peak must exceed.
        get_threshold : callable
            Maps distances to the nearest center to the potentials below which rows may be dropped.

        Returns
        -------
        index : int or None
            None if no potential exceeds `min_potential`.
        """
        remaining, cutoff = self.remaining, min_potential
        batch_size, n_refined = BATCH_GROWTH, np.inf
        while remaining[top := int(remaining.argmax())] > min_potential:
            if remaining[top] < get_threshold(self.distances[top]):
                is_below = remaining < get_threshold(self.distances)
                self.drop_rows(np.flatnonzero(is_below & (remaining > 0)))
                cutoff = min_potential  # the row that set it may have been dropped
                continue
            if not self._is_exact[top]:
                self._evaluate_rows(np.array([top]))
            cutoff = max(remaining[top] * (1 - TIE_TOLERANCE), cutoff)
            candidates = np.flatnonzero(remaining >= cutoff)
            if len(candidates) == 1 and candidates[0] == top:
                return top
            unevaluated = candidates[~self._is_exact[candidates]]
            is_cheap = self._n_evaluated < self._get_next_cost()
            if is_cheap and REFINEMENT_COST <= len(unevaluated) < n_refined / 2:
                self._refine_bounds(unevaluated)
                n_refined = len(unevaluated)  # refine again only after the count has halved
            elif len(unevaluated):
                self._reduce_candidates(unevaluated, batch_size)
                batch_size *= BATCH_GROWTH
            elif len(candidates):
                values = remaining[candidates]
                return int(candidates[np.argmax(values >= values.max() * (1 - TIE_TOLERANCE))])
        return None

    def suppress(self, center: int, potential: float) -> None:
        """Apply the losses of a new `center` with this `potential`, and drop its row."""
        self._field.suppress(center, potential, Suppression(self.losses, self.distances))
        np.subtract(self._initial, self.losses, out=self.remaining)
        self.drop_rows(center)

    def drop_rows(self, rows: Ints | int) -> None:
        """Exclude `rows` from all later searches."""
        self._initial[rows] = self.remaining[rows] = -np.inf

    def _get_next_cost(self) -> float:
        return self._bounds[0].cost if self._bounds else np.inf

    def _reduce_candidates(self, unevaluated: Ints, batch_size: int) -> None:
        """Evaluate the highest `batch_size` rows, or compute the next bound if that is cheaper."""
        cost, n_evaluated = self._get_next_cost(), self._n_evaluated
        if cost * EXACT_COST_FRACTION <= n_evaluated and cost < n_evaluated + len(unevaluated):
            inexact = np.flatnonzero(~self._is_exact)
            self._update_bounds(inexact, self._bounds.pop(0).compute()[inexact])
            return
        if len(unevaluated) > batch_size:
            order = np.argpartition(-self.remaining[unevaluated], batch_size)
            unevaluated = unevaluated[order[:batch_size]]
        self._evaluate_rows(unevaluated)

    def _refine_bounds(self, unevaluated: Ints) -> None:
        if isinstance(self._field, Refinable):
            unevaluated = unevaluated[np.argsort(-self.remaining[unevaluated])]
            self._update_bounds(unevaluated, self._field.refine(unevaluated))
            self._n_evaluated += REFINEMENT_COST

    def _update_bounds(self, rows: Ints, bounds: Floats) -> None:
        self._initial[rows] = bounds = np.minimum(self._initial[rows], bounds)
        self.remaining[rows] = bounds - self.losses[rows]

    def _evaluate_rows(self, rows: Ints) -> None:
        self._initial[rows] = potentials = self._field.potentials(rows)
        self.remaining[rows] = potentials - self.losses[rows]
        self._is_exact[rows] = True
        self._n_evaluated += len(rows)
