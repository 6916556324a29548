"""An algorithm combined with the column roles and the preparation that a raw table needs."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from coterie.arrays import Data, Floats, Ints
from coterie.base.capabilities import Capabilities, Wrapped, get_capabilities
from coterie.base.clusterer import define_if
from coterie.base.composition import configure_estimator
from coterie.compute import count_clusters
from coterie.data import (
    DataKind,
    Schema,
    get_column_names,
    mark_typed,
    match_columns,
    normalize_input,
)
from coterie.data.conversion import cast_numbers
from coterie.data.forms import are_baskets, is_single_column
from coterie.data.roles import RoleSpec, is_baskets
from coterie.data.sheet import Sheet
from coterie.data.summary import DataSummary
from coterie.data.table import Table, build_table
from coterie.io.reading import build_matching_table
from coterie.parameters import is_auto
from coterie.preprocessing.preparation import Preparation
from coterie.recipes import make
from coterie.registry.records import stored
from coterie.tables.fitting import configure_preparation, fit_labels, get_categorical_arguments


@stored("table-clusterer")
class TableClusterer(ClusterMixin, BaseEstimator):
    """Cluster a raw table: infer its columns' roles, prepare them, and fit an algorithm.

    This is the model that ``coterie cluster`` fits and saves. It also exposes the fitted attributes
    of its algorithm, such as ``cluster_centers_``, which are in the units of `prepare`.

    Parameters
    ----------
    algorithm : str, dict or estimator
        Anything that `coterie.make` takes, or a scikit-learn clusterer.
    roles : dict of str to Role, optional
        Roles that override the inferred ones, or for an ordinal column a list of its values from
        the lowest. They are ignored for a `Table`, which has its own.
    preparation : Preparation, optional
        Its ``kind`` and ``sequences`` are replaced, according to the algorithm and the roles.

    Attributes
    ----------
    labels_ : int array
        The cluster of each row, or of each basket.
    n_clusters_ : int
    algorithm_, preparation_ : estimators
    columns_ : list of str
        All the training data's columns. An array must have these, or only those in ``roles_``.
    roles_ : dict of str to str
        The columns that new data must have.
    schema_ : Schema
        The roles and the category spellings that are applied to new data.
    summary_ : DataSummary or None
        The distribution of each training column, for `coterie.detect_drift`.
    notes_ : list of str
        The choices of the preparation and of the algorithm, with their reasons.

    Examples
    --------
    >>> frame = pd.DataFrame({"id": ["a1", "a2", "a3"], "spend": ["$10", "$12", "$1,250.50"]})
    >>> model = TableClusterer({"name": "kmeans", "n_clusters": 2}).fit(frame)
    >>> model.roles_
    {'spend': 'number'}
    >>> bool(model.predict(pd.DataFrame({"spend": [990]})) == model.labels_[2])
    True
    """

    algorithm_: Any
    preparation_: Preparation
    schema_: Schema
    summary_: DataSummary | None = None
    labels_: Ints
    n_clusters_: int
    notes_: list[str]

    def __init__(
        self,
        algorithm: Any = "auto",
        *,
        roles: Mapping[str, RoleSpec] | None = None,
        preparation: Preparation | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.roles = roles
        self.preparation = preparation

    def fit(self, X: Data, y: object = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : data frame, Table, array, sparse matrix or baskets
        y : ignored

        Returns
        -------
        self
        """
        algorithm = self._make_algorithm()
        capabilities = get_capabilities(algorithm)
        requested = self.preparation or Preparation()
        preparation = configure_preparation(requested, capabilities)
        if not is_auto(requested.scale):
            algorithm.set_params(**capabilities.prescaled_params)
        is_precomputed = capabilities.data_kind == DataKind.PRECOMPUTED
        features: Data
        if issparse(X) or (is_precomputed and isinstance(X, np.ndarray)):
            features, schema = X, Schema([], {}, {}, has_names=False)
        else:
            table = X if isinstance(X, Table) else build_table(Sheet.from_data(X), self.roles or {})
            has_names = isinstance(X, Table) or get_column_names(X) is not None
            features, preparation.sequences = table.frame, table.sequence_columns
            schema = Schema.from_features(
                features, table.columns, table.roles, has_names, table.levels
            )
        self.labels_ = fit_labels(algorithm, preparation.fit_transform(features))
        self.algorithm_, self.preparation_, self.schema_ = algorithm, preparation, schema
        if not is_precomputed:
            self.summary_ = DataSummary.from_data(features, preparation.sequences or ())
        self.n_clusters_ = count_clusters(self.labels_)
        self.notes_ = preparation.notes_ + getattr(algorithm, "notes_", [])
        return self

    @define_if(lambda self: hasattr(self._make_algorithm(), "predict"))
    def predict(self, X: Data) -> Ints:
        """Assign new rows to the clusters.

        Parameters
        ----------
        X : data frame, Table, array, sparse matrix or baskets
            Columns are matched by name.

        Returns
        -------
        int array
            The cluster of each row, or -1 if it has none.
        """
        prepared = self.prepare(X)
        prepared, params = get_categorical_arguments(self.algorithm_, prepared)
        return np.asarray(self.algorithm_.predict(prepared, **params), np.int64)

    @define_if(lambda self: hasattr(self._make_algorithm(), "predict_levels"))
    def predict_levels(self, X: Data) -> Ints:
        """Assign new rows to the clusters at every level of ``labels_by_level_``.

        Parameters
        ----------
        X : data frame, Table, array, sparse matrix or baskets
            Columns are matched by name.

        Returns
        -------
        int array of shape (n_levels, n_samples)
        """
        prepared = self.prepare(X)
        return np.asarray(self.algorithm_.predict_levels(prepared))

    @define_if(lambda self: hasattr(self._make_algorithm(), "predict_proba"))
    def predict_proba(self, X: Data) -> Floats:
        """Estimate the probability that each row belongs to each cluster.

        Parameters
        ----------
        X : data frame, Table, array, sparse matrix or baskets

        Returns
        -------
        float array of shape (n_samples, n_clusters_)
        """
        prepared = self.prepare(X)
        return np.asarray(self.algorithm_.predict_proba(prepared))

    @define_if(lambda self: hasattr(self._make_algorithm(), "score_samples"))
    def score_samples(self, X: Data) -> Floats:
        """Score how typical each row is of the clusters.

        Parameters
        ----------
        X : data frame, Table, array, sparse matrix or baskets

        Returns
        -------
        float array of shape (n_samples,)
            Higher for a more typical row.
        """
        prepared = self.prepare(X)
        return np.asarray(self.algorithm_.score_samples(prepared))

    def get_capabilities(self) -> Capabilities:
        """Declare that this model takes any table, and prepares it itself."""
        return Capabilities(data_kind=DataKind.MIXED, takes_missing_values=True, scales_input=True)

    def get_wrapped(self) -> Wrapped:
        """Return the fitted algorithm, and the function that prepares a table for it."""
        return Wrapped(self.algorithm_, self.prepare)

    def prepare(self, X: Data) -> Data:
        """Convert new rows to the input of the algorithm.

        Parameters
        ----------
        X : data frame, Table, array, sparse matrix or baskets
            Columns are matched by name.

        Returns
        -------
        DataFrame, array, sparse matrix or list of frozenset
        """
        frame = self.features(X)
        return self.preparation_.transform(frame)

    def features(self, X: Data) -> Data:
        """Select the model's columns, in their own units and with the training spellings.

        Parameters
        ----------
        X : data frame, Table, array, sparse matrix or baskets
            Columns are matched by name.

        Returns
        -------
        DataFrame
            `X` itself, if the model was fitted on a sparse or a precomputed matrix.
        """
        check_is_fitted(self)
        schema = self.schema_
        if not schema.roles:
            return X
        if is_baskets(schema.roles):
            frame = self._read_baskets(X).frame.set_axis(list(schema.spellings), axis="columns")
        elif isinstance(X, Table):
            is_matching = X.roles == schema.roles and X.levels == schema.levels
            table = X if is_matching else build_matching_table(X.sheet, schema.role_specs)
            frame = match_columns(table.frame, list(schema.spellings))
        else:
            return mark_typed(cast_numbers(schema.convert(self._select_columns(X)))[0])
        return schema.convert(frame)

    @property
    def columns_(self) -> list[str]:
        """The names of all the training columns."""
        return self.schema_.columns

    @property
    def roles_(self) -> dict[str, str]:
        """The role of each column that new data must have."""
        return self.schema_.roles

    def __getattr__(self, name: str) -> Any:
        """Return a fitted attribute of the algorithm, unless it describes the prepared input."""
        is_delegated = name.endswith("_") and not name.startswith("_") and not name.endswith("_in_")
        if is_delegated and "algorithm_" in vars(self):
            return getattr(self.algorithm_, name)
        return super().__getattribute__(name)

    def _read_baskets(self, X: Data) -> Table:
        """Return new baskets as a table. They may have any layout and any column names."""
        if isinstance(X, Table):
            return X if is_baskets(X.roles) else build_matching_table(X.sheet, self.roles_)
        if are_baskets(X) or get_column_names(X) is not None:
            return build_matching_table(Sheet.from_data(X), self.roles_)
        return build_matching_table(Sheet.from_frame(self._select_columns(X)), self.roles_)

    def _select_columns(self, X: Data) -> pd.DataFrame:
        X = normalize_input(X)
        return self.schema_.select_columns(pd.DataFrame({0: X}) if is_single_column(X) else X)

    def _make_algorithm(self) -> Any:
        is_estimator = hasattr(self.algorithm, "fit")
        return configure_estimator(self.algorithm, {}) if is_estimator else make(self.algorithm)
