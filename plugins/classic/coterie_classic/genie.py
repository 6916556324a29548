"""Genie (Gagolewski, Bartoszuk and Cena, 2016): single linkage that keeps sizes balanced."""

from collections.abc import Callable

import numpy as np
from attrs import field, frozen

from coterie import Slot
from coterie.arrays import Floats, Ints
from coterie.compute import passed_kernel
from coterie.engines import Agglomeration
from coterie.parameters import FRACTION
from coterie.stages.criteria import SingleLinkage


@frozen
class GenieLinkage(SingleLinkage):
    """Single linkage that merges a smallest cluster while the cluster sizes are too unequal.

    Parameters
    ----------
    gini_threshold : float in [0, 1], default=0.3
        The Gini index of the sizes above which a merge must include a smallest cluster.
    """

    gini_threshold: float = field(default=0.3, validator=FRACTION)

    def get_size_limit(self) -> tuple[Callable[[Ints, Ints, Floats], float], Floats]:
        return _compute_size_limit, np.array([self.gini_threshold])


@passed_kernel
def _compute_size_limit(sizes: Ints, counts: Ints, parameters: Floats) -> float:
    """Return the smallest size if the Gini index is over the threshold, and otherwise infinity.

    The index is the sum of the size differences of all pairs, over (n_clusters - 1) * n_rows.
    """
    n_clusters = n_rows = differences = 0
    for size, count in zip(sizes, counts):  # noqa: B905 (numba has no strict zip)
        differences += count * (size * n_clusters - n_rows)
        n_clusters, n_rows = n_clusters + count, n_rows + size * count
    gini_index = differences / ((n_clusters - 1) * n_rows)
    return float(sizes[0]) if gini_index > parameters[0] else np.inf


class Genie(Agglomeration):
    """Genie: single linkage with a limit on the inequality of the cluster sizes.

    It finds clusters of any shape, and outliers do not become clusters of their own.

    Parameters
    ----------
    n_clusters : int, optional
        By default, the cut with the highest silhouette is selected.
    gini_threshold : float in [0, 1], default=0.3
        A lower value makes the sizes more equal. 1 is single linkage.
    similarity, partitioner, graph, merge, stop, sample_size, random_state, n_jobs
        As for `coterie.engines.Agglomeration`.

    Examples
    --------
    >>> Genie(2).fit_predict([[0], [1], [2], [3], [6], [7], [8], [9], [20]]).tolist()
    [0, 0, 0, 0, 1, 1, 1, 1, 1]
    """

    stage_slots = {
        **Agglomeration.stage_slots,
        "merge": Slot("merge", shorthands={"gini_threshold": "gini_threshold"}),
        "stop": Slot("merge-stop", "best-score", {"n_clusters": "n_clusters"}),
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        gini_threshold: float = 0.3,
        similarity: object = "euclidean",
        partitioner: object = "singletons",
        graph: object = "mst",
        merge: object = "genie",
        stop: object = "auto",
        sample_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.gini_threshold = gini_threshold
        self.similarity = similarity
        self.partitioner = partitioner
        self.graph = graph
        self.merge = merge
        self.stop = stop
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs
