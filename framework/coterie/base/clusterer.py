"""The base class of every estimator: validation, input conversion, sampling and prediction."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from coterie import partitioned
from coterie.arrays import Data, Floats, Ints, Rows
from coterie.base.capabilities import Capabilities
from coterie.base.composition import (
    Slot,
    build_similarity,
    build_stages,
    get_data_kind,
    get_default_params,
    get_nested_params,
    require_known,
    with_setting,
)
from coterie.compute import subsample_indices, using_threads
from coterie.compute.devices import find_device, using_device
from coterie.compute.sampling import sample_by_weight
from coterie.data import (
    ENCODERS,
    DataKind,
    Encoder,
    Schema,
    get_column_names,
    match_columns,
    normalize_input,
)
from coterie.data.containers import is_raw_frame
from coterie.data.forms import require_rows
from coterie.data.summary import DataSummary
from coterie.errors import CoterieError, DataError
from coterie.parameters import COUNT, NONE, Number, Rule
from coterie.stages.base import Context, current_context, resolve_stage
from coterie.stages.similarities.protocol import can_scale_columns

SHARED_RULES = {
    "n_clusters": COUNT | NONE,
    "n_jobs": COUNT | Number(at_most=-1, whole=True) | NONE,
    "sample_size": COUNT | NONE,
}


def define_if[Method](check: Callable[[Any], bool]) -> Callable[[Method], Method]:
    """Return scikit-learn's `available_if` decorator, typed to preserve the method's signature."""
    decorator: Callable[[Method], Method] = available_if(check)
    return decorator


class Clusterer(ClusterMixin, BaseEstimator):
    """A scikit-learn clusterer whose parameters may be stages.

    A subclass takes ``n_clusters``, ``random_state`` and ``n_jobs``, and implements
    `find_clusters`. If it also implements `label_rows`, it has `predict`. If it takes
    ``sample_size``, it is fitted on at most that many rows, and predicts the labels of the others.

    Attributes
    ----------
    labels_ : int array
        The cluster of each row, or -1 for a row that is in no cluster.
    n_clusters_ : int
    stages_ : dict
        The stages, with their automatic values resolved.
    notes_ : list of str
        The automatic decisions of the fit, with their reasons.
    sample_indices_ : int array or None
        The indices of the rows that were clustered, if they are a sample.
    schema_ : Schema or None
        The column roles that were inferred for a data frame.
    summary_ : DataSummary or None
        The distribution of each training column, for `coterie.detect_drift`.
    n_features_in_ : int
        The number of columns that were clustered on. It is not set for baskets.
    feature_names_in_ : array of str
        The names of those columns, if they have names.
    """

    stage_slots: ClassVar[Mapping[str, Slot]] = {}
    """The parameters that take stages, in the order in which they are resolved."""

    rules: ClassVar[Mapping[str, Rule]] = {}
    """The valid values of the other parameters."""

    data_kind: ClassVar[DataKind] = DataKind.NUMERIC
    """The kind of encoded rows, unless a similarity stage determines it."""

    n_clusters: int | None
    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    encoder_: Encoder
    labels_: Ints
    n_clusters_: int
    notes_: list[str]
    sample_indices_: Ints | None
    schema_: Schema | None = None
    stages_: dict[str, Any]
    summary_: DataSummary | None = None

    def find_clusters(self, context: Context) -> Ints:
        """Cluster ``context.rows``, and store the fitted attributes that `label_rows` needs.

        Parameters
        ----------
        context : Context

        Returns
        -------
        labels : int array
        """
        raise NotImplementedError

    def label_rows(self, rows: Rows) -> Ints:
        """Assign new rows to the fitted clusters.

        Parameters
        ----------
        rows : array or CSR array
            Rows as `encode` returns them.

        Returns
        -------
        labels : int array
        """
        raise NotImplementedError

    def refine_labels(self, context: Context, labels: Ints) -> Ints:
        """Revise the fit after all rows are labeled, including those outside the sample.

        Parameters
        ----------
        context : Context
            It has all rows, and no stages. Notes are appended to ``notes_``.
        labels : int array

        Returns
        -------
        labels : int array
            By default, `labels`.
        """
        return labels

    def learn_rows(self, X: Data, kind: DataKind) -> Rows:
        """Fit ``encoder_``, and encode the training data.

        Parameters
        ----------
        X : array, CSR matrix, DataFrame or baskets
            The training features, as `select_features` returns them.
        kind : DataKind

        Returns
        -------
        rows : array or CSR array
        """
        self.encoder_, rows = ENCODERS[kind].fit_encode(X)
        return rows

    def encode(self, X: Data) -> Rows:
        """Convert new data to the rows that the stages receive.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets

        Returns
        -------
        rows : array or CSR array
        """
        return self.encoder_.encode(self.select_features(X))

    def select_features(self, X: Data) -> Data:
        """Select the columns that the model was fitted on, and convert them as in `fit`.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets
            The columns of a data frame are matched by name.

        Returns
        -------
        features : array, CSR matrix, DataFrame or baskets
            In their original units.
        """
        if self.schema_ is not None:
            return self.schema_.transform(X)
        return match_columns(X, getattr(self, "feature_names_in_", None))

    def should_infer_roles(self) -> bool:
        """Return whether `fit` infers the roles of a data frame's columns."""
        return get_data_kind(self) != DataKind.PRECOMPUTED

    def sample_limit(self, rows: Rows) -> int | None:
        """Return the maximum number of `rows` to cluster, or None for all of them."""
        return getattr(self, "sample_size", None)

    def resolve_stages(self, stages: dict[str, Any], context: Context) -> None:
        """Resolve the automatic values of each stage, and store it in ``context.stages``.

        Parameters
        ----------
        stages : dict of str to stage
        context : Context
        """
        for name, stage in stages.items():
            context.stages[name] = resolve_stage(stage, context)

    def is_replayable(self) -> bool:
        """Return whether the values that the fit chose for "auto" parameters reproduce it."""
        return True

    def get_capabilities(self) -> Capabilities:
        """Return the input that this estimator accepts, and the preparation that it does itself."""
        kind, similarity = get_data_kind(self), build_similarity(self)
        has_distance = kind == DataKind.NUMERIC and similarity is not None
        return Capabilities(
            data_kind=kind,
            takes_missing_values=kind in (DataKind.SETS, DataKind.MIXED),
            scales_input=has_distance and not can_scale_columns(similarity),
        )

    def fit(self, X: Data, y: object = None) -> Self:
        """Find the clusters in `X`.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets
            The columns of a data frame get the roles that ``coterie cluster`` infers, so that
            identifiers are ignored and formatted numbers are parsed. ``notes_`` reports both.
        y : ignored

        Returns
        -------
        self
        """
        return self._fit(X, None)

    @define_if(lambda self: type(self).label_rows is not Clusterer.label_rows)
    def predict(self, X: Data) -> Ints:
        """Assign each row of `X` to a cluster.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets
            The columns of a data frame are matched by name.

        Returns
        -------
        labels : int array
            The cluster of each row, or -1 for a row that fits no cluster.
        """
        check_is_fitted(self)
        if partitioned.is_partitioned(X):
            lazy_labels: Ints = partitioned.predict(self, X)
            return lazy_labels
        with self.using_processors(X):
            return self._predict_rows(self.encode(X))

    @contextmanager
    def using_processors(self, X: Data) -> Iterator[None]:
        """Compute on `n_jobs` threads and on the device of `X` within a ``with`` block.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets
            If it is on a device, such as a GPU, neighbor searches and potentials run there.
        """
        with using_threads(self.n_jobs), using_device(find_device(X)):
            yield

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; with `deep`, also those of the stages, such as ``test__alpha``."""
        if not deep:  # scikit-learn would inspect the constructor's signature on every call
            return {name: getattr(self, name) for name in sorted(get_default_params(type(self)))}
        params: dict[str, Any] = super().get_params(deep)  # type: ignore[no-untyped-call]
        return params | get_nested_params(self)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``test__alpha`` works whether ``test`` is a name, a dict or a stage."""
        defaults = get_default_params(type(self))
        for path in sorted(params, key=lambda path: path.count("__")):
            name, _, rest = path.partition("__")
            require_known({name: None}, defaults, type(self).__name__)
            value = with_setting(getattr(self, name), rest, params[path]) if rest else params[path]
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        with suppress(CoterieError, AttributeError):  # `fit` reports an invalid similarity
            kind, input_tags = get_data_kind(self), tags.input_tags
            input_tags.allow_nan = input_tags.string = kind in (DataKind.SETS, DataKind.MIXED)
            input_tags.sparse = kind in (DataKind.SETS, DataKind.NUMERIC)
            input_tags.pairwise = input_tags.positive_only = kind == DataKind.PRECOMPUTED
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def _fit(self, X: Data, weights: Floats | None) -> Self:
        for name, rule in {**SHARED_RULES, **self.rules}.items():
            if hasattr(self, name):
                rule.check(name, getattr(self, name))
        stages = build_stages(self)
        if partitioned.is_partitioned(X):
            if weights is not None:
                raise DataError("sample_weight needs data in memory, and this is partitioned.")
            return partitioned.fit(self, X)
        processors, X = self.using_processors(X), normalize_input(X)
        require_rows(X)
        # Reset the fitted attributes, so that a failed fit leaves the estimator unfitted.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        notes: list[str] = []
        if is_raw_frame(X) and self.should_infer_roles():
            self.schema_, X, notes = Schema.fit_transform(X)
        with processors:
            rows = self.learn_rows(X, get_data_kind(self))
            self._record_columns(X)
            seed = _resolve_seed(self.random_state)
            context = Context(rows, weights, self.n_clusters, seed, notes=notes)
            labels = self._fit_rows(context, stages)
        self.labels_ = labels
        self.n_clusters_ = int(labels.max()) + 1
        return self

    def _record_columns(self, X: Data) -> None:
        if self.encoder_.n_columns is not None:
            self.n_features_in_ = self.encoder_.n_columns
        if (names := get_column_names(X)) is not None:
            self.feature_names_in_ = names
        is_nested_fit = current_context.get(None) is not None
        if not is_nested_fit and get_data_kind(self) != DataKind.PRECOMPUTED:
            self.summary_ = DataSummary.from_data(X)

    def _fit_rows(self, full_context: Context, stages: dict[str, Any]) -> Ints:
        return self._fit_sample(full_context, stages)

    def _fit_sample(
        self, full_context: Context, stages: dict[str, Any], required: Ints | None = None
    ) -> Ints:
        """Cluster a sample that includes the rows `required`, and return the labels of all rows."""
        self.stages_ = stages  # `sample_limit` reads the unresolved stages
        context, sample = self._sample_context(full_context, required)
        self.sample_indices_ = sample
        self.resolve_stages(stages, context)
        self.stages_, self.notes_ = context.stages, context.notes
        with current_context.set(context):
            labels = self.find_clusters(context)
        if sample is not None:
            sample_labels, labels = labels, self.label_rows(full_context.rows)
            labels[sample] = sample_labels
        return self.refine_labels(full_context, labels)

    def _limit_rows(self, rows: Rows) -> Rows:
        """Return rows of `learn_rows` as `encode` returns them after the fit."""
        return rows

    def _predict_rows(self, rows: Rows) -> Ints:
        return self.label_rows(rows)

    def _sample_context(
        self, context: Context, required: Ints | None
    ) -> tuple[Context, Ints | None]:
        """Return a new context of the rows to cluster, and their indices if they are a sample."""
        rows, weights, notes, sample = context.rows, context.weights, [*context.notes], None
        n_rows = rows.shape[0]
        n_fitted = min(n_rows, self.sample_limit(rows) or n_rows)
        if (self.n_clusters or 1) > n_fitted:
            raise DataError(
                f"n_clusters={self.n_clusters} is more than the number of rows to cluster "
                f"(n_samples={n_fitted}). Decrease n_clusters."
            )
        if n_fitted < n_rows:
            if weights is None:
                sample = np.sort(subsample_indices(n_rows, n_fitted, context.rng("sample")))
                sample = sample if required is None else np.union1d(sample, required)
            else:
                sample, weights = sample_by_weight(weights, n_fitted, context.rng("sample"))
            rows, counts = rows[sample], f"{len(sample):,} of the {n_rows:,}"
            notes.append(f"Clustered a sample of {counts} rows (sample_size).")
        return Context(rows, weights, self.n_clusters, context.seed, notes=notes), sample


def _resolve_seed(random_state: object) -> int:
    if isinstance(random_state, np.random.RandomState | None):
        return int(check_random_state(random_state).randint(2**31))
    Number(at_least=0, whole=True).check("random_state", random_state)
    assert isinstance(random_state, Integral)
    return int(random_state)
