"""The auto-graph estimator."""

import warnings
from typing import Any

import numpy as np
from attrs import evolve
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

import coterie
from coterie import Capabilities, Slot
from coterie.arrays import Data, Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks, normalize_labels
from coterie.data import DataKind
from coterie.engines import fit_pooled_means
from coterie.errors import ClusteringWarning
from coterie.messages import format_count
from coterie.neighbors import Nearest, find_nearest_points
from coterie.parameters import AUTO, FLAG, OneOf, is_auto
from coterie.preprocessing import ScaleSetting
from coterie.stages.base import Context, current_context
from coterie.stages.searches import N_SHARED_NEIGHBORS
from coterie.stages.similarities import Euclidean
from coterie_auto.graph.embedding import MAX_COMPONENTS, Embedding, fit_embedding, uses_angles
from coterie_auto.graph.hierarchy import Hierarchy, build_hierarchy, measure_null_modularity
from coterie_auto.graph.refinement import refine_levels
from coterie_auto.graph.rows import CompactEncoder, flag_extreme_rows, shuffle_distinct_rows

REMOTE_FRACTION = 0.02  # of a sample; enough for many rare clusters, and too few to bias it


class AutoGraph(coterie.ScoringClusterer):
    """Clusters embeddings, cells, images and other wide rows on their shared-neighbor graph.

    Leiden communities are merged by modularity, and a rule chooses one level of the hierarchy. The
    method splits any data; "auto" uses it only where ``modularity_gain_`` or a density test shows
    that there are clusters. Rows of any dtype and sparse rows are read in blocks, without a copy.

    Parameters
    ----------
    n_clusters : int, optional
    scale : bool, "auto" or "log", default="auto"
        As for `coterie.preprocessing.fit_scaling`. Sparse rows are compared by their angles, and
        so are rows of equal length unless `scale` is True or "log".
    whiten : bool, default=False
        Whether to give the first 24 principal components equal variance. It reveals clusters that
        a common factor hides, such as the size of specimens or the lighting of faces.
    search : stage, default="approximate"
    partitioner : stage, default="leiden"
    graph : stage, default="snn"
    merge : stage, default="modularity"
        Its `compact` is True by default.
    stop : stage, default="auto"
        "auto" cuts at `n_clusters` if that is set, and is "modular-silhouette" otherwise.
    sample_size : int or None, default=100000
        The maximum number of distinct rows in the graph.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    labels_by_level_ : int array of shape (n_levels, n_samples)
        Up to six nested partitions, from coarse to fine.
    level_ : int
        The index of ``labels_`` among them.
    modularity_gain_ : float
        The highest modularity in the hierarchy, minus that of a Gaussian sample with the same
        covariance. It is near or below 0 for data without clusters.
    scale_ : bool or str
    embedding_ : Embedding
    prototypes_ : float32 array of shape (n_prototypes, n_components)
        Local means of the embedded rows. Each row has the labels of its nearest prototype.
    prototype_levels_ : int array of shape (n_levels, n_prototypes)

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> model = AutoGraph(10).fit(load_digits().data)
    >>> bool((model.labels_by_level_[model.level_] == model.labels_).all())
    True
    """

    stage_slots = {
        "search": Slot("search", "approximate"),
        "partitioner": Slot("partitioner", "leiden"),
        "graph": Slot("graph", "snn"),
        "merge": Slot("merge", "modularity", defaults={"compact": True}),
        "stop": Slot("merge-stop", "modular-silhouette", {"n_clusters": "n_clusters"}),
    }
    rules = {"scale": FLAG | AUTO | OneOf("log"), "whiten": FLAG}

    labels_by_level_: Ints
    level_: int
    modularity_gain_: float
    scale_: ScaleSetting
    embedding_: Embedding
    prototypes_: Floats
    prototype_levels_: Ints

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        scale: ScaleSetting = "auto",
        whiten: bool = False,
        search: object = "approximate",
        partitioner: object = "leiden",
        graph: object = "snn",
        merge: object = "modularity",
        stop: object = "auto",
        sample_size: int | None = 100_000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.whiten = whiten
        self.search = search
        self.partitioner = partitioner
        self.graph = graph
        self.merge = merge
        self.stop = stop
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def get_capabilities(self) -> Capabilities:
        prescaled_params = {"scale": False} if is_auto(self.scale) else {}
        return Capabilities(scales_input=True, prescaled_params=prescaled_params)

    def learn_rows(self, X: Data, kind: DataKind) -> Rows:
        self.encoder_, rows = CompactEncoder.fit_encode(X)
        return rows

    def sample_limit(self, rows: Rows) -> None:
        """Return None, because `find_clusters` samples the distinct rows."""

    def resolve_stages(self, stages: dict[str, Any], context: Context) -> None:
        """Store the stages. `find_clusters` resolves them on the embedded rows."""
        context.stages.update(stages)

    def find_clusters(self, context: Context) -> Ints:
        rows, notes = context.rows, context.notes
        sample = shuffle_distinct_rows(rows, self.sample_size)
        is_sampled = rows.shape[0] > len(sample) == self.sample_size
        sample = self._fit_embedding(rows, sample, notes)
        if is_sampled:
            sample = sample if self.n_clusters else self._include_remote_rows(rows, sample)
            self.sample_indices_ = np.sort(sample)
            counts = f"{len(sample):,} of the {rows.shape[0]:,}"
            notes.append(f"Clustered a sample of {counts} rows (sample_size).")
        points = self.embedding_.transform(rows, sample)
        hierarchy = self._build_hierarchy(evolve(context, rows=points, stages={}))
        self.modularity_gain_ = hierarchy.max_modularity - measure_null_modularity(points)
        self._fit_prototypes(points, hierarchy, rows)
        labels: Ints = self.labels_by_level_[self.level_].copy()
        if (n_found := labels.max() + 1) < (self.n_clusters or 1):
            warnings.warn(
                f"Found {n_found} of n_clusters={self.n_clusters} clusters, because the data has "
                "too few distinct rows. Decrease n_clusters.",
                ClusteringWarning,
                stacklevel=4,
            )
        counts = ", ".join(map(str, self.labels_by_level_.max(axis=1) + 1))
        notes.append(f"Chose {n_found:,} clusters among levels of {counts} in the neighbor graph.")
        return labels

    def place(self, rows: Rows) -> Floats:
        """Transform encoded rows to the space in which distances are measured.

        Parameters
        ----------
        rows : array or CSR array of shape (n_samples, n_features)

        Returns
        -------
        float array of shape (n_samples, n_components)
        """
        return self.embedding_.transform(rows).astype(np.float64)

    def label_rows(self, rows: Rows) -> Ints:
        labels: Ints = self.prototype_levels_[self.level_, self._find_prototypes(rows)]
        return labels

    def predict_levels(self, X: Data) -> Ints:
        """Assign each row of `X` to a cluster at every level.

        Parameters
        ----------
        X : array, sparse matrix or data frame

        Returns
        -------
        int array of shape (n_levels, n_samples)
        """
        check_is_fitted(self)
        with self.using_processors(X):
            return self.prototype_levels_[:, self._find_prototypes(self.encode(X))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _fit_embedding(self, rows: Rows, sample: Ints, notes: list[str]) -> Ints:
        """Fit the embedding without the extreme rows, and return the indices of the graph's rows.

        These include the extreme rows only if there are enough to form a cluster. If `n_clusters`
        is set, they never do, because such a cluster would count toward it.
        """
        regular = sample
        if not uses_angles(rows, sample, self.scale):
            regular = sample[~flag_extreme_rows(rows, sample)]
        self.embedding_ = fit_embedding(rows, regular, self.scale, notes, self.whiten)
        self.scale_ = self.embedding_.scale
        n_extreme = len(sample) - len(regular)
        if n_extreme and (self.n_clusters or n_extreme <= N_SHARED_NEIGHBORS):
            count, sample = format_count(n_extreme, "row"), regular
            notes.append(f"Excluded {count} with extreme values from the fit.")
        return sample

    def _include_remote_rows(self, rows: Rows, sample: Ints) -> Ints:
        """Replace the end of `sample` with the other rows that are farthest from its start.

        A rare cluster is among those. The second nearest distance is used, so that one sampled row
        does not hide its cluster.
        """
        if (count := int(REMOTE_FRACTION * len(sample))) < N_SHARED_NEIGHBORS:
            return sample
        references = self.embedding_.transform(rows, sample[:count])
        distances = self._search_points(rows, references, 2).distances[:, 1]
        distances[sample[:-count]] = -1
        remote = np.argpartition(distances, -count)[-count:]
        sample = np.append(sample[:-count], remote[shuffle_distinct_rows(rows[remote], None)])
        if self.embedding_.scaling is None:
            return sample
        is_extreme = flag_extreme_rows(rows, sample)
        return sample[~is_extreme] if is_extreme.sum() <= N_SHARED_NEIGHBORS else sample

    def _build_hierarchy(self, context: Context) -> Hierarchy:
        with current_context.set(context):
            context.stages["similarity"] = Euclidean()
            super().resolve_stages(self.stages_, context)
            self.stages_ = {name: context.stages[name] for name in self.stage_slots}
            levels, level, _ = hierarchy = build_hierarchy(context)
            if levels.min() < 0:  # the stopping rule labeled noise
                return hierarchy
            is_angular = self.embedding_.scaling is None
            return hierarchy._replace(levels=refine_levels(context.rows, levels, level, is_angular))

    def _fit_prototypes(self, points: Floats, hierarchy: Hierarchy, rows: Rows) -> None:
        """Label all `rows` by local means of `points`, and keep the means that label any row."""
        self.prototypes_, members = fit_pooled_means(points, hierarchy.levels[-1] + 1)
        levels = hierarchy.levels[:, members]
        is_used, nearest = np.zeros(len(self.prototypes_), bool), self._find_prototypes(rows)
        is_used[nearest] = True
        levels = np.array([normalize_labels(labels) for labels in levels[:, is_used]])
        _, distinct, inverse = np.unique(levels.max(axis=1), return_index=True, return_inverse=True)
        self.prototypes_, self.prototype_levels_ = self.prototypes_[is_used], levels[distinct]
        self.labels_by_level_ = self.prototype_levels_[:, (np.cumsum(is_used) - 1)[nearest]]
        self.level_ = int(inverse[hierarchy.level])

    def _find_prototypes(self, rows: Rows) -> Ints:
        return self._search_points(rows, self.prototypes_, 1).indices[:, 0]

    def _search_points(self, rows: Rows, points: Floats, n_neighbors: int) -> Nearest:
        """Find the nearest `points` of `rows`, which are embedded a block at a time."""

        def search_chunk(start: int, stop: int) -> Nearest:
            queries = self.embedding_.transform(rows[start:stop])
            return find_nearest_points(queries, points, n_neighbors)

        chunk_size = block_rows(4 * MAX_COMPONENTS)
        chunks = map_chunks(search_chunk, rows.shape[0], chunk_size, "Searching rows")
        return Nearest(*map(np.concatenate, zip(*chunks, strict=True)))
