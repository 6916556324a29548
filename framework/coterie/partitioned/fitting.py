"""Fitting on a sample of partitioned data, and labeling its partitions lazily."""

import copy
import pickle
from numbers import Integral
from typing import Any, Protocol, runtime_checkable

import cloudpickle
import numpy as np
lazy import dask.array
lazy import pandas as pd

from coterie.arrays import Data, Ints
from coterie.compute import using_threads
from coterie.errors import ParameterError
from coterie.parameters import COUNT, is_auto
from coterie.partitioned.collections import Collection, as_collection, is_partitioned
from coterie.partitioned.sampling import draw_sample, split_indices
from coterie.registry.plugin_serialization import install_plugins, pack_plugins

SAMPLE_ROWS = 50_000  # includes 50 rows of a cluster that has 0.1%, and is fitted in seconds
SAMPLE_CELLS = 2**25  # 256 MB of float64


@runtime_checkable
class HasCenterIndices(Protocol):
    """A fitted model whose cluster centers are training rows."""

    center_indices_: Ints


@runtime_checkable
class HasNotes(Protocol):
    """A fitted model that records the choices of its fit."""

    notes_: list[str]


def fit[Model: Any](estimator: Model, data: Data) -> Model:
    """Fit an estimator on a sample drawn across all partitions.

    Parameters
    ----------
    estimator : estimator
        Any clusterer that has ``predict``. Its ``sample_size`` sets the number of sampled rows;
        the default is 50,000, or fewer for wide data.
    data : Dask array, Dask DataFrame or path
        A path names a Parquet file, or a directory of them.

    Returns
    -------
    estimator
        The fitted `estimator`. Its ``labels_`` is a lazy Dask array for all rows, and its
        ``sample_indices_`` holds the indices of the sampled rows.
    """
    if not hasattr(estimator, "predict"):
        raise ParameterError(
            f"{type(estimator).__name__} can't label new rows, which partitioned data needs. "
            "Use another algorithm, or load the data with .compute()."
        )
    collection = as_collection(data)
    size, seed = (getattr(estimator, name, None) for name in ("sample_size", "random_state"))
    if size is None or is_auto(size):
        size = min(SAMPLE_ROWS, SAMPLE_CELLS // _count_columns(collection))
    COUNT.check("sample_size", size)
    seed = int(seed) if isinstance(seed, Integral) else 0
    sample = draw_sample(collection, size, seed)

    labels = np.asarray(estimator.fit_predict(sample.rows), dtype=np.int64)
    serialized = dask.delayed(_SerializedModel(estimator), traverse=False)
    sampled_indices = split_indices(sample.indices, sample.lengths)
    sampled_labels = np.split(labels, np.cumsum([len(indices) for indices in sampled_indices])[:-1])
    _convert_row_indices(estimator, sample.indices, int(sample.lengths.sum()))

    blocks = []
    for index, partition in enumerate(sample.partitions):
        arguments = partition, serialized, sampled_indices[index], sampled_labels[index]
        block = dask.delayed(_label_training_partition)(*arguments)
        blocks.append(dask.array.from_delayed(block, (int(sample.lengths[index]),), np.int64))
    vars(estimator)["labels_"] = dask.array.concatenate(blocks)
    return estimator


def predict(model: Any, data: Data) -> Collection:
    """Label partitioned data lazily.

    Parameters
    ----------
    model : estimator
        A fitted clusterer that has ``predict``.
    data : Dask array, Dask DataFrame or path
        As for `fit`.

    Returns
    -------
    Dask array or Dask Series
        The labels: an array for an array, and otherwise a Series with the index of `data`.
    """
    collection, serialized = as_collection(data), _SerializedModel(model)
    if hasattr(collection, "map_blocks"):
        meta = np.empty(0, np.int64)
        return collection.map_blocks(_label_partition, serialized, drop_axis=1, meta=meta)
    return collection.map_partitions(_label_table, serialized, meta=("cluster", np.int64))


class _SerializedModel:
    """A snapshot of a model, with the plugins that a worker needs to unpickle it."""

    def __init__(self, model: Any) -> None:
        if is_partitioned(getattr(model, "labels_", None)):  # its graph holds the training data
            model = copy.copy(model)
            vars(model)["labels_"] = np.empty(0, np.int64)
        self._plugins, self._model = pack_plugins(), cloudpickle.dumps(model)

    def load_model(self) -> Any:
        """Install the plugins, and return a copy of the model."""
        install_plugins(self._plugins)
        return pickle.loads(self._model)


def _label_partition(partition: Data, serialized: _SerializedModel) -> Ints:
    if not partition.shape[0]:
        return np.empty(0, np.int64)
    with using_threads(1):  # Dask already runs one task per core
        return np.array(serialized.load_model().predict(partition), dtype=np.int64)


def _label_table(partition: Data, serialized: _SerializedModel) -> Data:
    return pd.Series(_label_partition(partition, serialized), partition.index, name="cluster")


def _label_training_partition(
    partition: Data, serialized: _SerializedModel, indices: Ints, fitted_labels: Ints
) -> Ints:
    """Label `partition`, keeping `fitted_labels` for the sampled rows at `indices`."""
    if len(indices) == partition.shape[0]:
        return fitted_labels.copy()
    labels = _label_partition(partition, serialized)
    labels[indices] = fitted_labels
    return labels


def _count_columns(collection: Collection) -> int:
    return max(1, collection.shape[1]) if collection.ndim == 2 else 1


def _convert_row_indices(model: Any, indices: Ints, n_rows: int) -> None:
    """Convert the model's row indices from the sample to the full data, and add a note."""
    if len(indices) == n_rows:
        return
    inner_indices = getattr(model, "sample_indices_", None)
    model.sample_indices_ = indices if inner_indices is None else indices[inner_indices]
    if isinstance(model, HasCenterIndices):
        model.center_indices_ = indices[model.center_indices_]
    if isinstance(model, HasNotes):
        model.notes_.insert(0, f"Fitted on {len(indices):,} of the {n_rows:,} rows (sample_size).")
