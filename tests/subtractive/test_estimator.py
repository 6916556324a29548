import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie
from coterie.errors import ClusteringWarning
from coterie.stages.stopping import Peak, Verdict
from coterie_subtractive import Chiu, SubtractiveClustering, sampling
from tests.sklearn_checks import CLASSIFIER_CHECKS

X, Y = load_wine(return_X_y=True)


@parametrize_with_checks(
    [SubtractiveClustering()], expected_failed_checks=lambda _: CLASSIFIER_CHECKS
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"influence_radius": 0}, "influence_radius must be"),
        ({"influence_radius": np.nan}, "influence_radius must be"),
        ({"influence_radius": "wide"}, "influence_radius must be"),
        ({"influence_radius": [0.5] * 12 + [-1]}, "influence_radius must be"),
        ({"influence_radius": [[0.5] * 13]}, "influence_radius must be"),
        ({"influence_radius": [0.5, 0.5]}, "2 values, and the data has 13 features"),
        ({"influence_radius": [0.5] * 13, "similarity": "cosine"}, "'gaussian'.*'cosine'"),
        ({"squash_factor": 1}, "squash_factor must be"),
        ({"squash_factor": np.inf}, "squash_factor must be"),
        ({"accept_ratio": 1.5}, "accept_ratio must be"),
        ({"reject_ratio": -0.1}, "reject_ratio must be"),
        ({"reject_ratio": 0.5}, "reject_ratio=0.5 must be below accept_ratio=0.5"),
        ({"normalize": "yes"}, "normalize must be"),
        ({"search_size": 1}, "search_size must be"),
    ],
)
def test_invalid_parameter_is_named_in_the_error(params, message):
    with pytest.raises(ValueError, match=message):
        SubtractiveClustering(**params).fit(X)


def test_nan_error_names_the_column():
    with pytest.raises(ValueError, match=r"'b'.* NaN in row 1"):
        SubtractiveClustering().fit(pd.DataFrame({"a": [1, 2], "b": [1, np.nan]}))


def test_accept_ratio_with_n_clusters_warns():
    with pytest.warns(ClusteringWarning, match="accept_ratio=0.6 has no effect"):
        SubtractiveClustering(1, accept_ratio=0.6, n_clusters=2).fit(X)


@pytest.mark.parametrize(
    "convert", [np.asfortranarray, pd.DataFrame, np.ndarray.tolist, lambda X: X.astype("float32")]
)
def test_result_is_independent_of_the_input_container(convert):
    assert SubtractiveClustering(1.2).fit(convert(X)).center_indices_.tolist() == [35, 163, 103]


def test_predict_uses_training_scaling_and_column_names():
    table = pd.DataFrame({"a": [0, 0, 10, 10], "b": [0, 1, 999, 1000], "same": 7})
    model = SubtractiveClustering(0.5).fit(table)
    new = pd.DataFrame({"same": -1e30, "extra": 0, "b": [300, 700], "a": [10, 0]})
    assert model.predict(new).tolist() == model.labels_[[2, 0]].tolist()


def test_mutating_the_input_after_fit_does_not_affect_the_model():
    data = X.copy()
    model = SubtractiveClustering(300, normalize=False).fit(data)
    potentials = model.initial_potentials_
    data[:] = 0
    np.testing.assert_array_equal(model.initial_potentials_, potentials)


def test_radius_for_each_feature_is_kept_in_files_and_recipes(tmp_path):
    radii = np.linspace(0.8, 2, 13)
    coterie.save(SubtractiveClustering(radii, normalize=False).fit(X[:20]), tmp_path / "model")
    model = coterie.load(tmp_path / "model")
    np.testing.assert_array_equal(model.influence_radius_, radii)
    np.testing.assert_allclose(model.sigmas_, radii / np.sqrt(8))
    rebuilt = coterie.make(coterie.recipe(model)).fit(X[:20])
    np.testing.assert_array_equal(rebuilt.labels_, model.predict(X[:20]))


@pytest.mark.parametrize("name", ["influence_radius_", "sigmas_", "final_potentials_"])
def test_attributes_computed_on_access_need_a_fit(name):
    with pytest.raises(NotFittedError):
        getattr(SubtractiveClustering(), name)


@pytest.mark.parametrize("name", ["influence_radius", "potential__radius"])
def test_grid_search_in_a_pipeline_sets_the_radius(name):
    pipeline = make_pipeline(StandardScaler(), SubtractiveClustering())
    grid, all_rows = {f"subtractiveclustering__{name}": [0.65, 1.2]}, np.arange(len(X))
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=[(all_rows,) * 2])
    assert search.fit(X, Y).cv_results_["mean_test_score"] == pytest.approx(
        [0.269, 0.686], abs=1e-3
    )


@pytest.mark.parametrize(
    ("ratio", "distance", "verdict"),
    [
        (0.51, 0, Verdict.ACCEPT),
        (0.5, 0.49, Verdict.SKIP),
        (0.5, 0.5, Verdict.ACCEPT),
        (0.15, 0.9, Verdict.ACCEPT),
        (0.149, 9, Verdict.STOP),
    ],
)
def test_chius_rule_at_its_boundaries(ratio, distance, verdict):
    assert Chiu().judge(Peak(ratio, distance, 1)) is verdict


@pytest.mark.parametrize(
    ("params", "n_features", "expected"),
    [
        ({}, 13, 120),
        ({"similarity": "cosine"}, 13, 60),
        ({"potential": "adaptive"}, 2, 60),
        ({}, 4, None),
        ({"influence_radius": 1.2}, 13, None),
        ({"sample_size": None}, 13, None),
    ],
)
def test_default_samples_only_with_automatic_radius_and_quadratic_time(
    params, n_features, expected, monkeypatch
):
    monkeypatch.setattr(sampling, "MAX_ROWS_EUCLIDEAN", 120)
    monkeypatch.setattr(sampling, "MAX_ROWS_GENERIC", 60)
    model = SubtractiveClustering(**params).fit(rows := X[:, :n_features])
    assert model.sample_size_ == expected
    assert any("Clustered a sample" in note for note in model.notes_) == bool(expected)
    rebuilt = coterie.make(coterie.recipe(model)).fit(rows)
    np.testing.assert_array_equal(rebuilt.center_indices_, model.center_indices_)


def test_sample_includes_heavily_weighted_rows():
    weights = np.where(np.isin(np.arange(len(X)), [5, 150]), 1e6, 1)
    model = SubtractiveClustering(1.2, sample_size=10).fit(X, sample_weight=weights)
    assert sorted(model.center_indices_) == [5, 150]
