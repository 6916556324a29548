"""The stopping rule of subtractive clustering (Chiu, J. Intelligent & Fuzzy Systems 2, 1994)."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats
from coterie.errors import ParameterError
from coterie.parameters import FRACTION
from coterie.stages import Stage
from coterie.stages.stopping import Peak, Verdict


@frozen
class Chiu(Stage):
    """Accept high peaks, stop at low ones, and accept the rest only if far from all centers.

    Let q be the ratio of a peak's potential to that of the first center. For q between the two
    parameters, the peak is accepted if q plus its distance in radii to the nearest center is at
    least 1, and is skipped otherwise.

    Parameters
    ----------
    accept_ratio : float
        A peak with a larger q is accepted.
    reject_ratio : float
        A peak with a smaller q ends the selection.
    """

    accept_ratio: float = field(default=0.5, validator=FRACTION)
    reject_ratio: float = field(default=0.15, validator=FRACTION)

    def __attrs_post_init__(self) -> None:
        if self.reject_ratio >= self.accept_ratio:
            raise ParameterError(
                f"reject_ratio={self.reject_ratio} must be below accept_ratio={self.accept_ratio}."
            )

    def judge(self, peak: Peak) -> Verdict:
        if peak.ratio > self.accept_ratio:
            return Verdict.ACCEPT
        if peak.ratio < self.reject_ratio or peak.ratio == 0:
            return Verdict.STOP
        return Verdict.ACCEPT if peak.ratio + peak.distance >= 1 else Verdict.SKIP

    def least_ratios(self, distances: Floats | float, n_centres: int) -> Floats:
        return np.minimum(np.maximum(1 - distances, self.reject_ratio), self.accept_ratio)
