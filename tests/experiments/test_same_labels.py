"""The command line, `TableClusterer`, `compare`, `sweep` and `stability` prepare a table alike."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.random_projection import GaussianRandomProjection

import coterie
from coterie.cli.app import main
from coterie.tables import TableClusterer

TWO_MEANS = {"name": "kmeans", "n_clusters": 2}
TABLES = [  # the seed, the form, and the unit of one column
    (0, "numeric", 1000),
    (1, "numeric", 7),
    (2, "mixed", 1000),
    (3, "mixed", 1),
    (4, "incomplete", 1000),
]


def run_compare(algorithm, data, **options):
    """Return the labels and the notes of one run."""
    outcomes = []
    metrics = {"record": lambda outcome: outcomes.append(outcome) or 0}
    comparison = coterie.compare([algorithm], [data], metrics=metrics, isolate=False, **options)
    assert comparison.results["error"].tolist() == [""]
    return outcomes[0].labels, comparison.results["notes"][0]


def run_sweep(algorithm, data, n_clusters, **options):
    """Return a sweep that must choose `n_clusters`, and the labels of that run."""
    run_labels = []

    def score_by_order(outcome):
        run_labels.append(outcome.labels)
        return -len(run_labels)

    grid = {"n_clusters": [n_clusters, n_clusters + 1]}
    sweep = coterie.sweep(algorithm, data, grid, score=score_by_order, k_range=(1, None), **options)
    return sweep, run_labels[0]


def run_cluster_command(path, name, n_clusters, directory):
    output_path = directory / "clusters.csv"
    arguments = ["cluster", str(path), "-a", name, "-k", str(n_clusters), "-o", str(output_path)]
    with pytest.raises(SystemExit) as exit_info:
        main(arguments)
    assert not exit_info.value.code
    return pd.read_csv(output_path)["cluster"].to_numpy()


def make_table(seed, form, unit):
    """Return three overlapping groups, so that any other preparation changes some labels."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(3, size=90)
    values = (rng.normal(0, 2, (3, 3))[groups] + rng.normal(size=(90, 3))) * [1, 1, unit]
    if form == "incomplete":
        values[:, 1:][rng.random((90, 2)) < 0.15] = np.nan
    table = pd.DataFrame(values.round(3), columns=["width", "height", "spend"])
    table.insert(0, "CustomerID", rng.permutation(90) + 1000)
    for name in ("plan", "city", "channel", "tier")[: (1 + 3 * (seed % 2)) * (form == "mixed")]:
        codes = np.where(rng.random(90) < 0.7, groups, rng.integers(3, size=90))
        table[name] = np.array(["north", "south", "east"])[codes]
    return table


@pytest.mark.parametrize("name", ["auto", "kmeans", "subtractive"])
@pytest.mark.parametrize(("seed", "form", "unit"), TABLES)
def test_five_interfaces_return_the_same_labels(tmp_path, name, form, seed, unit):
    table = make_table(seed, form, unit)
    table.to_csv(path := tmp_path / "table.csv", index=False)
    algorithm = {"name": name, "n_clusters": 3}
    sweep, sweep_labels = run_sweep(name, table, 3)
    stability = coterie.stability(algorithm, table, repeats=1)
    labels_by_interface = {
        "cluster": run_cluster_command(path, name, 3, tmp_path),
        "compare": run_compare(algorithm, table)[0],
        "compare on a file": run_compare(algorithm, path)[0],
        "sweep": sweep_labels,
        "best_model": sweep.best_model.labels_,
        "best_model.predict": sweep.best_model.predict(table),
        "stability": stability.model.labels_,
    }
    expected = TableClusterer(algorithm).fit(table).labels_
    for interface, labels in labels_by_interface.items():
        np.testing.assert_array_equal(labels, expected, err_msg=interface)


def test_auto_gets_missing_cells_through_compare():
    X, _ = make_blobs(600, centers=15 * np.eye(4), random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.15] = np.nan
    model = coterie.make("auto").fit(X)
    labels, notes = run_compare("auto", X)
    assert model.n_clusters_ == 4
    np.testing.assert_array_equal(labels, model.labels_)
    assert "Filled" not in notes


@pytest.mark.parametrize(("n_numeric", "note"), [(2, "Dropped 'plan'"), (1, "0/1 column")])
def test_notes_state_whether_a_category_was_dropped_or_encoded(n_numeric, note):
    noise = np.random.default_rng(0).normal(size=(60, n_numeric))
    table = pd.DataFrame(noise).add_prefix("noise").assign(plan=["basic", "pro"] * 30)
    model = TableClusterer(TWO_MEANS).fit(table)
    labels, notes = run_compare(TWO_MEANS, table)
    np.testing.assert_array_equal(labels, model.labels_)
    assert note in notes
    assert notes.startswith(" ".join(model.notes_))


def test_sweep_of_customers_matches_the_cluster_command(shared_data, tmp_path):
    path = shared_data / "customers" / "cdnow_rfm.csv"
    sweep = coterie.sweep("auto", path, {"n_clusters": [4, 5]})
    expected = run_cluster_command(path, "auto", sweep.best_params["n_clusters"], tmp_path)
    np.testing.assert_array_equal(sweep.best_model.labels_, expected)
    np.testing.assert_array_equal(sweep.best_model.predict(pd.read_csv(path)), expected)


class ThirdPartyKMeans(ClusterMixin, BaseEstimator):
    """Has parameters named like those of coterie's self-scaling estimators."""

    def __init__(self, n_clusters=3, scale=True, normalize=True):
        self.n_clusters = n_clusters
        self.scale = scale
        self.normalize = normalize

    def fit(self, X, y=None):
        self.labels_ = KMeans(self.n_clusters, n_init=5, random_state=0).fit_predict(X)
        return self


def test_parameter_names_do_not_affect_the_preparation():
    X, y = load_wine(return_X_y=True)
    expected = TableClusterer(ThirdPartyKMeans()).fit(X).labels_
    assert adjusted_rand_score(y, expected) == pytest.approx(0.90, abs=0.01)
    stability = coterie.stability(ThirdPartyKMeans(), X, repeats=1)
    np.testing.assert_array_equal(stability.model.labels_, expected)
    np.testing.assert_array_equal(run_compare(ThirdPartyKMeans(), X)[0], expected)
    np.testing.assert_array_equal(run_sweep(ThirdPartyKMeans(), X, 3)[1], expected)


@pytest.mark.parametrize(
    ("container", "preprocess"),
    [
        (np.asarray, ["clip", "robust"]),
        (np.asarray, [FunctionTransformer(lambda X: X[:, :4]), "minmax"]),
        (pd.DataFrame, GaussianRandomProjection(2)),
        (csr_array, GaussianRandomProjection(2)),
        (csr_array, "auto"),
    ],
)
def test_best_model_applies_explicit_steps_to_raw_rows(container, preprocess):
    data = container(load_wine().data)
    sweep, run_labels = run_sweep("kmeans", data, 3, preprocess=preprocess)
    np.testing.assert_array_equal(sweep.best_model.labels_, run_labels)
    np.testing.assert_array_equal(sweep.best_model.predict(data), run_labels)


def test_best_model_can_be_saved_and_explained(tmp_path):
    table = make_table(0, "incomplete", 1000)
    model = run_sweep("kmeans", table, 3, preprocess="minmax")[0].best_model
    coterie.save(model, tmp_path / "model")
    np.testing.assert_array_equal(coterie.load(tmp_path / "model").predict(table), model.labels_)
    assert "spend" in coterie.explain(model, table).clusters.to_string()


@pytest.mark.parametrize(
    "encoder", [OneHotEncoder(), make_column_transformer((OneHotEncoder(), ["plan"]))], ids=type
)
def test_pipeline_that_starts_with_an_encoder_gets_the_categories(encoder):
    table = pd.DataFrame({"plan": ["basic", "pro"] * 10})
    pipeline = make_pipeline(encoder, KMeans(2, random_state=0))
    labels, notes = run_compare(pipeline, table)
    assert adjusted_rand_score(table["plan"], labels) == 1
    assert "0/1 column" not in notes
    np.testing.assert_array_equal(TableClusterer(pipeline).fit(table).labels_, labels)


def test_numeric_pipeline_gets_indicators():
    table = pd.DataFrame({"plan": ["basic", "pro"] * 10})
    labels, _ = run_compare(make_pipeline(StandardScaler(), KMeans(2)), table)
    assert adjusted_rand_score(table["plan"], labels) == 1
