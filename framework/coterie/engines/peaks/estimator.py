"""The estimator of the peaks engine."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, cast

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from coterie.arrays import Data, Floats, Ints, Rows
from coterie.base.capabilities import Capabilities
from coterie.base.clusterer import Clusterer
from coterie.base.composition import Slot, StageSpec
from coterie.compute import using_threads
from coterie.data import DataKind
from coterie.engines.peaks.labeling import assign_to_centers
from coterie.engines.peaks.selection import CenterSelector
from coterie.engines.peaks.weighting import as_weights, merge_duplicates
from coterie.errors import ClusteringWarning, DataError
from coterie.parameters import FLAG, Rule
from coterie.preprocessing import ColumnScaling
from coterie.stages.base import Context, resolve_stage
from coterie.stages.potentials import Potential
from coterie.stages.similarities import DataDependent, Similarity, prepared
from coterie.stages.similarities.protocol import can_scale_columns
from coterie.stages.stopping import NClusters


class Peaks(Clusterer):
    """Select the row of highest potential as a center, suppress its neighborhood, and repeat.

    Each row is assigned to the nearest center, with distances measured in that center's radii. When
    no potential remains, the next peak is the row farthest from all centers, so `n_clusters` is
    always reached if there are that many distinct rows.

    Parameters
    ----------
    similarity : stage, default "euclidean"
        The distance between rows.
    potential : stage, default "gaussian"
        The score of each row as a center.
    stop : stage, default "auto"
        The stopping rule. "auto" is "n-clusters" if `n_clusters` is given, else "threshold".
    normalize : bool, default True
        Scale each numeric feature to [0, 1] by its training range. This is skipped for a similarity
        that does not allow column scaling, such as "cosine".
    n_clusters : int, optional
        The number of centers to select.
    sample_size : int, optional
        The maximum number of rows among which centers are selected.
    random_state : int, default 0
        The seed for sampling. A fit with a given radius and no `sample_size` does not sample.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    labels_ : int array
        Clusters are numbered in selection order. A row with similarity 0 to all centers has -1.
    center_indices_ : int array
        The row indices of the centers in the training data.
    cluster_centers_ : matrix
        The centers, in the original units for numeric data, and encoded otherwise.
    center_potentials_ : float array
        The potential of each center when it was selected.
    center_radii_ : float array
        The radius of each center, or 1 if the radius is per feature.
    distinct_rows_ : matrix
        The distinct training rows, scaled. A model file omits them unless the similarity is
        `DataDependent`.
    distinct_weights_ : float array
        The total weight of each distinct row.
    row_codes_ : int array
        For each training row, its index in `distinct_rows_`, or -1 if its weight is 0.

    Examples
    --------
    >>> baskets = [{"a", "b"}, {"a", "b", "c"}, {"x", "y"}, {"x", "y", "z"}]
    >>> Peaks(similarity="jaccard", n_clusters=2).fit_predict(baskets)
    array([0, 0, 1, 1])
    """

    stage_slots = {
        "similarity": Slot("similarity"),
        "potential": Slot("potential"),
        "stop": Slot("peak-stop", auto="threshold", shorthands={"n_clusters": "n_clusters"}),
    }
    rules: ClassVar[Mapping[str, Rule]] = {"normalize": FLAG}

    center_indices_: Ints
    center_potentials_: Floats
    center_radii_: Floats
    cluster_centers_: Rows
    distinct_rows_: Rows
    distinct_weights_: Floats
    row_codes_: Ints
    scaling_: ColumnScaling | None

    def __init__(
        self,
        *,
        similarity: StageSpec = "euclidean",
        potential: StageSpec = "gaussian",
        stop: StageSpec = "auto",
        normalize: bool = True,
        n_clusters: int | None = None,
        sample_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.similarity = similarity
        self.potential = potential
        self.stop = stop
        self.normalize = normalize
        self.n_clusters = n_clusters
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Select the centers and assign the rows to them.

        Parameters
        ----------
        X : array-like, data frame or sequence of sets
            The rows, in a form that the similarity accepts.
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight w counts as w copies of that row.

        Returns
        -------
        self
        """
        return self._fit(X, None if sample_weight is None else as_weights(sample_weight, X))

    def get_capabilities(self) -> Capabilities:
        capabilities = super().get_capabilities()
        if capabilities.scales_input:  # the similarity needs unscaled columns
            return capabilities
        scaling = "minmax" if self.normalize else None
        return evolve(capabilities, scales_input=self.normalize, fixed_scaling=scaling)

    def resolve_stages(self, stages: dict[str, Any], context: Context) -> None:
        """Defer resolution to `find_clusters`, because automatic values depend on the scaling."""
        context.stages.update(stages)

    def resolve_potential(self, potential: Potential, context: Context) -> Potential:
        """Resolve the automatic parameters of the potential.

        Parameters
        ----------
        potential : Potential
        context : Context
            Holds the scaled, distinct rows and the prepared similarity.

        Returns
        -------
        Potential
        """
        return cast(Potential, resolve_stage(potential, context))

    def fit_scaling(self, rows: Floats) -> ColumnScaling:
        """Fit the scaling that `normalize` requests.

        Parameters
        ----------
        rows : matrix of shape (n_rows, n_features)
            The distinct rows.

        Returns
        -------
        ColumnScaling
        """
        return ColumnScaling.from_range(rows)

    def learn_rows(self, X: Data, kind: DataKind) -> Rows:
        if kind == DataKind.PRECOMPUTED and issparse(X):
            raise DataError(
                f"{type(self).__name__} needs the distance from each center to every row, and this "
                "matrix is sparse. Pass a dense one, or use 'agglomeration'."
            )
        return super().learn_rows(X, kind)

    def find_clusters(self, context: Context) -> Ints:
        rows, firsts, weights, self.row_codes_ = merge_duplicates(context.rows, context.weights)
        can_scale = can_scale_columns(self.stages_["similarity"])
        self.scaling_ = self.fit_scaling(rows) if self.normalize and can_scale else None
        self.distinct_rows_ = self.scaling_.transform(rows) if self.scaling_ else rows.copy()
        self.distinct_weights_ = weights

        scaled_context = evolve(context, rows=self.distinct_rows_, weights=weights)
        similarity = self._resolve_scaled_stages(scaled_context)
        selector = self._make_selector(similarity)
        centers = selector.select_centers()
        indices, sample = firsts[centers.indices], self.sample_indices_
        self.center_indices_ = indices if sample is None else sample[indices]
        self.cluster_centers_ = context.rows[indices]
        self.center_potentials_ = centers.potentials
        self.center_radii_ = selector.field.radii(centers.indices)
        self._report_center_count()

        labels = self._assign_labels(selector.rows, similarity)
        # An empty set has similarity 0 to itself, but as a center it is in its own cluster.
        labels[centers.indices] = np.arange(len(indices))
        labels = labels[self.row_codes_]
        if len(unweighted := np.flatnonzero(self.row_codes_ < 0)):
            unweighted_rows = self.place(context.rows[unweighted])
            labels[unweighted] = self._assign_labels(unweighted_rows, similarity)
        return labels

    def label_rows(self, rows: Rows) -> Ints:
        return self._assign_labels(self.place(rows), self._prepare_similarity())

    @property
    def initial_potentials_(self) -> Floats:
        """The potential of each clustered row before selection. Access takes quadratic time."""
        return self._compute_row_potentials(CenterSelector.compute_initial_potentials)

    @property
    def final_potentials_(self) -> Floats:
        """The potential of each clustered row after selection. Access takes quadratic time."""
        return self._compute_row_potentials(CenterSelector.compute_final_potentials)

    def unsaved_attributes(self) -> tuple[str, ...]:
        """Return the attributes that a model file omits because `predict` does not need them."""
        return () if isinstance(self.stages_["similarity"], DataDependent) else ("distinct_rows_",)

    def _compute_row_potentials(self, compute: Callable[[CenterSelector], Floats]) -> Floats:
        check_is_fitted(self)
        if not hasattr(self, "distinct_rows_"):
            raise AttributeError("A loaded model holds no training rows. Fit the model again.")
        with using_threads(self.n_jobs):
            values = compute(self._make_selector(self._prepare_similarity()))
        return np.where(self.row_codes_ < 0, 0.0, values[self.row_codes_])

    def _resolve_scaled_stages(self, context: Context) -> Similarity:
        """Resolve the stages on the scaled rows, and return the prepared similarity."""
        stages = self.stages_
        super().resolve_stages({name: stages[name] for name in ("similarity", "stop")}, context)
        similarity = self._prepare_similarity()
        context = evolve(context, stages=stages | {"similarity": similarity})
        stages["potential"] = self.resolve_potential(stages["potential"], context)
        return similarity

    def _prepare_similarity(self) -> Similarity:
        similarity: Similarity = self.stages_["similarity"]
        # A loaded model has training rows only if the similarity needs them.
        needs_rows = isinstance(similarity, DataDependent)
        return prepared(similarity, self.distinct_rows_) if needs_rows else similarity

    def _make_selector(self, similarity: Similarity) -> CenterSelector:
        potential = self.stages_["potential"]
        rows = potential.stretch(self.distinct_rows_)
        field = potential.field(rows, self.distinct_weights_, similarity)
        return CenterSelector(field, rows, similarity, self.stages_["stop"])

    def place(self, rows: Rows) -> Rows:
        """Transform rows to the space in which distances are measured.

        Parameters
        ----------
        rows : matrix or CSR array
            Encoded rows.

        Returns
        -------
        matrix or CSR array
            The rows, scaled and divided by any per-feature radii.
        """
        return self.stages_["potential"].stretch(self.scale_rows(rows))

    def scale_rows(self, rows: Rows) -> Rows:
        """Return encoded `rows` in the units of `distinct_rows_`."""
        return self.scaling_.transform(rows) if self.scaling_ else rows

    def _assign_labels(self, transformed_rows: Rows, similarity: Similarity) -> Ints:
        centers = self.place(self.cluster_centers_)
        return assign_to_centers(similarity, transformed_rows, centers, self.center_radii_)

    def _report_center_count(self) -> None:
        if n_zero_potential := np.count_nonzero(self.center_potentials_[1:] == 0):
            self.notes_.append(
                f"No potential remained for the last {n_zero_potential} of the centers, so each is "
                "the row farthest from the previous centers. Decrease the radius to avoid this."
            )
        stop, n_centers = self.stages_["stop"], len(self.center_potentials_)
        if isinstance(stop, NClusters) and n_centers < stop.n_clusters:
            message = (
                f"Found {n_centers} of the {stop.n_clusters} requested clusters, because every "
                "other row coincides with a center. Decrease n_clusters."
            )
            warnings.warn(message, ClusteringWarning, stacklevel=5)
