"""The conformance checks of partitioners and pair tests."""

import numpy as np

from coterie.base.composition import StageSpec
from coterie.stages.pair_tests import Evidence
from coterie.testing.harness import prepare_stage, require
from coterie.testing.samples import TRUE_LABELS


def check_partitioner(spec: StageSpec) -> None:
    """Check that a partitioner's groups are consecutive integers that depend only on the seed.

    Parameters
    ----------
    spec : str, dict, stage or function
        The partitioner, in any form that an estimator accepts.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    with prepare_stage("partitioner", spec) as (stage, context):
        groups, repeated = (stage.partition(context.rows, context.rng("check")) for _ in range(2))
        require(groups.shape == TRUE_LABELS.shape, "each row has a group")
        require(groups.dtype == np.int64, "groups are int64")
        is_consecutive = groups.min() == 0 and np.bincount(groups).all()
        require(is_consecutive, "groups are 0, 1, ... without gaps")
        require(np.array_equal(groups, repeated), "the same rng produces the same groups")


def check_pair_test(spec: StageSpec) -> None:
    """Check that a test joins a cluster's halves, separates distant clusters, and takes one row.

    Parameters
    ----------
    spec : str, dict, stage or function
        The pair test, in any form that an estimator accepts.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    with prepare_stage("test", spec) as (stage, context):
        is_upper = context.rows[:, 1] > np.median(context.rows[TRUE_LABELS == 0, 1])
        groups = np.where(TRUE_LABELS == 0, is_upper, TRUE_LABELS + 1)
        groups[-2:] = 4, 5

        def run_tests() -> list[Evidence]:
            judge = stage.prepare(context.rows, groups, context.rng("check"))
            sides = [([0], [1]), ([0, 1], [2]), ([3], [4]), ([4], [5])]
            return [judge(np.array(first), np.array(second)) for first, second in sides]

        results = run_tests()
        require(all(isinstance(result, Evidence) for result in results), "a test returns Evidence")
        scores = [evidence.score for evidence in results]
        require(not np.isnan(scores).any(), "a score is never NaN, even for single rows")
        require(results[0].joins, "the halves of one cluster join")
        require(not results[1].joins, "distant clusters don't join")
        require(scores == [e.score for e in run_tests()], "the same rng produces the same evidence")
