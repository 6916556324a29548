"""Stopping rules that every engine supports."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats
from coterie.parameters import COUNT, Number
from coterie.stages.base import Stage
from coterie.stages.history import MergeHistory
from coterie.stages.stopping.protocol import Peak, Verdict


@frozen
class NClusters(Stage):
    """Stop at a fixed number of clusters.

    Parameters
    ----------
    n_clusters : int
    """

    n_clusters: int = field(validator=COUNT)

    def judge(self, peak: Peak) -> Verdict:
        return Verdict.ACCEPT if peak.n_centres < self.n_clusters else Verdict.STOP

    def least_ratios(self, distances: Floats | float, n_centres: int) -> float:
        return 0.0 if n_centres < self.n_clusters else np.inf

    def cut(self, history: MergeHistory) -> int:
        return history.merges_for(self.n_clusters)


@frozen
class Threshold(Stage):
    """Stop at the first merge score, or `Peak.ratio`, that is below a minimum.

    Parameters
    ----------
    minimum : float, default=0.3
    """

    minimum: float = field(default=0.3, validator=Number())

    def judge(self, peak: Peak) -> Verdict:
        return Verdict.ACCEPT if peak.ratio >= self.minimum else Verdict.STOP

    def least_ratios(self, distances: Floats | float, n_centres: int) -> float:
        return self.minimum

    def cut(self, history: MergeHistory) -> int:
        return int(np.argmax(np.append(history.scores < self.minimum, True)))


@frozen
class Exhaustion(Stage):
    """Continue until no potential, no edge, or no edge that passes its test remains."""

    def judge(self, peak: Peak) -> Verdict:
        return Verdict.ACCEPT if peak.ratio > 0 else Verdict.STOP

    def cut(self, history: MergeHistory) -> int:
        return history.n_accepted
