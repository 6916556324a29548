"""The dip-dist criterion of Kalogeratos and Likas (NIPS 2012)."""

import numpy as np
from attrs import field, frozen
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from coterie.arrays import Floats
from coterie.compute import subsample_indices
from coterie.parameters import Number
from coterie.stages.pair_tests import Evidence, PointTest
from coterie_uniforce.dip import MIN_P_VALUE, MIN_SAMPLE_SIZE, compute_z_score
from coterie_uniforce.dip_statistic import compute_dip

MAX_VIEWERS = 500  # keeps the time near linear; 1% of them is still 5 viewers


@frozen
class DipDist(PointTest):
    """Hartigan's dip test on the distances from each point, or viewer, to all the others.

    The test depends only on the union of the two sets. A split viewer is one whose distances are
    multimodal. The score of a rejection is the negated mean dip of the split viewers.

    Parameters
    ----------
    alpha : float, default=0.001
        The significance level of each viewer. The paper requires a dip above those of 1,000 uniform
        samples, which has this level.
    viewer_fraction : float, default=0.01
        The sets are separate if at least this fraction of the viewers are split viewers.
    """

    alpha: float = field(default=0.001, validator=Number(at_least=MIN_P_VALUE, below=1))
    viewer_fraction: float = field(default=0.01, validator=Number(above=0, at_most=1))

    def compare(self, first: Floats, second: Floats, rng: np.random.Generator) -> Evidence:
        points = np.vstack([first, second])
        if (n_others := len(points) - 1) < MIN_SAMPLE_SIZE:
            return Evidence(self.viewer_fraction)
        viewers = points[subsample_indices(len(points), MAX_VIEWERS, rng)]
        dips = np.array([compute_dip(np.sort(cdist([row], points)[0])[1:]) for row in viewers])
        is_split = np.array([compute_z_score(dip, n_others) for dip in dips]) > -ndtri(self.alpha)
        margin = self.viewer_fraction - is_split.mean()
        return Evidence(float(margin if margin > 0 else -dips[is_split].mean()))
