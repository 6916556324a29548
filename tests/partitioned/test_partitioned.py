import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie import partitioned
from coterie.errors import DataError, ParameterError

# Sorted by cluster, so that a sample of the first partitions would miss some.
X, y = make_blobs([1000] * 3, centers=[[0, 0], [20, 0], [0, 20]], shuffle=False, random_state=0)
NUMBERS = pd.DataFrame(X, columns=["a", "b"])
CATEGORIES = pd.DataFrame({name: np.array(["x", "y", "z"])[y] for name in "pq"})


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(partitioned.fitting, "SAMPLE_ROWS", 400)


def make_subtractive():
    return coterie.make("subtractive", influence_radius=0.5)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        *[
            (name, NUMBERS)
            for name in ["subtractive", "uniforce", "auto", "peaks", "forest", "agglomeration"]
        ],
        *[(name, CATEGORIES) for name in ["rock", "auto"]],
        ("auto", NUMBERS.join(CATEGORIES)),
    ],
)
def test_every_algorithm_fits_a_sample_and_labels_all_partitions_lazily(name, table):
    model = coterie.make(name, n_clusters=3, sample_size=400).fit(
        dd.from_pandas(table, npartitions=4)
    )
    assert isinstance(model.labels_, da.Array)
    assert len(model.sample_indices_) == 400
    assert "400 of the 3,000 rows" in model.notes_[0]
    assert adjusted_rand_score(y, model.labels_.compute()) == 1


def test_model_is_independent_of_container_and_partitioning(tmp_path):
    dd.from_pandas(NUMBERS, npartitions=3).to_parquet(tmp_path)
    forms = [da.from_array(X, (700, 1)), dd.from_pandas(NUMBERS, npartitions=7), tmp_path]
    first, *others = (make_subtractive().fit(data) for data in forms)
    assert np.array_equal(X[first.center_indices_], first.cluster_centers_)
    for model, data in zip(others, forms[1:], strict=True):
        assert np.array_equal(model.center_indices_, first.center_indices_)
        assert np.array_equal(model.predict(data).compute(), first.predict(forms[0]).compute())


def test_scaling_uses_the_range_of_the_full_data():
    points = X.copy()
    points[1234], points[2999] = [-50, 70], [60, -40]
    sampled = make_subtractive().fit(da.from_array(points, 500))
    assert np.array_equal(sampled.sigmas_, make_subtractive().fit(points).sigmas_)


def test_data_within_sample_size_is_clustered_as_in_memory():
    labels = make_subtractive().set_params(sample_size=5000).fit_predict(da.from_array(X, 500))
    assert np.array_equal(labels.compute(), make_subtractive().fit_predict(X))


def test_predict_is_lazy_and_keeps_the_index():
    table, reads = NUMBERS.set_axis(NUMBERS.index * 2)[["b", "a"]], []
    model = make_subtractive().fit(NUMBERS)
    lazy = dd.from_pandas(table, 3).map_partitions(lambda p: reads.append(1) or p, meta=table[:0])
    labeled = lazy.assign(cluster=model.predict(lazy))
    assert not reads
    pd.testing.assert_frame_equal(labeled.compute(), table.assign(cluster=model.labels_))


def test_labels_of_a_parquet_column_subset_align_with_the_table(tmp_path):
    wide = NUMBERS.assign(**dict.fromkeys("cdefghij", 0.0))  # so that Dask fuses partitions
    dd.from_pandas(wide, npartitions=12).to_parquet(tmp_path, write_index=False)
    table = dd.read_parquet(tmp_path)
    model = make_subtractive().fit(table[["a", "b"]])
    labeled = table.assign(cluster=model.predict(table[["a", "b"]])).compute()
    assert adjusted_rand_score(y, labeled["cluster"]) == 1
    assert np.array_equal(model.labels_.compute(), labeled["cluster"])


def test_empty_partitions_and_unknown_lengths_are_accepted():
    points = da.from_array(X, 500)
    filtered = points[da.from_array(y, 500) != 1]
    model = make_subtractive().fit(filtered)
    assert model.labels_.shape == (2000,)
    assert adjusted_rand_score(y[y != 1], model.predict(filtered).compute()) == 1


def test_sparse_blocks_are_treated_as_baskets():
    flags = da.from_array(np.eye(3)[y], (800, 3)).map_blocks(csr_array)
    assert adjusted_rand_score(y, coterie.make("rock", theta=0.5).fit_predict(flags).compute()) == 1


def test_lazy_labels_are_unaffected_by_a_later_fit():
    model = coterie.make("kmeans", n_clusters=3)
    labels = partitioned.fit(model, da.from_array(X, 500)).labels_
    model.set_params(n_clusters=1).fit(X)
    assert adjusted_rand_score(y, labels.compute()) == 1


def test_model_can_be_saved(tmp_path):
    model = make_subtractive().fit(da.from_array(X, 500))
    coterie.save(model, tmp_path / "model")
    assert np.array_equal(coterie.load(tmp_path / "model").predict(X), model.labels_.compute())


def test_fit_rejects_a_missing_value_in_any_partition():
    table = NUMBERS.copy()
    table.loc[2345, "b"] = np.nan
    with pytest.raises(DataError, match="Column 'b' has NaN"):
        make_subtractive().fit(dd.from_pandas(table, 5))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("dbscan", da.from_array(X), "can't label new rows"),
        ("kmeans", da.from_array(X[:0]), "no rows"),
        ("kmeans", dask.delayed(X), "Expected a Dask DataFrame"),
        ("kmeans", "data.csv", "is not Parquet"),
    ],
)
def test_unsupported_estimator_or_data_is_rejected(name, data, message):
    with pytest.raises((DataError, ParameterError), match=message):
        partitioned.fit(coterie.make(name), data)


def test_row_order_that_changes_between_passes_is_rejected():
    rng = np.random.default_rng(0)
    table = dd.from_pandas(NUMBERS, npartitions=3).map_partitions(
        lambda part: part.sample(frac=1, random_state=rng, ignore_index=True), meta=NUMBERS
    )
    with pytest.raises(DataError, match="differ from one pass to the next"):
        make_subtractive().fit(table)
