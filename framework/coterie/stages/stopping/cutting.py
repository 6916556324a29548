"""Application of either kind of stopping rule to a merge history."""

import numpy as np

from coterie.arrays import Ints
from coterie.compute import normalize_labels
from coterie.errors import ParameterError
from coterie.parameters import Number
from coterie.stages.base import Context
from coterie.stages.history import MergeHistory
from coterie.stages.similarities import Euclidean, prepared
from coterie.stages.stopping.protocol import LabelingRule


def apply_stopping_rule(history: MergeHistory, context: Context) -> Ints:
    """Label the rows of a merge history as the fit's stopping rule selects.

    Parameters
    ----------
    history : MergeHistory
        Its ``groups`` has one entry for each of ``context.rows``.
    context : Context
        Its stage "stop" is a `MergeRule` or a `LabelingRule`. Without a stage "similarity", the
        rule receives the Euclidean distance.

    Returns
    -------
    labels : int array of shape (n_rows,)
        Numbered in order of first occurrence, with -1 for noise.
    """
    rule, rows = context.stages["stop"], context.rows
    if isinstance(rule, LabelingRule):
        similarity = prepared(context.stages.get("similarity", Euclidean()), rows)
        result = rule.select_clusters(history, rows, similarity)
    else:
        result = rule.cut(history)
    if isinstance(result, int | np.integer):
        valid_counts = Number(at_least=0, at_most=len(history), whole=True)
        valid_counts.check("The number of merges from a stopping rule", result)
        return history.labels_after(int(result))
    labels = np.asarray(result)
    if labels.shape != history.groups.shape or labels.dtype.kind not in "iu":
        raise ParameterError(
            f"A stopping rule must return a number of merges, or {len(history.groups):,} integer "
            f"labels, but returned {labels.dtype} values of shape {labels.shape}."
        )
    return normalize_labels(labels)
