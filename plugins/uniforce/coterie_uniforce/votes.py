"""The paper's reduction of a pair test to a univariate unimodality test."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints
from coterie.parameters import COUNT
from coterie.stages.pair_tests import Evidence, Judge, PointTest, doubling_scales, project
from coterie.stages.partitioners import split_rows


@frozen(kw_only=True)
class BalancedVote(PointTest):
    """Projects onto the line through the means, and subsamples the larger set to equal size.

    The sets merge if most of `n_votes` samples pass, and the median sample is the evidence. Pooled
    groups must pass at every size from `doubling_scales`.
    """

    n_votes: int = field(default=11, validator=COUNT)

    def evaluate_sample(self, values: Floats) -> Evidence:
        """Test a univariate sample for unimodality.

        Parameters
        ----------
        values : float array of shape (n,)
            In increasing order.

        Returns
        -------
        Evidence
        """
        raise NotImplementedError

    def prepare(self, rows: Floats, groups: Ints, rng: np.random.Generator) -> Judge:
        blocks = split_rows(rows, groups)

        def test_pair(first: Ints, second: Ints) -> Evidence:
            sides = [[blocks[group] for group in side.tolist()] for side in (first, second)]
            rows_a, rows_b = map(np.concatenate, sides)
            scales = doubling_scales(*(map(len, side) for side in sides))
            results = (self.compare(rows_a[:n_a], rows_b[:n_b], rng) for n_a, n_b in scales)
            return min(results, key=lambda evidence: evidence.score)

        return test_pair

    def compare(self, first: Floats, second: Floats, rng: np.random.Generator) -> Evidence:
        smaller, larger = sorted(project(first, second), key=len)
        n_votes = self.n_votes if len(smaller) < len(larger) else 1
        draws = (rng.choice(larger, len(smaller), replace=False) for _ in range(n_votes))
        votes = [self.evaluate_sample(np.sort(np.append(smaller, draw))) for draw in draws]
        return sorted(votes, key=lambda vote: vote.score)[(n_votes - 1) // 2]
