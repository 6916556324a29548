"""The conformance check of a stopping rule."""

from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from coterie.base.composition import StageSpec, build_stage
from coterie.stages.base import Context
from coterie.stages.history import MergeHistory
from coterie.stages.stopping import LabelingRule, MergeRule, Peak, PeakRule, PeakScreen, Verdict
from coterie.testing.harness import prepare_stage, require
from coterie.testing.samples import TRUE_LABELS

N_GROUPS = 9  # three in each cluster of the sample data


def check_stopping_rule(spec: StageSpec, kind: str | None = None) -> None:
    """Check a stopping rule against each protocol that it implements.

    Parameters
    ----------
    spec : str, dict, stage or function
        The stopping rule, in any form that an estimator accepts.
    kind : {"peak-stop", "merge-stop"}, optional
        The protocol of a plain function; "merge-stop" by default.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    rule = build_stage(kind or "merge-stop", spec)
    require(
        isinstance(rule, PeakRule | MergeRule | LabelingRule),
        "a stopping rule has judge, cut or select_clusters",
    )
    if isinstance(rule, PeakRule):
        with prepare_stage("peak-stop", rule) as (stage, _):
            _check_verdicts(stage)
    if isinstance(rule, MergeRule | LabelingRule):
        with prepare_stage("merge-stop", rule) as (stage, context):
            for n_merges in (0, 1, N_GROUPS - 1):
                _check_selection(stage, _make_history(n_merges), context)


def _check_verdicts(rule: Any) -> None:
    for ratio, distance, n_centers in product(np.linspace(0, 1, 21), (0.1, 0.6, 5.0), (1, 2, 50)):
        verdict = rule.judge(Peak(ratio, distance, n_centers))
        require(isinstance(verdict, Verdict), "judge returns a Verdict")
        if isinstance(rule, PeakScreen) and verdict is Verdict.ACCEPT:
            min_ratio = rule.least_ratios(np.array([distance]), n_centers)
            require(ratio >= min_ratio - 1e-9, "least_ratios excludes no peak that judge accepts")


def _make_history(n_merges: int) -> MergeHistory:
    """Return a history of the sample rows that merges consecutive groups."""
    groups = np.arange(len(TRUE_LABELS)) * N_GROUPS // len(TRUE_LABELS)
    pairs = np.column_stack([np.arange(n_merges), np.arange(n_merges) + 1])
    scores = np.linspace(1, -1, n_merges)
    distances = np.arange(1.0, n_merges + 1)
    return MergeHistory(groups, pairs, distances, scores, (n_merges + 1) // 2, has_distances=True)


def _check_selection(rule: Any, history: MergeHistory, context: Context) -> None:
    result, repeated = (
        rule.select_clusters(history, context.rows, context.stages["similarity"])
        if isinstance(rule, LabelingRule)
        else rule.cut(history)
        for _ in range(2)
    )
    if isinstance(rule, LabelingRule) and np.ndim(result):
        labels = np.asarray(result)
        require(labels.shape == history.groups.shape, "each row has a label")
        require(labels.dtype.kind in "iu" and labels.min() >= -1, "labels are integers from -1")
    else:
        is_count = isinstance(result, Integral) and 0 <= int(result) <= len(history)
        require(is_count, "a cut is a number of merges from 0 to len(history)")
    require(np.array_equal(result, repeated), "the same history produces the same selection")
