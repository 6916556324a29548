"""UniForCE with defaults that need no tuning."""

from typing import Any, Literal

import numpy as np
from attrs import evolve

from coterie import Capabilities, RobustClusterer, RowMap, ScoringClusterer, Slot
from coterie.arrays import Floats, Ints
from coterie.compute import convert_labels, find_first_occurrences, normalize_labels
from coterie.engines import Forest, displace_from_rows
from coterie.parameters import AUTO, FLAG, OneOf, is_auto
from coterie.preprocessing import ColumnScaling, ScaleSetting, fit_scaling
from coterie.stages import Context
from coterie.stages.pair_tests import Valley
from coterie.stages.partitioners import FunctionPartitioner, group_centres
from coterie.stages.similarities import Euclidean, nearest
from coterie.stages.stopping import Exhaustion, NClusters


class UniForCE(Forest, ScoringClusterer, RobustClusterer):
    """Finds clusters of any shape, and their number, by merging groups that are jointly unimodal.

    The rows are split into many small k-means groups, and adjacent groups merge if they pass a
    unimodality test. `PublishedUniForCE` implements the paper's definition exactly.

    Parameters
    ----------
    test : name, dict, stage or function, default="auto"
        "valley" (which "auto" means), "dip", "kde", or ``function(a, b, rng)`` of two matrices of
        points that returns True to merge them. A higher ``test__alpha`` produces more clusters.
    n_subclusters : int or "auto"
        The number of groups. "auto" is min(n / 6, 3 sqrt n, 512) for n rows.
    min_size : int or "auto"
        Smaller groups are dissolved into the others. "auto" is 3, unless most groups are smaller.
    n_clusters : int, optional
        The number of clusters, if it is known.
    scale : bool, "auto" or "log", default="auto"
        Whether to standardize the columns. With the Euclidean similarity, "auto" rescales them as
        far as their units differ. See `coterie.preprocessing.fit_scaling`.
    similarity, partitioner, graph, stop, pool, walk, jitter
        As in `coterie.engines.Forest`.
    sample_size : int or None, default=10000
        The maximum number of rows to fit on. The others are labeled as in `predict`.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    labels_ : int array
    n_clusters_ : int
    forest_ : TestedEdges
        The tested edges, with the evidence of each test.
    merge_history_ : MergeHistory
        Its `cut` method returns any other number of clusters without refitting.
    scale_ : bool or str
        True if the columns were standardized, False if they kept their units, and else `scale`.
    notes_ : list of str
        The automatic choices of the fit, with their reasons.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(500, noise=0.05, random_state=0)
    >>> UniForCE().fit(X).n_clusters_
    2
    """

    stage_slots = {
        **Forest.stage_slots,
        "partitioner": Slot("partitioner", "kmeans", {"n_groups": "n_subclusters"}),
    }
    rules = {**Forest.rules, "scale": FLAG | AUTO | OneOf("log")}

    is_private = True

    scale_: ScaleSetting = False
    scaling_: ColumnScaling | None = None

    def __init__(
        self,
        *,
        test: object = "auto",
        n_subclusters: int | Literal["auto"] = "auto",
        min_size: int | Literal["auto"] = "auto",
        n_clusters: int | None = None,
        scale: ScaleSetting = "auto",
        similarity: object = "euclidean",
        partitioner: object = "auto",
        graph: object = "auto",
        stop: object = "auto",
        pool: int | Literal["auto", "trees"] | None = "auto",
        walk: Literal["borders", "edges", "edges-once"] = "borders",
        jitter: bool = True,
        sample_size: int | None = 10_000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            similarity=similarity,
            partitioner=partitioner,
            graph=graph,
            test=test,
            stop=stop,
            n_clusters=n_clusters,
            min_size=min_size,
            pool=pool,
            walk=walk,
            jitter=jitter,
            sample_size=sample_size,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.n_subclusters = n_subclusters
        self.scale = scale

    def get_capabilities(self) -> Capabilities:
        prescaled_params = {"scale": False} if is_auto(self.scale) else {}
        return evolve(super().get_capabilities(), prescaled_params=prescaled_params)

    def find_clusters(self, context: Context) -> Ints:
        rows, is_euclidean = context.rows, isinstance(context.stages["similarity"], Euclidean)
        self.scaling_ = None
        if is_euclidean or self.scale not in ("auto", False):
            fit = fit_scaling(rows, self.scale)
            self.scale_ = fit.setting
            context.notes.extend(fit.notes)
            if fit.setting or 0 < len(fit.columns) < rows.shape[1]:
                self.scaling_ = fit._replace(columns=np.sort(fit.columns)).reduce()
        labels = super().find_clusters(evolve(context, rows=self.place(rows)))
        distinct = rows[np.unique(find_first_occurrences(rows))]
        centers = group_centres(rows, self.merge_history_.groups)
        self.group_centers_ = displace_from_rows(centers, distinct)
        return self._reassign_rows(rows, labels)

    def place(self, rows: Floats) -> Floats:
        """Transform encoded rows to the space in which distances are measured.

        Parameters
        ----------
        rows : float array of shape (n_samples, n_features)

        Returns
        -------
        float array with one row for each of `rows`
        """
        return self.scaling_.transform(rows) if self.scaling_ else rows

    def label_rows(self, rows: Floats) -> Ints:
        return super().label_rows(self.place(rows))

    def is_robust(self, stages: dict[str, Any]) -> bool:
        """Return False for a partitioner function, which may rely on the user's row order."""
        return not isinstance(stages["partitioner"], FunctionPartitioner)

    def should_isolate(self, stages: dict[str, Any]) -> bool:
        """Return False for another test or stopping rule, whose verdicts must not be overruled."""
        is_default_stop = isinstance(stages["stop"], Exhaustion | NClusters)
        return (
            is_default_stop
            and isinstance(stages["test"], Valley)
            and super().should_isolate(stages)
        )

    def restore_rows(self, rows: Floats, labels: Ints, row_map: RowMap) -> Ints:
        """Reorder the history, and number the clusters by first occurrence, as its cuts do."""
        groups = row_map.reorder(self.merge_history_.groups)
        self.merge_history_ = evolve(self.merge_history_, groups=groups)
        covered = labels if self.sample_indices_ is None else labels[self.sample_indices_]
        old_labels = covered[groups >= 0]
        new_labels = normalize_labels(old_labels)
        self.prototype_labels_ = convert_labels(self.prototype_labels_, old_labels, new_labels)
        return convert_labels(labels, old_labels, new_labels)

    def _reassign_rows(self, rows: Floats, labels: Ints) -> Ints:
        """Move each row that the prototypes label otherwise to a group of the predicted cluster."""
        predicted, groups = self.label_rows(rows), self.merge_history_.groups.copy()
        is_kept = predicted == labels
        # The last rows of a group stay, because the history cannot have an empty group.
        is_moved = ~is_kept & np.isin(groups, groups[is_kept]) & np.isin(predicted, labels[is_kept])
        for label in np.unique(predicted[is_moved]):
            sources, targets = is_moved & (predicted == label), is_kept & (labels == label)
            closest = nearest(Euclidean(), self.place(rows[sources]), self.place(rows[targets]))
            groups[sources] = groups[targets][closest.indices[:, 0]]
        self.merge_history_ = evolve(self.merge_history_, groups=groups)
        return np.where(is_moved, predicted, labels)
