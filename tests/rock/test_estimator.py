"""ROCK with a given theta: known results, new rows, sampling and edge cases."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import coterie
from coterie.errors import ClusteringWarning, DataError, ParameterError
from coterie_rock import Links, ROCKClustering
from tests.rock.planted import make_planted_baskets
from tests.sklearn_checks import CLASSIFIER_CHECKS

SIX_BASKETS = [{1, 2, 3}, {1, 2}, {1, 3}, {4, 5, 6}, {4, 5}, {4, 6}]


def load_example(name):
    table = pd.read_csv(Path(__file__).parents[2] / "docs" / "examples" / f"{name}.csv")
    return table.drop(columns="class"), table["class"].to_numpy()


def compute_mean_similarity(model, a, b):
    pairs = np.outer(model.labels_ == a, model.labels_ == b)
    np.fill_diagonal(pairs, False)
    return round(model.similarity_matrix_[pairs].mean(), 4)


def test_six_baskets_under_both_conventions():
    assert ROCKClustering(0.5, 2).fit_predict(SIX_BASKETS).tolist() == [0, 0, 0, 1, 1, 1]
    with pytest.warns(ClusteringWarning, match="4 clusters, not 2: no links remain.*Lower theta"):
        labels = ROCKClustering(0.5, 2, self_neighbors=False).fit_predict(SIX_BASKETS)
    assert labels.tolist() == [0, 1, 1, 2, 3, 3]


def test_genes():
    flags, truth = load_example("genes")
    model = ROCKClustering(0.15, 2).fit(flags)
    assert adjusted_rand_score(truth, model.labels_) == 1
    means = [compute_mean_similarity(model, *pair) for pair in [(0, 0), (1, 1), (0, 1)]]
    assert means == [0.5101, 0.5346, 0.1169]
    with pytest.warns(ClusteringWarning, match="Stopped at 3"):
        assert (
            "".join(map(str, ROCKClustering(0.45, 2).fit_predict(flags))) == "00000000001111211111"
        )


def test_baskets():
    flags, truth = load_example("baskets")
    model = ROCKClustering(0.3, 3).fit(flags)
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert [compute_mean_similarity(model, c, c) for c in range(3)] == [0.4604, 0.4937, 0.6220]
    assert model.predict([{0, 1, 3}]).tolist() == [0]
    frequencies = flags[model.labels_ == 0].mean().drop(["item0", "item1", "item3"])
    assert frequencies.nlargest(2).index.tolist() == ["item2", "item4"]


@pytest.mark.parametrize(
    ("self_neighbors", "adjacency", "links"),
    [
        (True, [[1, 1, 1], [1, 1, 0], [1, 0, 1]], [[3, 2, 2], [2, 2, 1], [2, 1, 2]]),
        (False, [[0, 1, 1], [1, 0, 0], [1, 0, 0]], [[2, 0, 0], [0, 1, 1], [0, 1, 1]]),
    ],
)
def test_the_matrices_follow_the_convention(self_neighbors, adjacency, links):
    model = ROCKClustering(0.5, self_neighbors=self_neighbors).fit(SIX_BASKETS[:3])
    assert model.similarity_matrix_[1].tolist() == [2 / 3, 1, 1 / 3]
    assert (model.adjacency_matrix_.tolist(), model.link_matrix_.tolist()) == (adjacency, links)


@pytest.mark.parametrize("self_neighbors", [True, False])
def test_stored_links_between_groups_are_the_sums_over_their_rows(self_neighbors):
    rng = np.random.default_rng(0)
    model = ROCKClustering(0.5, self_neighbors=self_neighbors).fit(rng.random((60, 5)) < 0.4)
    groups = rng.permutation(60) % 20
    edges = model.stages_["graph"].edges(model.rows_, groups, model.stages_["similarity"])
    expected = np.triu(np.eye(20)[groups].T @ model.link_matrix_ @ np.eye(20)[groups], 1)
    assert [edges.first.tolist(), edges.second.tolist()] == np.argwhere(expected).T.tolist()
    assert edges.weights.tolist() == expected[expected > 0].tolist()


@pytest.mark.parametrize("assign", ["nearest", "similarity", "neighbours"])
def test_new_rows_follow_the_rule(assign):
    baskets, _ = make_planted_baskets(400, n_items=60)
    training, new = baskets[:150] + baskets[:20], [*baskets[150:], {"unseen"}, set()]
    model = ROCKClustering(0.25, assign=assign, n_clusters=25).fit(training)
    jaccard = np.array([[len(a & b) / len(a | b) for b in training] for a in new])
    members, sizes = np.eye(25)[model.labels_], np.bincount(model.labels_)
    if assign == "nearest":
        scores = members[jaccard.argmax(axis=1)] * jaccard.max(axis=1, keepdims=True)
    elif assign == "similarity":
        scores = jaccard @ members / sizes
    else:
        scores = (jaccard >= 0.25) @ members / (sizes + 1) ** (0.75 / 1.25)
    assert model.predict(new).tolist() == np.where(scores.any(1), scores.argmax(1), -1).tolist()


@pytest.mark.parametrize("min_size", [1, 3])
def test_predict_returns_the_training_labels_despite_singletons(min_size):
    baskets, _ = make_planted_baskets(400, n_items=60)
    model = ROCKClustering(0.5, min_size=min_size).fit(baskets)
    assert np.array_equal(model.predict(baskets), model.labels_)


def test_a_model_that_labels_by_profile_is_saved_without_its_rows(tmp_path):
    coterie.save(ROCKClustering().fit(SIX_BASKETS * 5), tmp_path / "model")
    with pytest.raises(AttributeError, match="saved without its rows"):
        _ = coterie.load(tmp_path / "model").link_matrix_


def test_sampling_removes_small_clusters_and_labels_all_rows():
    baskets, truth = make_planted_baskets(10_000)
    model = ROCKClustering(0.3, 10, sample_size=2000).fit(baskets)
    assert adjusted_rand_score(truth, model.labels_) > 0.99
    assert (model.labels_[truth < 0] == -1).all()
    assert (model.n_clusters_, model.assign_, model.min_size_) == (10, "neighbours", 4)
    assert "sample of 2,000" in model.notes_[0]


def test_small_clusters_do_not_count_towards_n_clusters():
    model = ROCKClustering(0.5, 2, min_size=3).fit([{7}, {7}, *SIX_BASKETS, {8}])
    assert model.labels_.tolist() == [-1, -1, 0, 0, 0, 1, 1, 1, -1]


@pytest.mark.parametrize("theta", [0.5, "auto"])
class TestSmallInputs:
    @pytest.mark.parametrize("form", [list, np.array, pd.DataFrame])
    @pytest.mark.parametrize("n_clusters", [2, None])
    def test_rows_of_strings_need_no_encoding(self, theta, form, n_clusters):
        rows = form([["a", "x"], ["a", "x"], ["b", "y"]])
        assert ROCKClustering(theta, n_clusters).fit_predict(rows).tolist() == [0, 0, 1]

    def test_too_many_components_warn(self, theta):
        with pytest.warns(ClusteringWarning, match="3 clusters, not 2: no links"):
            labels = ROCKClustering(theta, 2).fit_predict([{1, 2}, {3, 4}, {5, 6}] * 3)
        assert labels.tolist() == [0, 1, 2] * 3

    @pytest.mark.parametrize("n_rows", [1, 2, 130])
    def test_identical_rows_are_one_cluster(self, theta, n_rows):
        model = ROCKClustering(theta).fit([["a", "b"]] * n_rows)
        assert model.labels_.tolist() == [0] * n_rows
        assert model.merge_history_.weights.tolist() == [n_rows * n for n in range(1, n_rows)]

    def test_rows_that_share_only_blanks_are_not_similar(self, theta):
        model = ROCKClustering(theta).fit([["a", None, ""], ["b", None, ""]])
        assert model.similarity_matrix_[0, 1] == 0

    def test_measurements_are_binned_and_nan_is_missing(self, theta):
        rows = np.array([[1.01, 0.1], [1.02, np.nan], [9.0, 5.2], [9.1, 5.1]])
        assert ROCKClustering(theta, 2).fit_predict(rows).tolist() == [0, 0, 1, 1]

    def test_new_rows_are_matched_by_name(self, theta):
        model = ROCKClustering(theta).fit(pd.DataFrame({"a": [*"ppqq"], "b": [*"xxyy"]}))
        new = pd.DataFrame({"extra": 1, "b": [*"yxz"], "a": [*"qpz"]})
        assert model.predict(new).tolist() == [1, 0, -1]
        with pytest.raises(DataError, match="'b'"):
            model.predict(new.drop(columns="b"))


@pytest.mark.parametrize(
    "params", [{}, {"n_clusters": 4}, {"theta": 0.3, "n_clusters": 10, "sample_size": 500}], ids=str
)
def test_labels_are_equal_across_threads_recipes_and_serialization(params, tmp_path):
    baskets, _ = make_planted_baskets(700, n_items=300, size_ratio=0.9)
    model = ROCKClustering(n_jobs=2, **params).fit(baskets)
    for refitted in ROCKClustering(n_jobs=1, **params), coterie.make(coterie.recipe(model)):
        assert (refitted.fit_predict(baskets) == model.labels_).all()
    coterie.save(model, tmp_path / "model")
    for copy in coterie.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert (copy.predict(baskets) == model.predict(baskets)).all()


@pytest.mark.filterwarnings("ignore:Stopped at")
def test_a_grid_search_varies_a_stage():
    flags, truth = load_example("baskets")
    splits = [(np.arange(len(truth)),) * 2]
    model, grid = ROCKClustering(n_clusters=3), {"graph__theta": [0.99, 0.3]}
    search = GridSearchCV(model, grid, scoring="adjusted_rand_score", cv=splits)
    assert search.fit(flags, truth).best_estimator_.stages_["graph"] == Links(0.3)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"theta": 1}, "theta must be"),
        ({"theta": np.nan}, "theta must be"),
        ({"assign": "closest"}, "assign must be"),
        ({"read_as": "sets"}, "read_as must be"),
        ({"assign": "neighbours", "graph": "neighbours"}, "needs the graph 'links'"),
        ({"assign": "profile", "similarity": "gower"}, "needs a similarity of sets"),
    ],
)
def test_an_invalid_parameter_raises(params, message):
    with pytest.raises(ParameterError, match=message):
        ROCKClustering(**params).fit(np.eye(3))


@pytest.mark.filterwarnings("ignore::coterie.errors.ClusteringWarning")
def test_scikit_learn_conventions():
    expected_failures = {"check_dtype_object": "a dict in a cell can't be an item, and is refused"}
    expected_failures |= CLASSIFIER_CHECKS
    check_estimator(ROCKClustering(), expected_failed_checks=expected_failures, on_skip=None)
