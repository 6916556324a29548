"""Friedman's test, with an exact p-value where there are few data sets."""

from itertools import permutations
from math import factorial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from coterie.arrays import Floats, Ints
from coterie.errors import DataError

MAX_EXACT_DATASETS = 10  # above this, the chi-squared approximation is adequate
MAX_ENUMERATED = 1_000_000  # rank-sum vectors in one step, which takes about a second
N_PERMUTATIONS = 100_000  # estimates a p-value of 0.05 to about 0.001


class Friedman(NamedTuple):
    """Friedman's test of the hypothesis that all algorithms rank alike."""

    statistic: float
    pvalue: float


def run_friedman_test(scores: pd.DataFrame) -> Friedman:
    """Test the null hypothesis that all columns of `scores` have the same mean rank."""
    n_datasets, n_algorithms = scores.shape
    if n_algorithms < 3 or n_datasets < 2:
        raise DataError(
            f"Friedman's test needs 3 algorithms and 2 data sets, not {n_algorithms} and "
            f"{n_datasets}. The pairwise tests compare two algorithms."
        )
    values = scores.to_numpy()
    values = values[np.ptp(values, axis=1) > 0]  # a row of ties changes neither result
    if not len(values):
        return Friedman(0.0, 1.0)
    statistic, pvalue = stats.friedmanchisquare(*scores.to_numpy().T)
    if len(values) <= MAX_EXACT_DATASETS:
        ranks = (2 * stats.rankdata(values, axis=1)).astype(np.int64)  # a tie ranks at a half
        pvalue = _compute_exact_pvalue(ranks) or _estimate_pvalue(ranks)
    return Friedman(float(statistic), float(pvalue))


def _compute_exact_pvalue(ranks: Ints) -> float | None:
    """Return the p-value over all permutations within rows, or None if they are too many.

    The statistic increases with the sum of the squared rank sums, which ignores their order. The
    distribution of the sorted rank sums is therefore enough, and is convolved with each row's.
    """
    sums, n_algorithms = ranks[:1], ranks.shape[1]
    probabilities: Floats = np.ones(1)
    for row in ranks[1:]:
        if len(sums) * factorial(n_algorithms) > MAX_ENUMERATED:
            return None
        orders = np.array(list(permutations(row.tolist())))
        extended = pd.DataFrame(np.sort(sums[:, None] + orders).reshape(-1, n_algorithms))
        weights = pd.Series(np.repeat(probabilities / len(orders), len(orders)))
        totals = weights.groupby([extended[column] for column in extended]).sum()
        sums, probabilities = totals.index.to_frame().to_numpy(), np.asarray(totals, float)
    return min(1.0, float(probabilities[_is_as_extreme(sums, ranks)].sum()))


def _estimate_pvalue(ranks: Ints) -> float:
    """Return the p-value from random permutations within rows. It is never 0."""
    rng, shape = np.random.default_rng(0), (N_PERMUTATIONS, ranks.shape[1])
    sums = np.zeros(shape, np.int64)
    for row in ranks:
        sums += rng.permuted(np.broadcast_to(row, shape), axis=1)
    return (1 + int(_is_as_extreme(sums, ranks).sum())) / (1 + N_PERMUTATIONS)


def _is_as_extreme(sums: Ints, ranks: Ints) -> NDArray[np.bool_]:
    return np.asarray(np.square(sums).sum(axis=1) >= np.square(ranks.sum(axis=0)).sum())
