import json
import time
from functools import partial

import numba
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import coterie
from coterie.errors import DataError, ParameterError
from coterie.experiments import datasets, read_experiment
from coterie.tables import Preparation
from tests.experiments.doubles import Halves

compare = partial(coterie.compare, isolate=False)
X, y = load_iris(return_X_y=True)
TWO_MEANS = {"name": "kmeans", "n_clusters": 2}
TEXT = pd.DataFrame({"a": list("ppppqqqq"), "b": list("xxxxzzzz"), "class": list("00001111")})


def run_once(algorithm, data, **options):
    (run,) = compare([algorithm], {"data": data}, **options).results.to_dict("records")
    return run


def record_fit_inputs(n_algorithms, data, **options):
    """Return the `X`, `y` and `n_clusters` of each fit."""
    inputs = []

    class Spy(Halves):
        def fit(self, X, y=None):
            inputs.append((X, y, self.n_clusters))
            return super().fit(X)

    compare([Spy(random_state=n) for n in range(n_algorithms)], [data], **options)
    return inputs


def test_scores_are_those_of_a_direct_fit():
    run = run_once({"name": "kmeans", "n_clusters": 3}, (X, y), seeds=[7])
    labels = KMeans(3, random_state=7).fit_predict(X)
    assert (run["status"], run["error"], run["k"], run["seed"]) == ("ok", "", 3, 7)
    assert run["ari"] == pytest.approx(metrics.adjusted_rand_score(y, labels))
    assert run["ami"] == pytest.approx(metrics.adjusted_mutual_info_score(y, labels))
    assert run["nmi"] == pytest.approx(metrics.normalized_mutual_info_score(y, labels))
    assert run["silhouette"] == pytest.approx(metrics.silhouette_score(X, labels))


def test_a_rows_recipe_repeats_its_run():
    run = run_once("subtractive", (X, y), seeds=[4])
    recipe = json.loads(run["recipe"])
    assert recipe["random_state"] == 4
    assert recipe["influence_radius"] != "auto"
    assert metrics.adjusted_rand_score(y, coterie.make(recipe).fit_predict(X)) == pytest.approx(
        run["ari"]
    )


def test_there_is_a_row_for_each_algorithm_grid_point_data_set_and_seed():
    grid = {"n_clusters": [2, 3], "dbscan__eps": [0.2, 0.4], "min_samples": 3}
    results = compare(["kmeans", "dbscan"], ["iris", "moons"], grid=grid, seeds=2).results
    assert len(results) == len(results.drop_duplicates(["dataset", "algorithm", "seed"])) == 16
    assert results["algorithm"].unique().tolist() == [
        "kmeans n_clusters=2",
        "kmeans n_clusters=3",
        "dbscan eps=0.2",
        "dbscan eps=0.4",
    ]
    kmeans = results.dropna(subset="param_n_clusters")
    assert kmeans["k"].tolist() == kmeans["param_n_clusters"].tolist()
    assert json.loads(results["recipe"].iloc[-1])["min_samples"] == 3


def test_a_grid_sets_stage_parameters():
    grid = {"test": ["dip", "kde"], "test__alpha": [0.01, 0.2]}
    results = compare("uniforce-paper", "blobs", grid=grid).results
    tests = [json.loads(recipe)["test"] for recipe in results["recipe"]]
    assert [test["name"] for test in tests] == ["dip", "dip", "kde", "kde"]
    assert results["recipe"].nunique() == 4


def test_any_estimator_is_seeded_also_inside_a_pipeline():
    algorithms = {
        "mixture": GaussianMixture(6),
        "pipeline": make_pipeline(StandardScaler(), KMeans()),
    }
    first, second = (compare(algorithms, "iris", seeds=2).results for _ in range(2))
    assert first["ari"].tolist() == second["ari"].tolist()
    assert first["ari"].nunique() == 4


def test_all_algorithms_get_the_same_preprocessed_data_and_no_labels():
    table = pd.DataFrame({"id": range(4), "x": [0, 5, None, 10], "class": list("aabb")})
    inputs = record_fit_inputs(
        2, {"source": table, "ignore": "id"}, label="class", preprocess="minmax"
    )
    first, second = ((X.to_dict("list"), y) for X, y, _ in inputs)
    assert first == second == ({"x": [0, 0.5, 0.5, 1]}, None)


def test_only_columns_in_different_units_are_scaled_by_default():
    assert np.array_equal(record_fit_inputs(1, X)[0][0], X)
    scaled = record_fit_inputs(1, X * [1, 1, 1, 1000])[0][0]
    assert scaled.std(axis=0) == pytest.approx(1, rel=0.05)
    assert record_fit_inputs(1, X * [1, 1, 1, 1000], preprocess="none")[0][0].max() > 1000


def test_explicit_steps_are_fitted_once_for_algorithms_of_all_capabilities():
    calls = []
    step = FunctionTransformer(lambda X: calls.append(len(X)) or -X)
    results = compare(["kmeans", "subtractive", "rock"], X, preprocess=step, seeds=2).results
    assert (results["status"].unique().tolist(), calls) == (["ok"], [150])


def test_preparation_is_cached_and_excluded_from_the_fit_time(monkeypatch):
    calls, fit_transform = [], Preparation.fit_transform

    def fit_transform_slowly(self, X):
        if self.as_array:  # the scoring space has its own preparation
            calls.append(time.sleep(0.5))
        return fit_transform(self, X)

    monkeypatch.setattr(Preparation, "fit_transform", fit_transform_slowly)
    results = compare([Halves(), Halves(n_clusters=2)], X, seeds=2).results
    assert len(calls) == 1
    assert results["seconds"].max() < 0.5


def test_outcome_has_the_models_input_and_points_common_to_all_runs():
    outcomes = []
    metrics = {"record": lambda outcome: outcomes.append(outcome) or 0}
    compare([TWO_MEANS, "subtractive"], X * [1, 1, 1, 1000], metrics=metrics)
    kmeans, subtractive = outcomes
    for outcome in outcomes:
        np.testing.assert_array_equal(outcome.model.predict(outcome.features), outcome.labels)
    np.testing.assert_array_equal(subtractive.points, kmeans.features)


@pytest.mark.parametrize("label", [4, "4"])
def test_label_and_ignore_accept_integer_column_names(label):
    source = {"source": pd.DataFrame(np.c_[X, y]), "ignore": "0"}
    ((features, _, n_clusters),) = record_fit_inputs(1, source, label=label, true_k=True)
    np.testing.assert_array_equal(features, X[:, 1:])
    assert n_clusters == 3


def test_any_transformer_is_a_preprocessing_step():
    ((inputs, _, _),) = record_fit_inputs(
        1, X, preprocess=[FunctionTransformer(np.negative), "minmax"]
    )
    assert inputs[X[:, 0].argmax(), 0] == 0


def test_an_algorithm_that_changes_its_input_does_not_affect_other_runs():
    results = compare([Halves(), Halves("clear_input"), Halves()], (X, y)).results
    assert results["k"].tolist() == [2, 1, 2]


def test_the_true_k_is_given_only_when_asked_for_and_is_then_marked():
    assert record_fit_inputs(1, (X, y))[0][2] is None
    assert record_fit_inputs(1, (X, y), true_k=True)[0][2] == 3
    grid = {"n_clusters": [2, "true-k"]}
    results = compare(["kmeans", "hdbscan"], "iris", grid=grid).results
    assert results["true_k"].tolist() == [False, True, False]
    assert results["algorithm"].str.endswith("(true k)").tolist() == [False, True, False]


def test_the_silhouette_of_one_cluster_is_empty_with_the_reason():
    run = run_once({"name": "kmeans", "n_clusters": 1}, "iris")
    assert (run["status"], run["ari"], np.isnan(run["silhouette"])) == ("ok", 0, True)
    assert "No silhouette: it needs two clusters, and there is one." in run["notes"]


def test_rows_in_no_cluster_add_nothing_to_the_silhouette():
    points = np.array([[0.0], [0], [5], [5], [20], [40], [60], [80]])
    run = run_once({"name": "dbscan", "min_samples": 2}, points)
    assert (run["k"], run["unclustered"], run["silhouette"]) == (2, 0.5, 0.5)


def test_rows_with_no_reference_class_are_excluded_from_its_scores():
    assert (
        run_once(Halves(), ([[0], [1], [2], [7], [8], [9]], ["a", "a", None, "b", "b", None]))[
            "ari"
        ]
        == 1
    )


def test_the_silhouette_of_large_data_is_of_a_sample(monkeypatch):
    monkeypatch.setattr(datasets, "SAMPLE_ROWS", 300)
    points = make_blobs(1000, centers=2, random_state=0)[0]
    run = run_once(TWO_MEANS, points, metrics={"cells": lambda run: run.distances.size})
    exact = metrics.silhouette_score(points, KMeans(2, random_state=0).fit_predict(points))
    assert (run["cells"], run["silhouette"]) == (300**2, pytest.approx(exact, abs=0.03))


@pytest.mark.parametrize(
    ("data", "similarity"),
    [
        (TEXT[["a", "b"]], "jaccard"),
        (TEXT[["a", "b"]].to_numpy().tolist(), "jaccard"),
        ([{"p", "x"}] * 4 + [{"q", "z"}] * 4, "jaccard"),
        (np.repeat(np.eye(2), 4, axis=0), "jaccard"),
        (csr_array(np.repeat(np.eye(2), 4, axis=0)), "jaccard"),
        (TEXT[["a"]].assign(size=[1.5] * 4 + [9.5] * 4), "gower"),
        (pd.DataFrame({"flag": TEXT["a"] == "p", "size": [1.5] * 4 + [9.5] * 4}), "gower"),
        (np.repeat(np.eye(2, dtype=bool), 4, axis=0), "jaccard"),
    ],
)
def test_each_kind_of_data_reaches_each_algorithm_and_has_its_similarity(data, similarity):
    comparison = compare(["rock", "kmeans"], (data, TEXT["class"]), true_k=True)
    assert comparison.datasets["similarity"].tolist() == [similarity]
    assert comparison.results[["ari", "silhouette"]].to_numpy().tolist() == [[1, 1], [1, 1]]


def test_files_directories_and_generators_are_data_sets(tmp_path):
    TEXT.to_csv(tmp_path / "one.csv", index=False)
    TEXT.to_csv(tmp_path / "two.csv.gz", index=False)
    (tmp_path / "README.txt").write_text("About these files")
    specs = [tmp_path, str(tmp_path / "one.csv"), {"source": "moons", "n_samples": 40}, load_iris()]
    summaries = compare([TWO_MEANS], specs, label="class").datasets
    assert summaries["name"].tolist() == ["one", "two", "one_2", "moons", "data"]
    assert summaries["rows"].tolist() == [8, 8, 8, 40, 150]
    assert summaries["classes"].tolist() == [2, 2, 2, 2, 3]


def test_a_plugins_metric_is_a_column_and_its_failure_a_note(fresh_registry):
    class Plugin:
        @coterie.hookimpl
        def coterie_metrics(self):
            return {
                "largest": lambda run: np.bincount(run.labels).max(),
                "failing": lambda run: 1 / 0,
            }

    fresh_registry.add_plugin(Plugin(), "more_metrics")
    run = run_once(Halves(), "moons")
    assert (run["status"], run["largest"]) == ("ok", 150)
    assert "No failing: ZeroDivisionError" in run["notes"]


def test_peak_memory_counts_memory_that_the_fit_freed():
    assert run_once(Halves("allocate_memory"), X)["peak_mb"] == pytest.approx(100, abs=20)


def test_a_fit_that_was_mostly_compilation_is_measured_again():
    multiply_by_two, calls = numba.njit(lambda value: 2 * value), []

    class Compiling(Halves):
        def fit(self, X, y=None):
            calls.append(multiply_by_two(1))
            self.labels_ = np.zeros(len(X))
            return self

    compare([Compiling], X, seeds=2)
    assert len(calls) == 3


def test_labels_of_the_wrong_length_are_an_error_of_that_run():
    run = run_once(make_pipeline(FunctionTransformer(lambda X: X[:10]), KMeans(2)), X)
    assert run["status"] == "error"
    assert "each of the 150 rows" in run["error"]


def test_a_toml_file_describes_an_experiment_with_paths_relative_to_it(tmp_path):
    TEXT.to_csv(tmp_path / "text.csv", index=False)
    (tmp_path / "mine.toml").write_text('name = "kmeans"\nn_clusters = 2')
    (tmp_path / "experiment.toml").write_text("""
        algorithms = ["mine.toml", {name = "dbscan", min_samples = 2}]
        datasets = ["text.csv", {source = "moons", n_samples = 30}]
        label = "class"
        folder = "out"
        grid.dbscan.eps = [0.1, 0.3]
    """)
    results = compare(**read_experiment(tmp_path / "experiment.toml")).results
    names = ["mine", "dbscan min_samples=2 eps=0.1", "dbscan min_samples=2 eps=0.3"]
    assert results["algorithm"].tolist() == names * 2
    assert len(pd.read_csv(tmp_path / "out" / "results.csv")) == 6


@pytest.mark.parametrize(
    ("algorithms", "data", "options", "message"),
    [
        ("kmean", "iris", {}, "Did you mean 'kmeans'"),
        ([3], "iris", {}, "scikit-learn estimator, not 3"),
        ([], "iris", {}, "no algorithm"),
        ("kmeans", [], {}, "no data set"),
        ("kmeans", "irs", {}, "no file irs. The data sets by name are"),
        ("kmeans", {"source": "moons", "nose": 1}, {}, "Did you mean 'noise'"),
        ("kmeans", (X, y[1:]), {}, "149 reference labels for 150 rows"),
        ("kmeans", TEXT, {"label": "kind"}, "no column 'kind'"),
        ("kmeans", X, {"true_k": True}, "no reference labels"),
        ("kmeans", X, {"grid": {"n_cluster": [2]}}, "Did you mean 'n_clusters'"),
        ("kmeans", X, {"grid": {"n_clusters": []}}, "no values"),
        ("kmeans", X, {"grid": {"random_state": [1]}}, "each run's seed"),
        ("kmeans", X, {"seeds": 0}, "seeds must be"),
        ("kmeans", X, {"time_limit": 0}, "time_limit must be"),
        ("kmeans", X, {"preprocess": "min-max"}, "Did you mean 'minmax'"),
        ("kmeans", X, {"metrics": {"seed": len}}, "already use the name 'seed'"),
    ],
)
def test_invalid_arguments_are_rejected_before_any_run(algorithms, data, options, message):
    with pytest.raises((ParameterError, DataError), match=message):
        compare(algorithms, data, **options)
