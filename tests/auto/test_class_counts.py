"""The number and the sizes of the classes in categorical tables and baskets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.data import ItemEncoder
from coterie.mixture import add_clear_classes
from tests.auto.tables import make_class_table, make_group_baskets, make_table

both_algorithms = pytest.mark.parametrize("name", ["auto", "rock"])


@both_algorithms
@pytest.mark.parametrize("make_data", [make_group_baskets, make_class_table])
def test_hundreds_of_clear_classes_are_found(name, make_data):
    labels = np.arange(150 * 25) // 25
    data = make_data(np.random.default_rng(0), labels)
    model = coterie.make(name, sample_size=300).fit(data)
    assert model.n_clusters_ == 150
    assert adjusted_rand_score(labels, model.labels_) > 0.995
    assert np.array_equal(model.predict(data), model.labels_)


@pytest.mark.parametrize(("name", "n_clusters"), [("auto", None), ("auto", 4), ("rock", None)])
@pytest.mark.parametrize("make_data", [make_group_baskets, make_class_table])
def test_a_rare_class_outside_the_sample_is_found(name, n_clusters, make_data):
    labels = np.repeat(range(4), [7000, 7000, 7000, 25])
    data = make_data(np.random.default_rng(0), labels)
    model = coterie.make(name, n_clusters=n_clusters, sample_size=200).fit(data)
    assert np.sum(labels[model.sample_indices_] == 3) < 3
    assert model.n_clusters_ == 4
    assert np.array_equal(model.labels_ == 3, labels == 3)


def test_more_overlapping_classes_than_the_initial_count_are_found():
    labels = np.arange(40 * 40) // 40
    table = make_class_table(np.random.default_rng(0), labels, noise=0.35)
    assert coterie.make("auto").fit(table).n_clusters_ == 40


@pytest.mark.parametrize("seed", range(3))
def test_nested_classes_of_unequal_size_are_counted(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(8, 1000, p=np.arange(3, 11) / 52)
    modes = np.hstack([rng.integers(4, size=(2, 16)).repeat(4, 0), rng.integers(4, size=(8, 9))])
    model = coterie.make("auto").fit(make_table(rng, modes[labels], 4, 0.25))
    assert model.n_clusters_ == 8
    assert adjusted_rand_score(labels, model.labels_) > 0.9


def test_dependence_within_classes_does_not_split_them():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=1000)
    factors = rng.normal(size=(1000, 2)) @ rng.normal(0, 0.5, (2, 16))
    values = rng.normal(rng.normal(0, 1.5, (3, 16))[labels] + factors, 0.7)
    table = pd.DataFrame(values).apply(pd.qcut, q=3, labels=["a", "b", "c"]).astype(str)
    assert coterie.make("auto").fit(table).n_clusters_ == 3


@both_algorithms
def test_independent_categories_with_missing_cells_and_copies_are_one_cluster(name):
    rng = np.random.default_rng(0)
    table = "v" + pd.DataFrame(rng.zipf(1.8, (600, 6)).clip(max=40)).astype(str).add_prefix("q")
    table = table.assign(copy="#" + table["q0"], group=table["q1"].str[:2])
    assert coterie.make(name).fit(table.mask(rng.random(table.shape) < 0.2)).n_clusters_ == 1


@both_algorithms
def test_requested_clusters_are_usable_in_baskets_without_classes(name):
    rng = np.random.default_rng(0)
    baskets = [set(rng.zipf(1.3, size).tolist()) & set(range(80)) for size in rng.poisson(5, 800)]
    labels = coterie.make(name, n_clusters=4).fit_predict(baskets)
    fractions = np.bincount(labels[labels >= 0]) / len(labels)
    assert len(fractions) == 4
    assert 0.05 < fractions.min() < fractions.max() < 0.6


def test_six_clusters_of_groceries_are_usable(shared_data):
    lines = (shared_data / "baskets" / "groceries.txt").read_text().splitlines()
    model = coterie.make("auto", n_clusters=6).fit([set(line.split(",")) for line in lines])
    fractions = np.bincount(model.labels_) / len(lines)
    assert len(fractions) == 6
    assert 0.05 < fractions.min() < fractions.max() < 0.6


@pytest.mark.parametrize("n_clusters", [None, 3])
def test_classes_do_not_depend_on_the_seed(n_clusters):
    rng = np.random.default_rng(0)
    table = make_class_table(rng, rng.integers(8, size=400), 9, 3, noise=0.5)
    first, second = (
        coterie.make("auto", n_clusters=n_clusters, random_state=seed).fit_predict(table)
        for seed in range(2)
    )
    assert first.max() > 0
    assert np.array_equal(first, second)


def test_classes_are_found_in_more_columns_than_rows():
    labels = np.arange(45) % 3
    table = make_class_table(np.random.default_rng(0), labels, 400, 3, noise=0.6)
    assert adjusted_rand_score(labels, coterie.make("auto").fit_predict(table)) == 1


def test_clear_classes_are_added_although_small_classes_hold_unrelated_rows():
    truth = np.arange(100 * 30) // 30
    encoder, rows = ItemEncoder.fit_encode(make_group_baskets(np.random.default_rng(0), truth))
    labels = np.where(np.arange(len(truth)) % 10, 0, 1 + np.arange(len(truth)) // 10 % 20)
    fit = add_clear_classes(rows, encoder.item_columns, labels, np.random.default_rng(0))
    assert adjusted_rand_score(truth, fit.labels) == 1
