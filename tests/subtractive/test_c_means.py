import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie
from coterie.errors import ClusteringWarning
from coterie_subtractive import FuzzyCMeans, SubtractiveClustering
from tests.sklearn_checks import CLASSIFIER_CHECKS
from tests.subtractive.oracle import scale_min_max

WINE, CULTIVARS = load_wine(return_X_y=True, as_frame=True)


@parametrize_with_checks([FuzzyCMeans()], expected_failed_checks=lambda _: CLASSIFIER_CHECKS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("fuzziness", [1.3, 2, 3])
def test_matches_scikit_fuzzy_from_the_same_initialization(fuzziness, normalize):
    skfuzzy = pytest.importorskip("skfuzzy")
    X = make_blobs(5000, 3, centers=5, cluster_std=2, random_state=0)[0] * [1, 2, 3]
    seeds = SubtractiveClustering(0.4, normalize=normalize, n_clusters=5).fit(X).center_indices_
    points = scale_min_max(X) if normalize else X
    start = skfuzzy.cmeans_predict(points.T, points[seeds], fuzziness, 0, 1)[0]
    model = FuzzyCMeans(5, influence_radius=0.4, fuzziness=fuzziness, normalize=normalize).fit(X)
    centers, memberships, *_ = skfuzzy.cmeans(points.T, 5, fuzziness, 0, model.n_iter_, init=start)
    if normalize:
        centers = X.min(axis=0) + centers * np.ptp(X, axis=0)
    np.testing.assert_allclose(model.cluster_centers_, centers, atol=1e-9)
    np.testing.assert_allclose(model.memberships_, memberships.T, atol=1e-9)


def test_outperforms_subtractive_clustering_on_wine():
    baseline = SubtractiveClustering(1.2).fit_predict(WINE)
    refined = FuzzyCMeans(influence_radius=1.2).fit_predict(WINE)
    assert adjusted_rand_score(CULTIVARS, baseline) < 0.7
    assert adjusted_rand_score(CULTIVARS, refined) > 0.84


def test_automatic_fuzziness_prevents_collapse_in_high_dimensions():
    X, y = load_digits(return_X_y=True)
    collapsed = FuzzyCMeans(10, influence_radius=2.8, fuzziness=2).fit(X)
    assert collapsed.memberships_.max() < 0.11
    model = FuzzyCMeans(10, influence_radius=2.8).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.6
    assert "Chose fuzziness=1.17" in model.notes_[-1]


def test_saved_model_and_its_recipe_reproduce_memberships(tmp_path):
    model = FuzzyCMeans().fit(WINE)
    coterie.save(model, tmp_path / "model")
    for copy in coterie.load(tmp_path / "model"), coterie.make(coterie.recipe(model)).fit(WINE):
        np.testing.assert_array_equal(copy.predict_proba(WINE.iloc[:, ::-1]), model.memberships_)
        np.testing.assert_array_equal(copy.predict(WINE), model.memberships_.argmax(axis=1))


def test_result_is_independent_of_n_jobs():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    serial, parallel = (FuzzyCMeans(init=X[:4], tol=1e-3, n_jobs=n).fit(X) for n in (1, 2))
    np.testing.assert_array_equal(serial.memberships_, parallel.memberships_)


def test_integer_weights_equal_duplicate_rows():
    weights = np.random.default_rng(0).integers(4, size=len(WINE))
    weighted = FuzzyCMeans(influence_radius=1.2).fit(WINE, sample_weight=weights)
    repeated = FuzzyCMeans(influence_radius=1.2).fit(WINE.to_numpy().repeat(weights, axis=0))
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-12)])
def test_result_is_invariant_to_shift_and_scale(shift, scale):
    X = WINE.to_numpy()
    baseline, transformed = (
        FuzzyCMeans(init=data[:3], normalize=False).fit(data) for data in (X, X * scale + shift)
    )
    np.testing.assert_allclose(transformed.memberships_, baseline.memberships_, atol=1e-6)


@pytest.mark.parametrize("X", [[[1, 2]], [[1, 2]] * 130])
def test_identical_rows_have_membership_one(X):
    model = FuzzyCMeans().fit(X)
    assert model.cluster_centers_.tolist() == [[1, 2]]
    assert model.memberships_.tolist() == [[1]] * len(X)


@pytest.mark.parametrize("fuzziness", [1.001, 2, 50])
def test_memberships_are_valid_at_zero_and_overflowing_distances(fuzziness):
    model = FuzzyCMeans(init=[[0], [1]], fuzziness=fuzziness).fit([[0], [1]])
    np.testing.assert_allclose(model.memberships_, np.eye(2), atol=1e-6)
    np.testing.assert_allclose(model.predict_proba([[0.5], [1e200]]), 0.5)


def test_reaching_max_iter_warns():
    with pytest.warns(ClusteringWarning, match="max_iter=2"):
        FuzzyCMeans(3, influence_radius=1.2, max_iter=2).fit(WINE)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"fuzziness": 1}, "fuzziness must be"),
        ({"init": [[0, 1]]}, "init must be a matrix of centers"),
        ({"init": [[0]], "n_clusters": 2}, "init has 1 centers"),
    ],
)
def test_invalid_parameters_are_rejected(params, message):
    with pytest.raises(ValueError, match=message):
        FuzzyCMeans(**params).fit([[0], [1], [2]])
