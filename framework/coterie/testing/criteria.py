"""The conformance check of merge criteria."""

from itertools import product

import numpy as np

from coterie.arrays import Floats
from coterie.base.composition import StageSpec
from coterie.stages import Context
from coterie.stages.criteria import Clusters, Linkage, MemberCriterion, Scorer
from coterie.stages.criteria.updates import Combine, vectorize_update
from coterie.testing.harness import prepare_stage, require
from coterie.testing.samples import TRUE_LABELS

PROBE_VALUES = (1.0, 2.0, 5.0, 30.0)  # weights and sizes at which a criterion is evaluated
ROUNDING_TOLERANCE = 1e-9


def check_merge_criterion(spec: StageSpec) -> None:
    """Check that a criterion's scores are deterministic, and have the properties that it declares.

    Parameters
    ----------
    spec : str, dict, stage or function
        The merge criterion, in any form that an estimator accepts.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    with prepare_stage("merge", spec) as (stage, context):
        if isinstance(stage, Linkage):
            _check_update(stage.combine, stage.is_reducible)
        if isinstance(stage, MemberCriterion):
            _check_member_scores(stage, context)
        else:
            _check_scorer(stage.scorer(int(2 * max(PROBE_VALUES))))


def _check_scorer(scorer: Scorer) -> None:
    function, parameters, monotone, combine = scorer
    _check_update(combine)
    extra = () if parameters is None else (parameters,)
    points = list(product(PROBE_VALUES, repeat=3))
    scores, repeated = ([function(*point, *extra) for point in points] for _ in range(2))
    require(not np.isnan(scores).any(), "a score is never NaN")
    require(scores == repeated, "a score depends only on the weight and the sizes")
    if monotone:
        grid = np.reshape(scores, [len(PROBE_VALUES)] * 3)
        by_weight, by_a, by_b = (np.diff(grid, axis=axis) for axis in range(3))
        require(min(scores) > 0, "a monotone score is positive")
        require(by_weight.min() >= 0, "a monotone score never decreases with the weight")
        require(max(by_a.max(), by_b.max()) <= 0, "a monotone score never increases with size")


def _check_update(combine: Combine, is_reducible: bool = False) -> None:
    """Check a Lance-Williams update where a and b are the nearest of the three clusters."""
    probes = np.array([p for p in product(PROBE_VALUES, repeat=6) if p[2] <= min(p[:2])])
    ak, bk, ab, size_a, size_b, size_k = probes.T
    update = vectorize_update(combine)
    combined = update(ak, bk, ab, size_a, size_b, size_k)
    require(not np.isnan(combined).any(), "a combined weight is never NaN")
    swapped = update(bk, ak, ab, size_b, size_a, size_k)
    require(np.allclose(combined, swapped), "weights combine symmetrically in the merged clusters")
    if is_reducible:
        is_farther = combined >= np.minimum(ak, bk) - ROUNDING_TOLERANCE
        require(is_farther.all(), "a reducible linkage never moves a merged cluster closer")


def _check_member_scores(criterion: MemberCriterion, context: Context) -> None:
    """Check the scores among three clusters, before and after two others merge."""
    members = np.split(np.arange(len(TRUE_LABELS)), [1, 20, 90, 130])
    clusters = Clusters(members, np.array([len(indices) for indices in members]))
    scorer = criterion.prepare(context.rows, context.stages["similarity"], clusters)
    _check_update(scorer.combine)

    def compute_scores() -> Floats:
        scores = np.zeros((3, 3))
        for cluster in range(3):
            others = np.delete(np.arange(3), cluster)
            row = scorer.function(cluster, others, (cluster + others).astype(float))
            require(np.shape(row) == others.shape, "there is one score for each other cluster")
            scores[cluster, others] = row
        return scores

    scores = compute_scores()
    require(not np.isnan(scores).any(), "a score is never NaN")
    require(np.array_equal(scores, compute_scores()), "the same clusters have the same score")
    require(np.allclose(scores, scores.T), "a score is symmetric in the two clusters")
    if scorer.is_local:
        members[3:] = np.concatenate(members[3:]), np.empty(0, np.int64)
        clusters.sizes[3:] = len(members[3]), 0
        scorer.function(3, np.arange(3), np.ones(3))
        require(np.array_equal(scores, compute_scores()), "a local score ignores other merges")
