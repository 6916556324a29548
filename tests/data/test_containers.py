"""The same blobs, in every container and file format, get the same partition."""

from decimal import Decimal

import array_api_strict
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.errors import ParameterError
from coterie.registry.discovery import get_registry
from coterie.tables import TableClusterer, read_table
from tests.io.writers import MATRIX_WRITERS, TABLE_WRITERS

CLASSES = np.repeat([0, 1, 2], 50)
# Multiples of 1/8 below 32 are exact in bfloat16 and in decimal text.
POINTS = (
    np.round(8 * (20 * np.eye(3)[CLASSES] + np.random.default_rng(0).normal(size=(150, 3)))) / 8
)
FRAME = pd.DataFrame(POINTS, columns=list("abc"))


class Tensor:
    """A stand-in for PyTorch, which is too large for a test dependency. It has the same limits."""

    def __init__(self, values, dtype="torch.bfloat16", requires_grad=True):
        self.values, self.dtype, self.requires_grad = values, dtype, requires_grad

    def detach(self):
        return Tensor(self.values, self.dtype, False)

    def float(self):
        return Tensor(self.values.astype(np.float32), "torch.float32", self.requires_grad)

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad or self.dtype == "torch.bfloat16":
            raise RuntimeError("Can't call numpy() on this tensor.")
        return self.values


CONTAINERS = {
    "list": POINTS.tolist(),
    "big-endian": POINTS.astype(">f8"),
    "big-endian frame": FRAME.astype(">f8"),
    "float16": POINTS.astype(np.float16),
    "text array": POINTS.astype(str),
    "object array": POINTS.astype(object),
    "decimal array": FRAME.map(Decimal).to_numpy(),
    "decimal frame": FRAME.map(Decimal),
    "masked": np.ma.masked_array(POINTS),
    "matrix": POINTS.view(np.matrix),
    "records": FRAME.to_records(index=False),
    "dict": FRAME.to_dict("list"),
    "nullable": FRAME.convert_dtypes(),
    "polars": pl.from_pandas(FRAME),
    "pyarrow": pa.Table.from_pandas(FRAME),
    "vector column": pl.DataFrame({"v": POINTS}),
    "vector series": pd.Series(list(POINTS)),
    "xarray": xr.DataArray(POINTS, dims=["row", "feature"]),
    "xarray dataset": FRAME.to_xarray(),
    "array API": array_api_strict.asarray(POINTS),
    "tensor": Tensor(POINTS),
    "dask array": da.from_array(POINTS.astype(">f8"), chunks=(60, 3)),
    "dask decimals": dd.from_pandas(FRAME.map(Decimal), npartitions=2),
    "dask vectors": dd.from_pandas(pd.DataFrame({"v": list(POINTS)}), npartitions=2),
}
NAMES = [entry.name for entry in get_registry().get_entries("algorithm")]
MODELS = {name: type(coterie.make(name)) for name in NAMES}
# One algorithm stands for all that have the same input methods, and k-means for the baselines.
NAME_BY_METHODS = {
    (model.fit, model.learn_rows, model.encode): name
    for name, model in MODELS.items()
    if issubclass(model, coterie.Clusterer)
}
ALGORITHMS = ["kmeans", *NAME_BY_METHODS.values()]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    path, tables = tmp_path_factory.mktemp("formats") / "blobs", {}
    for name, write in (TABLE_WRITERS | MATRIX_WRITERS).items():
        path.write_bytes(write(FRAME))
        frame = read_table(path).features
        if not any(map(frame.equals, tables.values())):  # an equal frame is the same input
            tables[name] = frame
    return CONTAINERS | tables


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_finds_the_same_partition_in_every_input(inputs, algorithm):
    model = coterie.make(algorithm)
    if not isinstance(model, coterie.Clusterer):
        model, inputs = TableClusterer(model), {k: v for k, v in inputs.items() if "dask" not in k}
    expected = model.fit(POINTS).labels_
    has_predict = hasattr(model, "predict")
    predicted = model.predict(POINTS) if has_predict else None
    for name, data in inputs.items():
        if has_predict or "dask" not in name:
            assert adjusted_rand_score(expected, np.asarray(model.fit(data).labels_)) == 1, name
        if has_predict:
            assert adjusted_rand_score(predicted, np.asarray(model.predict(data))) == 1, name


def test_masked_cells_are_missing():
    mask = np.random.default_rng(0).random(POINTS.shape) < 0.05
    masked = np.ma.masked_array(np.where(mask, -9999, POINTS).astype(int), mask)
    expected = coterie.make("auto").fit_predict(masked.astype(float).filled(np.nan))
    np.testing.assert_array_equal(coterie.make("auto").fit_predict(masked), expected)


def test_experiment_takes_other_containers():
    names = ["tensor", "xarray", "text array", "decimal frame", "vector column", "masked"]
    datasets = {name: (CONTAINERS[name], CLASSES) for name in names}
    assert coterie.compare(["auto"], datasets, isolate=False).results["ari"].tolist() == [1] * 6


@pytest.mark.parametrize("transform", [np.triu, np.tril, lambda d: np.where(d, d, -1e-7)])
def test_triangular_or_rounded_distances_are_accepted(transform):
    distances = transform(cdist(POINTS, POINTS, "cosine").round(9)).astype(np.float32)
    model = coterie.make("agglomeration", similarity="precomputed", merge="average", n_clusters=3)
    assert adjusted_rand_score(CLASSES, model.fit_predict(distances)) == 1


def test_graph_function_with_negative_weights_is_rejected():
    model = coterie.make("agglomeration", graph=lambda rows, groups: -cdist(rows, rows))
    with pytest.raises(ParameterError, match="negative weights"):
        model.fit(POINTS)


@pytest.mark.parametrize("collection", [list, set, frozenset, tuple, np.array, "parquet"])
@pytest.mark.parametrize("algorithm", ["auto", "rock"])
def test_partitioned_baskets_are_clustered_as_in_memory(tmp_path, algorithm, collection):
    rng = np.random.default_rng(0)
    baskets = [
        [f"it'em {10 * c + i}" for i in rng.choice(8, rng.integers(4, 7), False)] for c in CLASSES
    ]
    if collection == "parquet":
        pd.DataFrame({"bought": baskets}).to_parquet(data := tmp_path / "baskets.parquet")
    else:
        data = dd.from_pandas(pd.Series(list(map(collection, baskets))), npartitions=3)
    expected, model = coterie.make(algorithm).fit(baskets), coterie.make(algorithm).fit(data)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    np.testing.assert_array_equal(np.asarray(model.predict(data)), expected.predict(baskets))


CODES = [["01", "00"], ["1", "0"], [1, 0], [1.0, 0.0], [True, False], ["TRUE ", "false"]]


@pytest.mark.parametrize("fitted", CODES, ids=repr)
@pytest.mark.parametrize("interface", ["frame", "array", "table"])
def test_category_matches_in_any_type_and_padding(fitted, interface):
    def make_data(codes):
        frame = pd.DataFrame(dict.fromkeys("abc", codes * 20))
        return frame.to_numpy(object) if interface == "array" else frame

    model = coterie.make("rock", n_clusters=2, read_as="table")
    model = TableClusterer(model) if interface == "table" else model
    assert model.fit(make_data(fitted)).n_clusters_ == 2
    for codes in CODES:
        np.testing.assert_array_equal(model.predict(make_data(codes)), model.labels_, repr(codes))


def test_item_matches_in_another_type():
    model = coterie.make("rock", n_clusters=2).fit([{"01", "02"}, {"03", "04"}] * 9)
    np.testing.assert_array_equal(model.predict([{1, 2}, {3, 4}]), model.labels_[:2])
