"""Encoded rows, with the similarity under which a model compares them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from attrs import frozen
from scipy.sparse import issparse
lazy from sklearn.metrics import pairwise_distances

from coterie.arrays import Data, Floats, Ints, Rows
from coterie.base.clusterer import Clusterer
from coterie.data import (
    DataKind,
    Form,
    ItemEncoder,
    MixedEncoder,
    are_baskets,
    as_table,
    detect_form,
    match_dtypes,
    select_rows,
)
from coterie.inspection.unwrapping import UnwrappedModel
from coterie.stages.similarities import (
    Distance,
    Euclidean,
    FunctionSimilarity,
    Gower,
    Jaccard,
    Precomputed,
    Similarity,
    prepared,
)


@runtime_checkable
class ScalesRows(Protocol):
    """An estimator that scales encoded rows before it measures distances."""

    def place(self, rows: Rows) -> Rows:
        """Return `rows` in the space in which distances are measured."""


@frozen
class Metric(Distance):
    """The distance that a scikit-learn estimator names in its ``metric``."""

    metric: Any
    options: Mapping[str, Any]

    def distances(self, rows: Rows, others: Rows) -> Floats:
        return np.asarray(pairwise_distances(rows, others, self.metric, **self.options))


class Space(NamedTuple):
    """Encoded rows, and the similarity that compares them."""

    rows: Rows
    similarity: Similarity

    @property
    def is_distance(self) -> bool:
        """Whether the similarity is defined by a distance, as Euclidean is and Jaccard is not."""
        if isinstance(self.similarity, FunctionSimilarity):
            return self.similarity.returns == "distances"
        return isinstance(self.similarity, Distance)

    @property
    def measure(self) -> str:
        """The name of what `compare_rows` returns, such as "Jaccard similarity"."""
        kind = "distance" if self.is_distance else "similarity"
        similarity = self.similarity
        name = similarity.metric if isinstance(similarity, Metric) else type(similarity).__name__
        if isinstance(similarity, FunctionSimilarity) or not isinstance(name, str):
            return f"Custom {kind}"
        return f"{name[0].upper()}{name[1:].removesuffix(kind.title())} {kind}"

    def compute_distances(self) -> Floats:
        """Return the dense matrix of pairwise distances."""
        distances = np.array(self.similarity.distances(self.rows, self.rows))
        np.fill_diagonal(distances, 0)
        return distances

    def compare_rows(self) -> Floats:
        """Return the pairwise distances if `is_distance`, and the similarities otherwise."""
        if self.is_distance:
            return self.compute_distances()
        return self.similarity.similarities(self.rows, self.rows)


def scale_rows(estimator: Any, rows: Rows) -> Rows:
    """Return encoded rows in the space in which `estimator` measures distances."""
    return estimator.place(rows) if isinstance(estimator, ScalesRows) else rows


def _build_graph_space(graph: Data, indices: Ints, n_rows: int) -> Space:
    """Return the space of rows of a sparse distance graph, with no edge as the longest edge."""
    if graph.shape[1] != n_rows:  # distances among new rows are unknown
        return Space(graph, _build_metric(None, is_sparse=True))
    stored, distances = graph[:, indices].tocoo(), np.full((len(indices),) * 2, graph.max(), float)
    distances[stored.row, stored.col] = stored.data
    np.fill_diagonal(distances, 0)
    rows = np.column_stack([np.arange(len(indices)), np.minimum(distances, distances.T)])
    return Space(rows, Precomputed())


def build_space(unwrapped: UnwrappedModel, all_rows: Data, indices: Ints) -> Space:
    """Encode the rows at `indices` for the model's similarity, or a default for their form."""
    estimator, data = unwrapped.estimator, unwrapped.transform(select_rows(all_rows, indices))
    similarity, metric = unwrapped.get_stage("similarity"), getattr(estimator, "metric", None)
    if isinstance(similarity, Precomputed) and issparse(data):
        return _build_graph_space(data, indices, np.shape(all_rows)[0])
    if isinstance(similarity, Precomputed) or (metric == "precomputed" and not issparse(data)):
        distances = np.asarray(data, dtype=float)
        if distances.shape[1] != len(all_rows):  # distances among new rows are unknown
            return Space(distances, Euclidean())
        rows = np.column_stack([np.arange(len(indices)), distances[:, indices]])
        return Space(rows, Precomputed())
    if similarity is not None:
        rows = scale_rows(estimator, estimator.encode(data))
        return Space(rows, prepared(similarity, rows))
    if not isinstance(estimator, Clusterer):
        if issparse(data) or _is_complete_numeric(data):
            points = data if issparse(data) else np.asarray(data, dtype=float)
            return Space(points, _build_metric(estimator, is_sparse=issparse(data)))
    elif estimator.data_kind == DataKind.NUMERIC:
        rows = scale_rows(estimator, estimator.encode(data))
        if not issparse(rows):
            return Space(rows, Euclidean())
    if detect_form(data) is Form.TABLE:
        return Space(MixedEncoder.fit_encode(data)[1], Gower())
    return Space(ItemEncoder.fit_encode(data)[1], Jaccard())


def _build_metric(estimator: Any, is_sparse: bool) -> Similarity:
    """Return the distance that scikit-learn's ``metric``, ``p`` and ``metric_params`` define."""
    params = vars(estimator)
    if (metric := params.get("metric")) in (None, "euclidean", "precomputed"):
        return Metric("euclidean", {}) if is_sparse else Euclidean()
    options = {"p": params.get("p") or 2} if metric == "minkowski" else {}
    return Metric(metric, options | (params.get("metric_params") or {}))


def _is_complete_numeric(data: Data) -> bool:
    if are_baskets(data):
        return False
    table = as_table(data)
    return bool(match_dtypes(table, "biuf").all()) and not table.isna().any(axis=None)
