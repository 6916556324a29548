"""Hartigan's dip test, with p-values from a simulated table."""

from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from attrs import field, frozen
from scipy.special import ndtr, ndtri

from coterie.arrays import Floats
from coterie.parameters import Number
from coterie.stages.pair_tests import Evidence
from coterie_uniforce.dip_statistic import compute_dip
from coterie_uniforce.votes import BalancedVote

TABLE_PATH = files("coterie_uniforce") / "dip_table.csv"
MIN_P_VALUE = 1e-4  # the table's last column
MIN_SAMPLE_SIZE = 4  # the table's first row: all smaller samples have the same dip
Z_PER_DIP = 12  # the slope of z against sqrt(n) dip in the table's tail


@frozen(kw_only=True)
class Dip(BalancedVote):
    """Hartigan's dip test on the projection onto the line through the means.

    Parameters
    ----------
    alpha : float, default=0.001
        The significance level, at least 0.0001. A sample passes if its p-value is at least `alpha`.
    n_votes : int, default=11
        The number of balanced samples.
    """

    alpha: float = field(default=0.001, validator=Number(at_least=MIN_P_VALUE, below=1))

    def evaluate_sample(self, values: Floats) -> Evidence:
        if len(values) < MIN_SAMPLE_SIZE:
            return Evidence(-ndtri(self.alpha), 1.0, values=values)
        z = compute_z_score(compute_dip(values), len(values))
        p_value = float(ndtr(-z))
        is_bound = p_value < MIN_P_VALUE
        return Evidence(-ndtri(self.alpha) - z, max(p_value, MIN_P_VALUE), is_bound, values)


def compute_z_score(dip: float, n: int) -> float:
    """Return the normal quantile with the same p-value as `dip` has among `n` uniform values.

    Beyond the table, it is extrapolated linearly, which is only used to rank edges.
    """
    scaled, quantiles = dip * np.sqrt(n), _interpolate_quantiles(n)
    extrapolation = Z_PER_DIP * max(scaled - quantiles[-1], 0)
    return float(np.interp(scaled, quantiles, _load_table()[1]) + extrapolation)


@lru_cache(maxsize=1024)
def _interpolate_quantiles(n: int) -> Floats:
    """Return the quantiles of sqrt(n) * dip, which converge as `n` increases."""
    sizes, _, rows = _load_table()
    return np.array([np.interp(np.log(n), np.log(sizes), column) for column in rows.T])


@cache
def _load_table() -> tuple[Floats, Floats, Floats]:
    """Return the sample sizes, the z-score of each column, and the quantiles."""
    table = np.genfromtxt(TABLE_PATH.read_text().splitlines(), delimiter=",")
    return table[1:, 0], -ndtri(table[0, 1:]), table[1:, 1:]
