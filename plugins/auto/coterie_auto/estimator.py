"""The estimator that selects a clustering method from the type of the data."""

from functools import cache, partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from attrs import evolve
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

import coterie
from coterie import Capabilities, Wrapped
from coterie.arrays import Data, Floats, Ints
from coterie.compute import sample_clusters
from coterie.data import DataKind, are_flags
from coterie.errors import DataError, ParameterError
from coterie.messages import format_count
from coterie.parameters import AUTO, COUNT, FLAG, NONE, OneOf, is_auto
from coterie.preprocessing import ScaleSetting
from coterie.stages import Context
from coterie.tables import Preparation, TableClusterer
from coterie_auto.graph.embedding import fit_embedding, is_wide
from coterie_auto.graph.rows import shuffle_distinct_rows
from coterie_auto.inputs import (
    NumericColumns,
    NumericImputer,
    PassthroughEncoder,
    find_numeric_columns,
    has_values,
)
from coterie_auto.levels import find_coarser_levels
from coterie_auto.limits import ClusterLimits
from coterie_auto.mixed import CategoricalColumns, FittedMethod, choose_method
from coterie_auto.noise import NoiseClassifier, fit_noise
from coterie_auto.samples import MAX_TESTED_ROWS
from coterie_auto.selection import GRAPH, NUMERIC, choose_numeric_method

LATENT = "latent-class"
UNASSIGNED_PENALTY = 100  # in log density; it ranks a row of -1 below the tails of the clusters


class AutoClustering(coterie.Clusterer):
    """Clusters numeric, categorical, mixed or basket data without tuning. Cells may be missing.

    Numeric data is clustered by "auto-numeric" or "auto-graph", and categories and baskets by
    "latent-class". The evidence in the data decides, and ``notes_`` reports it. Data without
    cluster structure results in one cluster. A row that is far from its nearest cluster, or that
    has no known cell, is labeled -1.

    Parameters
    ----------
    n_clusters : int, optional
    method : str, default="auto"
        The name of any registered algorithm. Other algorithms than those three get the
        preparation that `coterie.TableClusterer` gives them.
    scale : bool, "auto" or "log", default="auto"
        Whether numeric columns are standardized. Latent classes are invariant to units.
    detect_noise : bool, default=False
        Whether background noise in the numeric columns is excluded from the fit, and labeled -1.
    sample_size : int, None or "auto", default="auto"
        The maximum number of rows to fit on. The labels of the others are predicted. "auto" uses
        the default of the selected method.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        The number of threads. By default, all cores are used.

    Attributes
    ----------
    labels_by_level_ : int array of shape (n_levels, n_samples)
        Up to six nested partitions, from coarse to fine. One of them is ``labels_``.
    method_ : str
        The name of the selected method.
    model_ : estimator
        The fitted estimator of that method.
    scale_ : bool, str or None
        For numeric data, whether the columns were standardized.
    numbers_ : NumericImputer, NumericColumns, CategoricalColumns or None
        The conversion of a table to the input of ``model_``.
    cluster_levels_ : int array of shape (n_levels, n_clusters) or None
        For "auto-numeric", the label of each cluster at each level.
    limits_ : ClusterLimits or None
        The range of each numeric column beyond which a row is too far from a cluster.
    noise_ : NoiseClassifier or None
    fitted_rows_ : int array or None
        If there is noise, the indices of the other rows, which ``model_`` was fitted on.

    Examples
    --------
    >>> rows = [["a", "x", "p"]] * 30 + [["b", "y", "q"]] * 20
    >>> model = AutoClustering().fit(rows)
    >>> model.method_, model.n_clusters_
    ('latent-class', 2)
    """

    data_kind = DataKind.MIXED
    rules = {
        "scale": FLAG | AUTO | OneOf("log"),
        "detect_noise": FLAG,
        "sample_size": COUNT | NONE | AUTO,
    }

    method_: str
    model_: Any
    numbers_: NumericImputer | NumericColumns | CategoricalColumns | None
    cluster_levels_: Ints | None = None
    limits_: ClusterLimits | None = None
    noise_: NoiseClassifier | None = None
    fitted_rows_: Ints | None = None
    sample_size_: int | None
    scale_: bool | str | None = None

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "auto",
        scale: ScaleSetting = "auto",
        detect_noise: bool = False,
        sample_size: int | Literal["auto"] | None = "auto",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.scale = scale
        self.detect_noise = detect_noise
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def get_capabilities(self) -> Capabilities:
        prescaled_params = {"scale": False} if is_auto(self.scale) else {}
        capabilities = super().get_capabilities()
        return evolve(capabilities, scales_input=True, prescaled_params=prescaled_params)

    def get_wrapped(self) -> Wrapped:
        return Wrapped(self.model_, self.prepare)

    def is_replayable(self) -> bool:
        if self.method_ == GRAPH:
            return not self.model_.whiten and self.model_.n_clusters == self.n_clusters
        return not isinstance(self.numbers_, CategoricalColumns)

    def learn_rows(self, X: Data, kind: DataKind) -> Data:
        self.encoder_, rows = PassthroughEncoder.fit_encode(X)
        return rows

    def sample_limit(self, rows: Data) -> None:
        """Return None, because the selected method draws the sample."""

    def find_clusters(self, context: Context) -> Ints:
        rows = context.rows
        if self.detect_noise:
            self.noise_, self.fitted_rows_ = fit_noise(context, self.scale)
        if self.fitted_rows_ is not None:
            context = evolve(context, rows=rows.iloc[self.fitted_rows_])
        fitted, notes = self._select_method(context)
        self.method_, self.model_, self.numbers_ = fitted.name, fitted.model, fitted.imputer
        if isinstance(self.numbers_, NumericColumns) and self.numbers_.embedding:
            self.scale_ = self.numbers_.embedding.scale
        elif hasattr(self.model_, "scale_"):  # a recipe would take None as the value of `scale`
            self.scale_ = self.model_.scale_
        context.notes.extend([*fitted.notes, *filter(None, notes), *self.model_.notes_])
        self.sample_size_ = getattr(self.model_, "sample_size", None)
        self.sample_indices_ = getattr(self.model_, "sample_indices_", None)
        if self.method_ == NUMERIC and self.model_.n_clusters_ > 2:
            points = self._convert_rows(context.rows)
            self.cluster_levels_ = find_coarser_levels(self.model_, points)
        labels = self._restore_noise(self.model_.labels_, rows.shape[0])
        if self.fitted_rows_ is not None and self.sample_indices_ is not None:
            self.sample_indices_ = self.fitted_rows_[self.sample_indices_]
        self.limits_ = self._fit_limits(rows, labels)
        masked = self.limits_.mask_labels(rows, labels) if self.limits_ else labels
        if n_masked := int(np.count_nonzero(masked != labels)):
            count = format_count(n_masked, "row")
            context.notes.append(f"Labeled {count} -1, as far from every cluster or empty.")
        return masked

    @property
    def labels_by_level_(self) -> Ints:
        """Up to six nested partitions of shape (n_levels, n_samples), from coarse to fine."""
        if self.method_ == GRAPH:
            levels = self._restore_noise(self.model_.labels_by_level_, len(self.labels_))
            return np.where(self.labels_ < 0, -1, levels)
        return self._expand_levels(self.labels_)

    def predict_levels(self, X: Data) -> Ints:
        """Assign each row of `X` to a cluster at every level of ``labels_by_level_``.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets

        Returns
        -------
        int array of shape (n_levels, n_samples)
        """
        check_is_fitted(self)
        with self.using_processors(X):
            if self.method_ == GRAPH:
                rows = self.encode(X)
                levels = self.model_.predict_levels(self._convert_rows(rows))
                return np.where(self._mask_labels(rows, levels[self.model_.level_]) < 0, -1, levels)
            return self._expand_levels(self.predict(X))

    def label_rows(self, rows: Data) -> Ints:
        return self._mask_labels(rows, self.model_.predict(self._convert_rows(rows)))

    def predict_proba(self, X: Data) -> Floats:
        """Estimate the probability that each row of `X` belongs to each cluster.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets

        Returns
        -------
        probabilities : float array of shape (n_samples, n_clusters_)
            Each row sums to 1, and is highest for the cluster that `predict` returns. A row that
            `predict` labels -1 has equal probabilities.
        """
        self._require_method("predict_proba")
        with self.using_processors(X):
            rows = self.encode(X)
            probabilities: Floats = self.model_.predict_proba(self._convert_rows(rows))
            labels = self._mask_labels(rows, probabilities.argmax(axis=1))
        probabilities[labels < 0] = 1 / probabilities.shape[1]
        return probabilities

    def score_samples(self, X: Data) -> Floats:
        """Score how typical each row of `X` is of the clusters.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets

        Returns
        -------
        scores : float array of shape (n_samples,)
            The log density, up to a constant. It is 100 lower for a row that `predict` labels -1.
        """
        self._require_method("score_samples")
        with self.using_processors(X):
            rows = self.encode(X)
            converted = self._convert_rows(rows)
            labels = self._mask_labels(rows, self.model_.predict(converted))
            scores: Floats = self.model_.score_samples(converted)
        return scores - UNASSIGNED_PENALTY * (labels < 0)

    def prepare(self, X: Data) -> Data:
        """Convert new data to the input of ``model_``.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets

        Returns
        -------
        rows : array, CSR matrix, DataFrame or baskets
        """
        return self._convert_rows(self.encode(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _convert_rows(self, rows: Data) -> Data:
        return self.numbers_.transform(rows) if self.numbers_ else rows

    def _require_method(self, name: str) -> None:
        check_is_fitted(self)
        if not hasattr(self.model_, name):
            raise ParameterError(f"method={self.method_!r} has no {name}. Use method='auto'.")

    def _restore_noise(self, labels: Ints, n_rows: int) -> Ints:
        """Return the `labels` of ``model_`` with -1 for each row that it was not fitted on."""
        if self.fitted_rows_ is None:
            return labels
        restored = np.full((*labels.shape[:-1], n_rows), -1)
        restored[..., self.fitted_rows_] = labels
        return restored

    def _fit_limits(self, rows: Data, labels: Ints) -> ClusterLimits | None:
        if not isinstance(rows, pd.DataFrame) or self.method_ not in (NUMERIC, GRAPH, LATENT):
            return None
        if is_latent := self.method_ == LATENT:
            indices = [score.column_index for score in self.model_.encoder_.scores]
        else:
            indices = find_numeric_columns(rows)
        return ClusterLimits.from_data(rows, labels, indices, not is_latent) if indices else None

    def _mask_labels(self, rows: Data, labels: Ints) -> Ints:
        """Return `labels` with -1 for each of `rows` that is far, empty or noise."""
        if self.limits_:
            labels = self.limits_.mask_labels(rows, labels)
        return np.where(self.noise_.predict(rows), -1, labels) if self.noise_ else labels

    def _expand_levels(self, labels: Ints) -> Ints:
        if self.cluster_levels_ is None:
            return labels[None].copy()
        return np.where(labels < 0, -1, self.cluster_levels_[:, labels])

    def _select_method(self, context: Context) -> tuple[FittedMethod, list[str]]:
        """Fit the requested or the most suitable method, and return it with the reasons."""
        rows, notes = context.rows, list[str]()
        fit_method = partial(self._fit_method, context=context)
        fit_numeric = cache(partial(self._fit_numeric, context=context))
        is_table = isinstance(rows, pd.DataFrame)
        n_numeric = len(find_numeric_columns(rows)) if is_table else 0
        if self.method in (NUMERIC, GRAPH):
            if n_numeric or issparse(rows):
                return fit_numeric(self.method), notes
            raise DataError(
                f"method={self.method!r} requires numeric columns, and the data has none. "
                "Use method='auto'."
            )
        if not is_auto(self.method):
            return fit_method(self.method, rows), notes
        is_numeric = is_table and n_numeric == rows.shape[1] and not are_flags(rows)
        if not (is_numeric or (issparse(rows) and has_values(rows))):
            fit_latent = partial(fit_method, LATENT)
            fitted, note = choose_method(rows, partial(fit_numeric, NUMERIC), fit_latent)
            notes.append(note)
            if fitted.name == LATENT:
                return fitted, notes
        fitted, note = choose_numeric_method(rows, self.n_clusters, fit_numeric)
        return fitted, [*notes, note]

    def _fit_numeric(self, name: str, context: Context, **params: Any) -> FittedMethod:
        """Fit a method to the numeric columns, which are embedded if wide, and else imputed."""
        rows, notes = context.rows, list[str]()
        columns = NumericColumns.from_data(rows)
        matrix = columns.transform(rows)
        if not is_wide(matrix):
            return self._fit_narrow(name, np.asarray(matrix, np.float64), context, **params)
        if name == GRAPH:
            return self._fit_method(name, matrix, context, **params)._replace(imputer=columns)
        embedding = fit_embedding(matrix, shuffle_distinct_rows(matrix, None), self.scale, notes)
        columns = evolve(columns, embedding=embedding)
        fitted = self._fit_method(name, columns.transform(rows), context, scale=False)
        return fitted._replace(imputer=columns, notes=tuple(notes))

    def _fit_narrow(
        self, name: str, points: Floats, context: Context, **params: Any
    ) -> FittedMethod:
        """Fit a method and an imputer to `points`, the numeric columns of ``context.rows``."""
        if n_missing := np.count_nonzero(np.isnan(points)):
            imputer = NumericImputer.from_data(context.rows)
            note = f"Imputed missing cells ({n_missing:,}) by drawing from similar rows."
            fitted = self._fit_method(name, imputer.transform(context.rows), context, **params)
            return fitted._replace(imputer=imputer, notes=(note,))
        fitted = self._fit_method(name, points, context, **params)
        sample = sample_clusters(fitted.model.labels_, MAX_TESTED_ROWS)  # only new rows are imputed
        return fitted._replace(imputer=NumericImputer.from_data(context.rows.iloc[sample]))

    def _fit_method(self, name: str, data: Data, context: Context, **params: Any) -> FittedMethod:
        """Fit the algorithm `name`, with those of this estimator's parameters that it has."""
        defaults: dict[str, Any] = {"random_state": context.seed}
        if name in (NUMERIC, GRAPH):
            defaults["scale"] = self.scale
        if self.n_clusters is not None:
            params["n_clusters"] = self.n_clusters
        if not is_auto(self.sample_size):
            params["sample_size"] = self.sample_size
        known = coterie.make(name).get_params()
        model = coterie.make(name, **{k: v for k, v in defaults.items() if k in known} | params)
        if name not in (NUMERIC, GRAPH, LATENT):
            scale = {"auto": "auto", "log": "log", True: "standard", False: "none"}[self.scale]
            model = TableClusterer(model, preparation=Preparation(scale=scale))
        return FittedMethod(name, model.fit(data))
