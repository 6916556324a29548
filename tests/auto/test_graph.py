import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import check_estimator

import coterie
from coterie.errors import CoterieError
from coterie_auto import AutoClustering, AutoGraph
from coterie_auto.graph.rows import shuffle_distinct_rows
from tests.sklearn_checks import CLASSIFIER_CHECKS


def make_embeddings(n_rows=600, n_features=96, n_clusters=12):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_clusters, size=n_rows)
    centers = rng.normal(size=(n_clusters, n_features))
    return normalize(centers[labels] + rng.normal(size=(n_rows, n_features))), labels


def make_documents(n_topics, n_rows=800, n_words=1500):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_topics, size=n_rows)
    background = 1 / np.arange(1, n_words + 1)
    topics = (
        0.4 * rng.dirichlet(np.full(n_words, 0.05), n_topics) + 0.6 * background / background.sum()
    )
    return TfidfTransformer().fit_transform(csr_array(rng.multinomial(60, topics[labels]))), labels


def assert_nested(levels, labels):
    counts = [len(set(level)) for level in levels]
    assert 1 <= len(levels) <= 6
    assert counts == sorted(set(counts))
    assert any(np.array_equal(level, labels) for level in levels)
    for coarse, fine, count in zip(levels, levels[1:], counts[1:], strict=False):
        assert len(set(zip(coarse, fine, strict=True))) == count


@pytest.fixture(scope="module")
def digits():
    rows, labels = load_digits(return_X_y=True)
    return rows[:900], labels[:900]


@pytest.fixture(scope="module")
def digits_model(digits):
    return AutoClustering(method="auto-graph").fit(digits[0])


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int8])
def test_embeddings_of_any_dtype_are_recognized(dtype):
    rows, expected = make_embeddings()
    rows = (np.rint(250 * rows) if dtype == np.int8 else rows).astype(dtype)
    model = AutoClustering().fit(rows)
    assert model.method_ == "auto-graph"
    assert "embeddings of equal length" in " ".join(model.notes_)
    assert adjusted_rand_score(expected, model.labels_) == 1


def test_compact_rows_are_not_copied_to_float64():
    rows = np.rint(250 * make_embeddings(2000, 256)[0]).astype(np.int8)
    model = AutoClustering(sample_size=1000, n_jobs=1).fit(rows)
    rows = np.tile(rows, (50, 1))
    tracemalloc.start()
    model.fit(rows)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < rows.nbytes


@pytest.mark.parametrize("n_topics", [1, 8])
def test_tfidf_gives_its_topics(n_topics):
    rows, expected = make_documents(n_topics)
    model = AutoClustering().fit(rows)
    assert model.n_clusters_ == n_topics
    assert adjusted_rand_score(expected, model.labels_) > 0.98
    np.testing.assert_array_equal(model.predict(rows.toarray()), model.labels_)


@pytest.mark.parametrize("n_features", [2, 10, 100])
def test_blobs_are_exact_as_a_dense_or_a_sparse_matrix(n_features):
    rows, expected = make_blobs(400, n_features, centers=4, center_box=(-40, 40), random_state=1)
    dense, sparse = AutoClustering().fit(rows), AutoClustering().fit(csr_array(rows))
    assert adjusted_rand_score(expected, dense.labels_) == 1
    np.testing.assert_array_equal(sparse.labels_, dense.labels_)
    np.testing.assert_array_equal(dense.predict(csr_array(rows)), dense.labels_)


@pytest.mark.parametrize("value", [-9999, -1.797e308, np.nan])
def test_an_extreme_or_missing_row_of_wide_data_changes_nothing_else(value):
    rows, expected = make_blobs(300, 100, centers=5, random_state=0)
    labels = AutoClustering().fit_predict(np.vstack([rows, np.full(100, value)]))
    assert adjusted_rand_score(expected, labels[:-1]) == 1


@pytest.mark.parametrize("kind", ["normal", "uniform", "sphere", "low rank"])
def test_wide_rows_without_clusters_are_one_cluster(kind):
    rng = np.random.default_rng(0)
    rows = {
        "normal": rng.normal(size=(400, 100)),
        "uniform": rng.uniform(size=(400, 100)),
        "sphere": normalize(rng.normal(size=(400, 100))),
        "low rank": rng.uniform(size=(400, 4)) @ rng.normal(size=(4, 100)),
    }[kind]
    assert AutoClustering().fit(rows).n_clusters_ == 1


def test_overlapping_gaussians_need_no_graph(monkeypatch):
    monkeypatch.delattr(AutoGraph, "find_clusters")
    rows = np.random.default_rng(0).normal(size=(900, 10)) + 3.5 * np.eye(3, 10).repeat(300, axis=0)
    model = AutoClustering().fit(rows)
    assert (model.method_, model.n_clusters_) == ("auto-numeric", 3)
    assert "symmetric" in " ".join(model.notes_)


def test_skewed_modes_that_touch_are_one_cluster():
    expected, modes = np.divmod(np.arange(3000) % 6, 2)
    rows = np.random.default_rng(0).gamma(3, size=(3000, 4)) + 25 * np.eye(3, 4)[expected] - 9
    rows[:, 3] += 6 * modes
    assert coterie.make("auto-numeric").fit(rows).n_clusters_ > 3
    assert adjusted_rand_score(expected, AutoClustering().fit_predict(rows)) > 0.95


def test_clusters_behind_common_factors_are_found_by_whitening():
    rng = np.random.default_rng(0)
    expected = rng.integers(12, size=240)
    factors = 10 * rng.normal(size=(240, 5)) @ rng.normal(size=(5, 100))
    rows = factors + rng.normal(size=(12, 100))[expected] + 0.3 * rng.normal(size=(240, 100))
    assert adjusted_rand_score(expected, AutoGraph().fit_predict(rows)) < 0.2
    model = AutoClustering().fit(rows)
    assert adjusted_rand_score(expected, model.labels_) > 0.95
    assert np.array_equal(coterie.make(coterie.recipe(model)).fit_predict(rows), model.labels_)


@pytest.mark.parametrize(("n_extreme", "n_clusters"), [(10, None), (30, 5)])
def test_placeholder_values_do_not_change_the_other_rows(n_extreme, n_clusters):
    rows = make_blobs(600, 100, centers=5, cluster_std=20, random_state=0)[0]
    dirty = np.vstack([rows, rows[:n_extreme]])
    dirty[600:, :3] = -99999
    labels = AutoGraph(n_clusters).fit_predict(dirty)
    assert adjusted_rand_score(labels[:600], AutoGraph(n_clusters).fit_predict(rows)) == 1


def test_a_rare_cluster_outside_the_sample_is_found():
    rows, expected = make_blobs([2000] * 10 + [30], 70, random_state=0)
    labels = AutoClustering(sample_size=2000).fit_predict(rows.astype(np.float32))
    assert adjusted_rand_score(expected, labels) == 1


def test_mean_ari_on_the_small_real_sets(shared_data):
    scores = []
    for path in (shared_data / "suite").glob("*.npz"):
        rows, expected = map(np.load(path).get, "Xy")
        if len(rows) <= 1100:
            scores.append(adjusted_rand_score(expected, AutoClustering().fit_predict(rows)))
    assert len(scores) == 9
    assert np.mean(scores) >= 0.53


def test_a_missing_block_of_wide_columns_makes_no_clusters():
    rows, expected = make_blobs(600, 100, centers=3, random_state=0)
    rows[::3, :50] = np.nan
    assert adjusted_rand_score(expected, AutoClustering().fit_predict(rows)) == 1


def test_no_prototype_is_near_a_row_even_for_clusters_of_one_row():
    rows = np.random.default_rng(0).normal(size=(40, 30))
    model = AutoGraph(20).fit(rows)
    points = model.place(rows)
    assert np.bincount(model.labels_).min() < 3
    assert cdist(model.prototypes_, points).min() > 0.4 * pdist(points).min()


def test_digits_are_found_among_nested_levels(digits, digits_model):
    assert adjusted_rand_score(digits[1], digits_model.labels_) > 0.7
    assert len(digits_model.labels_by_level_) > 3
    assert_nested(digits_model.labels_by_level_, digits_model.labels_)


def test_levels_are_saved_and_predicted_without_training_rows(digits, digits_model, tmp_path):
    coterie.save(digits_model, tmp_path / "model.coterie")
    loaded = coterie.load(tmp_path / "model.coterie")
    np.testing.assert_array_equal(loaded.labels_by_level_, digits_model.labels_by_level_)
    np.testing.assert_array_equal(loaded.predict_levels(digits[0]), loaded.labels_by_level_)
    np.testing.assert_array_equal(loaded.predict(digits[0]), loaded.labels_)
    state = pickle.dumps(digits_model)
    points = digits_model.model_.embedding_.transform(digits[0])
    assert not any(row.tobytes() in state for row in [*digits[0], *points])


def test_groups_of_blobs_are_a_coarser_level():
    centers = [[100 * group + 12 * index, 0] for group in range(3) for index in range(3)]
    rows, expected = make_blobs(900, centers=centers, random_state=0)
    model = AutoClustering(scale=False).fit(rows)
    assert_nested(model.labels_by_level_, model.labels_)
    for labels in expected, expected // 3:
        assert max(adjusted_rand_score(labels, level) for level in model.labels_by_level_) == 1
    np.testing.assert_array_equal(model.predict_levels(rows), model.labels_by_level_)


def test_the_order_of_rows_and_columns_and_the_seed_change_nothing(digits):
    order = np.random.default_rng(0).permutation(len(digits[0]))
    shuffled = AutoGraph(random_state=1).fit_predict(digits[0][order, ::-1])
    np.testing.assert_array_equal(shuffled, AutoGraph().fit_predict(digits[0])[order])


@pytest.mark.parametrize("n_clusters", [1, 2, 12, 60])
def test_n_clusters_is_met_below_and_above_the_number_of_components(n_clusters):
    model = AutoGraph(n_clusters).fit(make_embeddings()[0])
    assert len(set(model.labels_)) == n_clusters
    assert_nested(model.labels_by_level_, model.labels_)


@pytest.mark.parametrize("method", ["kmeans", "uniforce", "auto-graph"])
def test_any_registered_algorithm_can_be_the_method(method):
    rows, expected = make_blobs(300, 3, center_box=(-40, 40), random_state=1)
    table = pd.DataFrame(rows * [1, 1, 1e4]).add_prefix("x").mask(np.eye(300, 3, dtype=bool))
    model = AutoClustering(3, method=method).fit(table)
    assert model.method_ == method
    assert adjusted_rand_score(expected, model.predict(table)) > 0.97
    assert_nested(model.labels_by_level_, model.labels_)


def test_an_unknown_method_is_refused():
    with pytest.raises(CoterieError, match="kmaens"):
        AutoClustering(method="kmaens").fit([[0.0], [2.0]])


@pytest.mark.filterwarnings("ignore::coterie.errors.ClusteringWarning")
def test_scikit_learns_checks_pass():
    check_estimator(AutoGraph(), expected_failed_checks=CLASSIFIER_CHECKS, on_skip=None)


def test_random_dense_counts_of_mostly_zeros_are_one_cluster():
    rows = np.random.default_rng(0).poisson(0.03, (1000, 500))
    assert AutoClustering().fit(rows).n_clusters_ == 1


def test_sparse_rows_with_missing_cells_stay_distinct():
    rows = csr_array([[np.nan, 1, 0], [np.nan, 0, 2], [np.nan, 1, 0]])
    assert sorted(shuffle_distinct_rows(rows, None)) == [0, 1]


def test_random_sparse_matrix_is_one_cluster():
    rows = random_array((3000, 2000), density=0.01, format="csr", rng=0)
    assert AutoClustering().fit(rows).n_clusters_ == 1
