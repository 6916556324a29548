"""Adapters from functions and clusterers to partitioners."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import get_tags

from coterie.arrays import Ints, Rows
from coterie.compute import normalize_labels
from coterie.data import DataKind
from coterie.errors import ParameterError
from coterie.stages.base import Stage


@frozen
class FunctionPartitioner(Stage):
    """Calls ``function(rows, rng)``, which returns an integer label for each row."""

    function: Callable[[Rows, np.random.Generator], ArrayLike]

    def partition(self, rows: Rows, rng: np.random.Generator) -> Ints:
        return _convert_to_groups(self.function(rows, rng), rows.shape[0])


@frozen
class ClustererPartitioner(Stage):
    """Uses the clusters of any algorithm or scikit-learn clusterer as the groups."""

    accepts = frozenset({DataKind.NUMERIC, DataKind.SETS})

    clusterer: Any

    def conflict(self, other: Any) -> str | None:
        is_set_data = getattr(other, "data_kind", None) == DataKind.SETS
        if is_set_data and not get_tags(self.clusterer).input_tags.sparse:
            return "it doesn't accept sparse input, and sets are encoded as a sparse matrix"
        return None

    def partition(self, rows: Rows, rng: np.random.Generator) -> Ints:
        return _convert_to_groups(clone(self.clusterer).fit_predict(rows), rows.shape[0])


def _convert_to_groups(labels: ArrayLike, n_rows: int) -> Ints:
    """Validate `labels` and number them consecutively, with a separate group for each noise row."""
    labels = np.asarray(labels)
    if labels.shape != (n_rows,) or labels.dtype.kind not in "biu":
        raise ParameterError(
            f"A partitioner must return an integer for each of the {n_rows} rows, "
            f"not {labels.dtype} values of shape {labels.shape}."
        )
    codes = np.unique(labels, return_inverse=True)[1]
    return normalize_labels(np.where(labels < 0, n_rows + np.arange(n_rows), codes))
