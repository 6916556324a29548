"""Plain functions as stopping rules."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from coterie.arrays import Ints, Rows
from coterie.registry.records import stored
from coterie.stages.base import Stage
from coterie.stages.history import MergeHistory
from coterie.stages.similarities import Similarity
from coterie.stages.stopping.protocol import Peak, Verdict


@frozen
class FunctionPeakRule(Stage):
    """A peak rule from a function.

    Parameters
    ----------
    function : callable
        ``function(peak)`` returns True to accept the peak, False to stop, or a `Verdict`.
    """

    function: Callable[[Peak], bool | str | Verdict]

    def judge(self, peak: Peak) -> Verdict:
        result = self.function(peak)
        if isinstance(result, bool | np.bool_):
            return Verdict.ACCEPT if result else Verdict.STOP
        return Verdict(result)


@frozen
class FunctionMergeRule(Stage):
    """A merge rule from a function.

    Parameters
    ----------
    function : callable
        ``function(history)`` returns the number of merges to keep.
    """

    function: Callable[[MergeHistory], int]

    def cut(self, history: MergeHistory) -> int:
        return self.function(history)


@stored("function-labeling-rule")
@frozen
class FunctionLabelingRule(Stage):
    """A labeling rule from a function.

    Parameters
    ----------
    function : callable
        ``function(history, rows)`` returns the number of merges to keep, or the label of each row,
        with -1 for noise.
    """

    function: Callable[[MergeHistory, Rows], int | Ints]

    def select_clusters(
        self, history: MergeHistory, rows: Rows, similarity: Similarity
    ) -> int | Ints:
        return self.function(history, rows)
