"""A fitted model together with a data set and its labels."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from coterie.arrays import Data, Ints
from coterie.base.capabilities import K_PARAMS
from coterie.base.clusterer import Clusterer
from coterie.compute import count_cluster_sizes, subsample_indices
from coterie.data import match_columns
from coterie.errors import DataError
from coterie.inspection.labeling import find_labels
from coterie.inspection.sampling import PAIRWISE_SAMPLE_SIZE, StratifiedSample, draw_sample
from coterie.inspection.space import Space, build_space
from coterie.inspection.unwrapping import UnwrappedModel, unwrap_model
from coterie.tables import Table, TableClusterer

MAX_EMPTY_ROW_CANDIDATES = 20_000  # with more, the number of empty rows is estimated from a sample


@frozen(eq=False, slots=False)
class Clustering:
    """A fitted model together with a data set and its labels: the input of a `Diagnostic`.

    Attributes
    ----------
    model : estimator
        The model as the user passed it, which may be a pipeline or another wrapper.
    data : table, matrix or baskets
        The columns that the model clusters on, in their original units.
    labels : int array
        The cluster of each row of `data`; -1 for noise.
    """

    model: Any
    unwrapped: UnwrappedModel
    data: Data
    labels: Ints

    @classmethod
    def from_model(cls, model: Any, data: Data, labels: ArrayLike | None = None) -> Self:
        """Combine a model with data.

        Parameters
        ----------
        model : estimator
        data : table, matrix or baskets
        labels : int array, optional
            By default, the fitted labels for the training data, and predictions for other data.

        Returns
        -------
        Clustering
        """
        unwrapped, data = unwrap_model(model), select_features(model, data)
        n_rows = len(data) if isinstance(data, list | tuple) else data.shape[0]
        if not n_rows:
            raise DataError("The data has no rows.")
        if labels is None:
            labels = find_labels(model, unwrapped, data, n_rows)
        labels = np.asarray(labels)
        if labels.shape != (n_rows,) or labels.dtype.kind not in "iu":
            raise DataError(
                f"labels must contain an integer for each of the {n_rows:,} rows, but has dtype "
                f"{labels.dtype} and shape {labels.shape}."
            )
        return cls(model, unwrapped, data, np.maximum(labels.astype(np.int64), -1))

    @property
    def estimator(self) -> Any:
        """The innermost estimator of `model`."""
        return self.unwrapped.estimator

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows in each cluster, indexed by label."""
        return count_cluster_sizes(self.labels)

    @property
    def n_clusters(self) -> int:
        """The number of non-empty clusters."""
        return int(np.count_nonzero(self.sizes))

    @property
    def requested_n_clusters(self) -> int | None:
        """The number of clusters that the user set on the stopping rule or on the estimator."""
        params = vars(self.estimator)
        default = next((params[name] for name in K_PARAMS if name in params), None)
        return getattr(self.get_stage("stop"), "n_clusters", default)

    @cached_property
    def n_empty_rows(self) -> int:
        """The number of rows without items. Only singletons and noise can be such rows."""
        candidates = np.flatnonzero(np.append(self.sizes, 1)[self.labels] == 1)
        if not len(candidates):
            return 0
        indices = np.sort(subsample_indices(len(candidates), MAX_EMPTY_ROW_CANDIDATES))
        rows = self.build_space(candidates[indices]).rows
        if isinstance(rows, np.ndarray):
            return 0
        return round(len(candidates) * float(np.mean(np.diff(rows.indptr) == 0)))

    @cached_property
    def sample(self) -> StratifiedSample:
        """A sample that is small enough for pairwise comparison. See its ``indices``."""
        return draw_sample(self.labels, PAIRWISE_SAMPLE_SIZE)

    @cached_property
    def sample_space(self) -> Space:
        """The encoded ``rows`` of `sample`, and the model's ``similarity``."""
        return self.build_space(self.sample.indices)

    def build_space(self, indices: Ints) -> Space:
        """Return the encoded rows at `indices`, with the similarity that compares them."""
        return build_space(self.unwrapped, self.data, indices)

    def get_stage(self, slot: str) -> Any:
        """Return the estimator's resolved stage in `slot`, such as "graph", or None."""
        return self.unwrapped.get_stage(slot)

    def get_parameter_name(self, slot: str, name: str) -> str:
        """Return the estimator's parameter that sets the parameter `name` of a stage."""
        return str(self.estimator.stage_slots[slot].shorthands.get(name, f"{slot}__{name}"))


def select_features(model: Any, data: Data) -> Data:
    """Return the columns that `model` clusters on, in a container that supports row selection."""
    if isinstance(model, TableClusterer):
        return model.features(data)
    if isinstance(data, Table):
        data = data.features
    if isinstance(model, Clusterer):
        data = model.select_features(data)
    else:
        data = match_columns(data, getattr(model, "feature_names_in_", None))
    is_indexable = issparse(data) or isinstance(data, pd.DataFrame | pd.Series | list | tuple)
    return data if is_indexable else np.asarray(data)
