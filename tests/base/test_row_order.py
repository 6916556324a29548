"""The partition is invariant to the order of rows and columns, and attributes follow the rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import coterie
from coterie.compute import normalize_labels


def make_numeric(rng):
    """Overlapping, rounded blobs, whose partition depends on every tie and random draw."""
    return pd.DataFrame(rng.normal(3 * rng.integers(0, 2, (240, 3)), 1).round(1)).add_prefix("x")


def make_categorical(rng):
    prototypes = rng.integers(0, 3, (3, 6))[rng.integers(0, 3, 240)]
    codes = np.where(rng.random(prototypes.shape) < 0.5, rng.integers(0, 3, (240, 6)), prototypes)
    return pd.DataFrame(np.array(list("abc"))[codes]).add_prefix("c")


def make_mixed(rng):
    return pd.concat([make_numeric(rng), make_categorical(rng)], axis=1)


def make_missing(rng):
    table = make_numeric(rng)
    return table.mask(rng.random(table.shape) < 0.1).drop_duplicates()


def make_baskets(rng):
    starts = 6 * rng.integers(0, 4, 240)
    return [set((start + rng.choice(12, 4, replace=False)).tolist()) for start in starts]


CASES = [
    ("auto", make_numeric),
    ("auto", make_missing),
    ("auto", make_categorical),
    ("auto", make_mixed),
    ("auto", make_baskets),
    ("uniforce", make_numeric),
    ("subtractive", make_numeric),
    ("rock", make_categorical),
    ("rock", make_baskets),
]


def shuffle_data(data, order, rng):
    """Reorder the rows, and also permute the columns or renumber the items."""
    if isinstance(data, pd.DataFrame):
        return data.iloc[order, rng.permutation(data.shape[1])]
    names = rng.permutation(100).tolist()
    return [{names[item] for item in data[index]} for index in order]


def assert_invariant(name, data, rng, **params):
    order = rng.permutation(len(data))
    expected = coterie.make(name, **params).fit_predict(data)[order]
    labels = coterie.make(name, **params).fit_predict(shuffle_data(data, order, rng))
    np.testing.assert_array_equal(normalize_labels(labels), normalize_labels(expected))


@pytest.mark.parametrize(("seed", "params"), [(0, {}), (1, {"sample_size": 120, "n_clusters": 4})])
@pytest.mark.parametrize(("name", "make_data"), CASES)
def test_shuffled_data_has_the_same_partition(name, make_data, seed, params):
    rng = np.random.default_rng(seed)
    assert_invariant(name, make_data(rng), rng, **params)


@pytest.mark.parametrize("name", ["auto", "uniforce", "subtractive"])
def test_shuffled_iris_has_the_same_partition(name):
    assert_invariant(name, load_iris(as_frame=True).data, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("auto", "categorical/vote.csv"),
        ("rock", "categorical/vote.csv"),
        ("auto", "customers/cdnow_rfm.csv"),
        ("uniforce", "customers/cdnow_rfm.csv"),
    ],
)
def test_shuffled_public_data_has_the_same_partition(shared_data, name, path):
    table = pd.read_csv(shared_data / path).iloc[:, 1:]
    assert_invariant(name, table, np.random.default_rng(0), sample_size=2000)


@pytest.mark.parametrize("sample_size", [None, 120])
class TestAttributesReferToTheUsersRows:
    def select_clustered(self, model, values):
        return values if model.sample_indices_ is None else values[model.sample_indices_]

    def test_uniforce(self, sample_size):
        X = np.random.default_rng(0).normal(10 * (np.arange(240)[:, None] % 3), 1, (240, 2))
        model = coterie.make("uniforce", sample_size=sample_size).fit(X)
        expected = self.select_clustered(model, model.labels_)
        np.testing.assert_array_equal(model.merge_history_.cut(3), expected)
        np.testing.assert_array_equal(model.predict(X), model.labels_)

    def test_subtractive(self, sample_size):
        X = make_numeric(np.random.default_rng(0)).to_numpy()
        model = coterie.make("subtractive", sample_size=sample_size).fit(X)
        np.testing.assert_array_equal(model.cluster_centers_, X[model.center_indices_])
        peak = self.select_clustered(model, X)[model.initial_potentials_.argmax()]
        np.testing.assert_array_equal(peak, model.cluster_centers_[0])

    def test_rock(self, sample_size):
        baskets = make_baskets(np.random.default_rng(0))
        model = coterie.make("rock", sample_size=sample_size).fit(baskets)
        rows = self.select_clustered(model, model.encode(baskets))
        assert (model.rows_ != rows).nnz == 0
        first, second = model.merge_history_.pairs[0]
        assert model.link_matrix_[first, second] == model.merge_history_.weights[0]


@pytest.mark.parametrize(("name", "make_data"), CASES)
def test_recipe_reproduces_a_sampled_fit(name, make_data):
    data = make_data(np.random.default_rng(2))
    model = coterie.make(name, sample_size=120).fit(data)
    repeated = coterie.make(coterie.recipe(model)).fit(data)
    np.testing.assert_array_equal(repeated.sample_indices_, model.sample_indices_)
    np.testing.assert_array_equal(repeated.labels_, model.labels_)
