"""ROCK as an estimator: jaccard, links and goodness on the agglomeration engine."""

from typing import Any, Literal

import numpy as np
from attrs import evolve

from coterie import RobustClusterer, RowMap, ScoringClusterer, Slot
from coterie.arrays import Data, Floats, Ints, Rows
from coterie.compute import convert_labels, normalize_labels
from coterie.data import DataKind, ItemEncoder
from coterie.mixture import Classes, ItemDensity, Mixture, add_clear_classes, drop_redundant_columns
from coterie.parameters import AUTO, COUNT, FLAG, NONE, OneOf
from coterie.stages import Context
from coterie.stages.stopping import NClusters
from coterie_rock.assignment import (
    assign_by_consensus,
    assign_by_neighbors,
    assign_by_similarity,
    compute_mean_similarities,
    validate_assignment_rule,
)
from coterie_rock.links import THETA, Links
from coterie_rock.matrices import LinkAgglomeration
from coterie_rock.measurements import drop_unrelated_bins, split_at_gaps
from coterie_rock.outliers import LargeClusters, get_sample_min_size, remove_small_clusters
from coterie_rock.tuning import can_tune, get_search_size, tune_stages


class ROCKClustering(LinkAgglomeration, ScoringClusterer, RobustClusterer):
    """ROCK: agglomerative clustering of baskets or categorical rows by their common neighbors.

    With a number for `theta`, this is exactly the algorithm of Guha, Rastogi and Shim (1999). With
    "auto", it selects theta on a sample, counts only large clusters, and labels every row by the
    item frequencies of the clusters.

    Parameters
    ----------
    theta : float in (0, 1) or "auto", default="auto"
        The minimum similarity of two neighbors.
    n_clusters : int, optional
        By default, merging continues until no links remain. With ``theta="auto"``, the number of
        clusters is selected with theta.
    self_neighbors : bool, default=True
        Whether a row is its own neighbor. False is the convention of R's cba.
    assign : {"auto", "nearest", "similarity", "neighbours", "profile"}, default="auto"
        How new rows are labeled: by the most similar clustered row, by mean similarity, by the
        paper's neighbor count, or by the item frequencies of each cluster. "profile" also relabels
        the training rows. "auto" is "profile" if theta is "auto", otherwise "neighbours" if the
        rows are sampled, and otherwise "nearest".
    min_size : int or "auto", default="auto"
        Smaller clusters do not count toward `n_clusters`, and their rows are outliers (-1). "auto"
        is selected with theta if that is "auto". Otherwise it is 1, or for a sample the larger of 3
        and 0.2% of the sample.
    sample_size : int, "auto" or None, default="auto"
        The maximum number of rows to cluster. The other rows are labeled as by `predict`. "auto" is
        2,000 if theta is "auto", and otherwise None, which clusters all rows.
    robust : bool or "auto", default="auto"
        Whether to sample and merge the rows in a canonical order, so that shuffling them does not
        change the partition, and to search all rows for missed clusters and for gaps in
        measurements. "auto" does so if theta is "auto".
    read_as : {"auto", "baskets", "flags", "table"}, default="auto"
        How rows are encoded as sets; see `coterie.data.ItemEncoder`.
    similarity, graph, merge, stop : stages, default="jaccard", "links", "goodness", "auto"
    random_state : int, default=0
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Attributes
    ----------
    theta_, assign_, min_size_, sample_size_, robust_, read_as_
        The resolved parameter values. `read_as_` is None if the similarity does not take sets.
    merge_history_ : MergeHistory
        Each merge of the clustered rows, with its links (``weights``) and goodness (``scores``).
    profiles_ : Classes or None
        The item frequencies of each cluster, if `assign_` is "profile".
    similarity_matrix_, adjacency_matrix_, link_matrix_ : arrays
        The matrices between the clustered rows, which are computed on access.

    Examples
    --------
    >>> baskets = [{1, 2, 3}, {1, 2}, {1, 3}, {4, 5, 6}, {4, 5}, {4, 6}]
    >>> model = ROCKClustering(theta=0.5, n_clusters=2).fit(baskets)
    >>> model.labels_.tolist(), model.predict([{5, 6}, {9}]).tolist()
    ([0, 0, 0, 1, 1, 1], [1, -1])
    """

    encoder_: ItemEncoder
    assign_: str
    min_size_: int
    sample_size_: int | None
    read_as_: str | None = None
    robust_: bool = False
    profiles_: Classes | None = None

    stage_slots = {
        "similarity": Slot("similarity", "jaccard", defaults={"data_kind": DataKind.SETS}),
        "graph": Slot("graph", "links", {"theta": "theta", "self_neighbors": "self_neighbors"}),
        "merge": Slot("merge", "goodness", {"theta": "theta"}),
        "stop": Slot("merge-stop", "exhaustion", {"n_clusters": "n_clusters"}),
    }
    rules = {
        "theta": THETA,
        "self_neighbors": FLAG,
        "assign": OneOf("auto", "nearest", "similarity", "neighbours", "profile"),
        "min_size": COUNT | AUTO,
        "robust": FLAG | AUTO,
        "sample_size": COUNT | AUTO | NONE,
    }

    def __init__(
        self,
        theta: float | Literal["auto"] = "auto",
        n_clusters: int | None = None,
        *,
        self_neighbors: bool = True,
        assign: Literal["auto", "nearest", "similarity", "neighbours", "profile"] = "auto",
        min_size: int | Literal["auto"] = "auto",
        sample_size: int | Literal["auto"] | None = "auto",
        robust: bool | Literal["auto"] = "auto",
        read_as: Literal["auto", "baskets", "flags", "table"] = "auto",
        similarity: Any = "jaccard",
        graph: Any = "links",
        merge: Any = "goodness",
        stop: Any = "auto",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.theta = theta
        self.n_clusters = n_clusters
        self.self_neighbors = self_neighbors
        self.assign = assign
        self.min_size = min_size
        self.sample_size = sample_size  # type: ignore[assignment]  # the engine has no "auto"
        self.robust = robust
        self.read_as = read_as
        self.similarity = similarity
        self.graph = graph
        self.merge = merge
        self.stop = stop
        self.random_state = random_state
        self.n_jobs = n_jobs

    def should_infer_roles(self) -> bool:
        return self.read_as != "baskets" and super().should_infer_roles()

    def learn_rows(self, X: Data, kind: DataKind) -> Rows:
        if kind != DataKind.SETS:
            return super().learn_rows(X, kind)
        encoder, rows = ItemEncoder.fit_encode(X, self.read_as)
        self.encoder_, self.read_as_ = encoder, encoder.form
        return rows

    def is_robust(self, stages: dict[str, Any]) -> bool:
        self.robust_ = can_tune(stages) if self.robust == "auto" else self.robust
        return self.robust_

    def clean_rows(self, rows: Rows, stages: dict[str, Any]) -> Rows:
        """Drop the uninformative columns, unless new rows are compared with the clustered ones."""
        has_profiles = self.assign == "profile" or (self.assign == "auto" and can_tune(stages))
        if not (has_profiles and self.read_as_):
            return rows
        rows = drop_redundant_columns(rows, self.encoder_.item_columns)
        return drop_unrelated_bins(rows, self.encoder_)

    def should_isolate(self, stages: dict[str, Any]) -> bool:
        return False

    def restore_rows(self, rows: Rows, labels: Ints, row_map: RowMap) -> Ints:
        """Reorder the clustered rows, and number the leaves of the history in that order."""
        history, indices = self.merge_history_, row_map.inverse[row_map.inverse >= 0]
        groups = normalize_labels(row_map.reorder(history.groups))
        pairs = convert_labels(history.pairs, history.groups[indices], groups[groups >= 0])
        self.merge_history_ = evolve(history, groups=groups, pairs=pairs)
        self.rows_, self.row_labels_ = self.rows_[indices], self.row_labels_[indices]
        if self.profiles_ is None:
            return labels
        self.profiles_ = self.profiles_.by_size(rows)
        self.row_labels_ = self.profiles_.assign(self.rows_)
        return self.profiles_.assign(rows)

    def sample_limit(self, rows: Rows) -> int | None:
        default_size = get_search_size(self.n_clusters) if can_tune(self.stages_) else None
        self.sample_size_ = default_size if isinstance(self.sample_size, str) else self.sample_size
        return self.sample_size_

    def resolve_stages(self, stages: dict[str, Any], context: Context) -> None:
        is_tuned, is_sampled = can_tune(stages), self.sample_indices_ is not None
        rule = "neighbours" if is_sampled and isinstance(stages["graph"], Links) else "nearest"
        self.assign_ = ("profile" if is_tuned else rule) if self.assign == "auto" else self.assign
        validate_assignment_rule(self.assign_, stages, context.rows)

        min_size = None if self.min_size == "auto" else self.min_size
        if is_tuned:
            stages = tune_stages(stages, context, self.encoder_.item_columns, min_size)
        stop = stages["stop"]
        default_min_size = get_sample_min_size(context.rows.shape[0]) if is_sampled else 1
        self.min_size_ = min_size or getattr(stop, "min_size", default_min_size)
        if isinstance(stop, NClusters | LargeClusters) and self.min_size_ > 1:
            stop = LargeClusters(stop.n_clusters, self.min_size_)
        super().resolve_stages(stages | {"stop": stop}, context)

    def cut_history(self, context: Context) -> Ints:
        labels = remove_small_clusters(super().cut_history(context), self.min_size_)
        if self.assign_ == "profile":
            item_columns = self.encoder_.item_columns
            mixture = Mixture(drop_redundant_columns(context.rows, item_columns), item_columns)
            fit = mixture.fit(mixture.soften(labels[mixture.positions]))
            fit = mixture.balance(fit) if self.n_clusters else fit
            self.profiles_ = fit.classes.by_size(context.rows)
            return self.profiles_.assign(context.rows)
        if n_outliers := np.sum(labels < 0):
            context.notes.append(
                f"Labeled {n_outliers:,} of the clustered rows as outliers, as their clusters are "
                f"smaller than min_size={self.min_size_:,}."
            )
        return labels

    def refine_labels(self, context: Context, labels: Ints) -> Ints:
        if self.profiles_ is None or not self.robust_:
            return labels
        rows, item_columns, rng = context.rows, self.encoder_.item_columns, context.rng("births")
        fit = None if self.n_clusters else add_clear_classes(rows, item_columns, labels, rng)
        labels = fit.classes.assign(rows) if fit else labels
        if not (fit := split_at_gaps(rows, self.encoder_, labels, self.n_clusters) or fit):
            return labels
        self.profiles_ = fit.classes.by_size(rows)
        self.row_labels_ = self.profiles_.assign(self.rows_)
        self.notes_.append(
            f"A search of all rows found clear clusters that the merges missed, which makes "
            f"{len(self.profiles_.offsets):,}. The other notes describe the merges."
        )
        return self.profiles_.assign(rows)

    def explain(self, are_too_many: bool) -> str:
        if are_too_many:
            return "no links remain between them. Lower theta, or raise min_size to drop outliers."
        return "no cut has more clusters of min_size rows. Raise theta, or lower min_size."

    def label_rows(self, rows: Rows) -> Ints:
        if self.profiles_ is not None:
            return self.profiles_.assign(rows)
        arguments = self.fitted_similarity(), rows, self.rows_, self.row_labels_
        if self.assign_ == "similarity":
            return assign_by_similarity(*arguments)
        if self.assign_ == "neighbours":
            return assign_by_neighbors(*arguments, self.theta_)
        if not isinstance(self.stages_["graph"], Links):
            return super().label_rows(rows)
        labels = assign_by_consensus(*arguments, self.theta_)  # an indexed search assigns most
        if len(unassigned := np.flatnonzero(labels < 0)):
            labels[unassigned] = super().label_rows(rows[unassigned])
        return labels

    def fit_density(self, rows: Rows, labels: Ints, weights: Floats | None) -> ItemDensity | None:
        """Return None without profiles, because the clustered rows then determine the scores."""
        return None if self.profiles_ is None else ItemDensity.from_data(rows, labels)

    def compute_log_weights(self, rows: Rows) -> Floats:
        if self.profiles_ is not None:
            return self.profiles_.compute_log_weights(rows)
        return np.log(self._compute_mean_similarities(rows).clip(min=np.finfo(float).tiny))

    def score_rows(self, rows: Rows) -> Floats:
        if self.profiles_ is not None:
            return super().score_rows(rows)
        return np.asarray(self._compute_mean_similarities(rows).max(axis=1, initial=0))

    def unsaved_attributes(self) -> tuple[str, ...]:
        return ("rows_",) if self.assign_ == "profile" else ()

    def _compute_mean_similarities(self, rows: Rows) -> Floats:
        similarity = self.fitted_similarity()
        return compute_mean_similarities(similarity, rows, self.rows_, self.row_labels_)
