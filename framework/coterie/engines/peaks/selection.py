"""Greedy selection of centers: find the peak, apply the stopping rule, and suppress around it."""

from typing import NamedTuple

import numpy as np
from attrs import frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import report_progress
from coterie.engines.peaks.lazy_potentials import TIE_TOLERANCE, LazyPotentials
from coterie.stages.potentials import Bounded, Field
from coterie.stages.similarities import Similarity
from coterie.stages.stopping import Peak, PeakRule, PeakScreen, Verdict

TOLERANCE = 1e-9  # for ratios and distances in radii; far above their rounding error
MAX_TRACKED_DISTANCE = 3.0  # in radii; `Field.suppress` need not record longer distances


class Centers(NamedTuple):
    """Row indices in selection order, with the potential of each when it was selected."""

    indices: Ints
    potentials: Floats


@frozen(eq=False)
class CenterSelector:
    """Greedy selection of centers among the rows of a field.

    When no potential remains, selection continues by farthest-first traversal: the next peak is the
    row farthest from all centers, with potential 0.

    Parameters
    ----------
    field : Field
        The potential over `rows`.
    rows : matrix or CSR array
    similarity : Similarity
    rule : PeakRule
        Accepts or skips each peak after the first, or stops the selection.
    """

    field: Field
    rows: Rows
    similarity: Similarity
    rule: PeakRule

    def select_centers(self, max_centers: float = np.inf) -> Centers:
        """Select centers, with as few exact evaluations as the field's bounds allow.

        Parameters
        ----------
        max_centers : float
            Stop at this number of centers, even if the rule would accept more.

        Returns
        -------
        Centers
        """
        bounds = self.field.bounds() if isinstance(self.field, Bounded) else []
        screen = self.rule if isinstance(self.rule, PeakScreen) else None
        potentials = LazyPotentials(self.field, self.rows.shape[0], bounds)
        return self._run_selection(potentials, screen, max_centers)

    def compute_initial_potentials(self) -> Floats:
        """Return the exact potential of every row before the first center is selected."""
        return self.field.potentials(np.arange(self.rows.shape[0]))

    def compute_final_potentials(self) -> Floats:
        """Return the exact potential of every row after the last center is selected."""
        potentials = LazyPotentials(self.field, self.rows.shape[0], [])
        self._run_selection(potentials, None, np.inf)
        return np.maximum(potentials.remaining, 0)

    def _run_selection(
        self, potentials: LazyPotentials, screen: PeakScreen | None, max_centers: float
    ) -> Centers:
        centers: list[int] = []
        peak_values: list[float] = []

        def get_threshold(distances: Floats | float) -> Floats | float:
            if screen is None or not centers:
                return 0.0
            return (screen.least_ratios(distances, len(centers)) - TOLERANCE) * peak_values[0]

        def get_verdict(row: int, peak_value: float) -> Verdict:
            if not centers:
                return Verdict.ACCEPT
            distance = float(potentials.distances[row])
            if screen is None and distance > MAX_TRACKED_DISTANCE:
                distance = self._compute_distance(row, centers)
            return self.rule.judge(Peak(peak_value / peak_values[0], distance, len(centers)))

        while len(centers) < max_centers:
            min_potential = float(get_threshold(np.inf))
            negligible = TIE_TOLERANCE * peak_values[0] if centers else -1
            row = potentials.find_peak(max(min_potential, negligible), get_threshold)
            if row is not None:
                peak_value = float(potentials.remaining[row])
            elif min_potential <= 0 and potentials.distances.max() > TOLERANCE:
                row, peak_value = int(potentials.distances.argmax()), 0.0
            else:
                break
            verdict = get_verdict(row, peak_value)
            if verdict is Verdict.ACCEPT:
                potentials.suppress(row, peak_value)
                centers.append(row)
                peak_values.append(peak_value)
                report_progress("Selecting centers", len(centers))
            elif verdict is Verdict.SKIP and peak_value:
                potentials.drop_rows(row)
            else:
                break
        return Centers(np.array(centers), np.array(peak_values))

    def _compute_distance(self, row: int, centers: list[int]) -> float:
        """Return the distance from `row` to the nearest of `centers`, in that center's radii."""
        distances = self.similarity.distances(self.rows[[row]], self.rows[centers])
        return float((distances / self.field.radii(np.array(centers))).min())
