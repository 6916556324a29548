"""The forms of an algorithm, and what an experiment tells it."""

import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import coterie
from coterie.errors import ParameterError
from coterie.experiments import FunctionClusterer, read_experiment
from coterie.tables import TableClusterer

compare = partial(coterie.compare, isolate=False)
X, y = make_blobs(90, centers=15 * np.eye(3), random_state=0)
MIXED = pd.DataFrame({"size": [1.5, 2.5, 8.5, 9.5], "plan": list("aabb"), "age": [1.0, 2, 4, 3]})


def split_by_rank(X, n_clusters, random_state=None, column=0):
    return X[:, column].argsort().argsort() * n_clusters // len(X)


@pytest.mark.parametrize(
    "algorithm",
    [
        "gaussian-mixture",
        GaussianMixture(),
        make_pipeline(PCA(2), KMeans()),
        make_pipeline(StandardScaler(), GaussianMixture()),
        TableClusterer(KMeans()),
        split_by_rank,
    ],
    ids=lambda algorithm: type(algorithm).__name__,
)
def test_number_of_clusters_reaches_any_parameter_that_sets_it(algorithm):
    results = compare([algorithm], (X, y), true_k=True).results
    assert results.loc[0, ["k", "true_k"]].tolist() == [3, True]
    assert compare([algorithm], X, grid={"n_clusters": [2, 4]}).results["k"].tolist() == [2, 4]


def test_grid_of_n_clusters_keeps_an_explicit_number_of_components():
    results = compare(["kmeans", GaussianMixture(3)], X, grid={"n_clusters": [2, 4]}).results
    assert results["k"].tolist() == [2, 4, 3]


@pytest.mark.parametrize(
    "algorithms", [["dbscan"], [make_pipeline(PCA(2), DBSCAN())], ["kmeans", lambda X, k=8: y]]
)
def test_true_k_is_refused_where_it_would_be_ignored(algorithms):
    with pytest.raises(ParameterError, match="has no n_clusters"):
        compare(algorithms, (X, y), true_k=True)


def test_function_gets_the_grid_and_the_seed():
    calls = []

    def record(X, width=1, *, random_state=None):
        calls.append((width, random_state))
        return y

    results = compare(record, (X, y), grid={"record__width": [2, 3]}, seeds=[7]).results
    assert results["algorithm"].tolist() == ["record width=2", "record width=3"]
    assert (calls, results["ari"].tolist()) == ([(2, 7), (3, 7)], [1, 1])


def test_sweep_and_stability_take_functions_and_import_paths():
    for algorithm in (split_by_rank, "sklearn.cluster:KMeans"):
        sweep = coterie.sweep(algorithm, X, {"n_clusters": [1, 3]})
        stability = coterie.stability({"name": algorithm, "n_clusters": 3}, X, repeats=1)
        assert sweep.best_model.n_clusters_ == stability.model.n_clusters_ == 3


def test_experiment_file_imports_estimators_and_loads_plugins(
    tmp_path, monkeypatch, fresh_registry
):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "local_means.py").write_text("from sklearn.cluster import KMeans as Means")
    (tmp_path / "plugin.py").write_text(
        "import coterie\ncoterie.register('metric', 'size', lambda run: len(run.labels))"
    )
    (tmp_path / "study.toml").write_text("""
        algorithms = ["sklearn.cluster:MeanShift", {name = "local_means:Means", n_clusters = 4}]
        datasets = [{source = "blobs", n_samples = 30}]
        plugins = ["plugin.py"]
        grid.MeanShift.bandwidth = 100
    """)
    results = compare(**read_experiment(tmp_path / "study.toml")).results
    assert results[["algorithm", "k", "size"]].to_numpy().tolist() == [
        ["sklearn.cluster:MeanShift", 1, 30],
        ["local_means:Means n_clusters=4", 4, 30],
    ]


def test_recipe_never_imports_by_path(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "never_imported.py").write_text("from sklearn.cluster import KMeans")
    (path := tmp_path / "recipe.toml").write_text('name = "never_imported:KMeans"')
    for attempt in (coterie.make, partial(compare, datasets=X)):
        with pytest.raises(ParameterError, match="Unknown algorithm"):
            attempt(str(path))
    assert "never_imported" not in sys.modules


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("sklearn.cluster:KMean", "can't be imported .AttributeError"),
        ("no_such_package:KMeans", "can't be imported .ModuleNotFoundError"),
        ("math:sqrt", "must be a class with a fit method"),
    ],
)
def test_invalid_import_path_is_rejected(path, message):
    with pytest.raises(ParameterError, match=message):
        compare(path, X)


class WithoutParams:
    def fit(self, X):
        return self


class RenamingParam(WithoutParams, BaseEstimator):
    def __init__(self, size=1):
        self.n_members = size


class CopyingParam(WithoutParams, BaseEstimator):
    def __init__(self, sizes=()):
        self.sizes = list(sizes)


@pytest.mark.parametrize("algorithm", [WithoutParams(), RenamingParam(), CopyingParam])
def test_estimator_that_cannot_be_cloned_is_an_error_row(algorithm):
    results = compare([algorithm, "kmeans"], (X, y), true_k=True).results
    assert results["status"].tolist() == ["error", "ok"]
    assert "can't be cloned" in results["error"][0]
    with pytest.raises(ParameterError, match="can't be cloned"):
        coterie.stability(algorithm, X)


class Prototypes(BaseEstimator):
    """Has the interface of KPrototypes, and clusters by the first categorical column."""

    def fit(self, X, y=None, categorical=None):
        self.labels_ = self.predict(X, categorical)
        return self

    def predict(self, X, categorical=None):
        assert X.notna().all(axis=None)
        return np.asarray(X)[:, categorical[0]] == "b"


@pytest.mark.parametrize(
    "algorithm",
    [
        Prototypes(),
        make_pipeline(FunctionTransformer(), FunctionClusterer(lambda X: X["plan"] == "b")),
    ],
    ids=["categorical", "pipeline"],
)
def test_estimator_can_get_the_raw_table(algorithm):
    assert compare([algorithm], (MIXED, MIXED["plan"])).results["ari"].tolist() == [1]


def test_table_model_passes_the_categorical_columns_to_predict():
    model = TableClusterer(Prototypes()).fit(MIXED)
    assert model.predict(MIXED.assign(plan=["a", None, "b", "b"])).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("form", ["declared", "detected", "file"])
def test_matrix_of_distances_is_passed_as_distances_or_is_an_error_row(tmp_path, form):
    distances = cdist(X, X)
    source = {"source": (distances, y)} | (
        {"similarity": "precomputed"} if form == "declared" else {}
    )
    if form == "file":
        table = pd.DataFrame(distances).add_prefix("to").assign(kind=y)
        table.to_csv(path := tmp_path / "matrix.csv", index=False)
        source = {"source": path, "label": "kind"}
    algorithms = [{"name": "dbscan", "eps": 4}, "subtractive", "kmeans"]
    results = compare(algorithms, source, metrics=["calinski-harabasz"]).results
    assert results["ari"][:2].tolist() == [1, 1]
    assert "it needs features" in results["notes"][0]
    assert results["status"][2] == "error"
    assert "matrix of distances" in results["error"][2]


def test_sweep_takes_a_matrix_of_distances_and_stability_refuses_it():
    assert coterie.sweep("dbscan", cdist(X, X), {"eps": [0.1, 4]}).best_model.n_clusters_ == 3
    with pytest.raises(ParameterError, match="not precomputed distances"):
        coterie.stability("kmeans", cdist(X, X))


def test_results_hold_the_numbers_of_rows_features_and_rows_fitted():
    algorithms = [{"name": "subtractive", "sample_size": 40}, "kmeans"]
    results = compare(algorithms, X).results
    assert results[["n_rows", "n_features", "n_fitted"]].to_numpy().tolist() == [
        [90, 3, 40],
        [90, 3, 90],
    ]
    assert compare("kmeans", [{1, 2}, {2, 3}, {4}]).results["n_features"].tolist() == [4]
