import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, silhouette_score

from coterie_subtractive import SubtractiveClustering
from tests.subtractive.oracle import (
    assert_agrees,
    cluster_points,
    make_random_points,
    scale_min_max,
)


def test_four_points_on_a_line():
    model = SubtractiveClustering(0.5).fit([[0], [0.1], [0.9], [1]])
    expected = [1.85214625, 1.85218185, 1.85218185, 1.85214625]
    assert model.initial_potentials_ == pytest.approx(expected, abs=1e-8)
    assert model.center_indices_.tolist() == [1, 3]
    assert model.labels_.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("radius", "k", "silhouette", "ari", "nmi"),
    [
        (0.65, 12, 0.088, 0.269, 0.535),
        (0.75, 7, 0.087, 0.398, 0.559),
        (0.85, 4, 0.189, 0.639, 0.699),
        (1.0, 4, 0.164, 0.569, 0.664),
        (1.2, 3, 0.280, 0.686, 0.718),
        (1.3, 3, 0.252, 0.615, 0.670),
    ],
)
def test_wine_at_each_radius(radius, k, silhouette, ari, nmi):
    X, y = load_wine(return_X_y=True)
    labels = SubtractiveClustering(radius).fit_predict(X)
    assert labels.max() + 1 == k
    assert silhouette_score(scale_min_max(X), labels) == pytest.approx(silhouette, abs=6e-4)
    assert adjusted_rand_score(y, labels) == pytest.approx(ari, abs=6e-4)
    assert normalized_mutual_info_score(y, labels) == pytest.approx(nmi, abs=6e-4)


def test_wine_centers_are_rows_in_the_data_units():
    X = load_wine().data
    model = SubtractiveClustering(1.2).fit(X)
    assert model.center_indices_.tolist() == [35, 163, 103]
    assert np.bincount(model.labels_).tolist() == [73, 54, 51]
    np.testing.assert_array_equal(model.cluster_centers_, X[[35, 163, 103]])
    np.testing.assert_allclose(model.sigmas_, 1.2 * np.ptp(X, axis=0) / np.sqrt(8))


def make_noisy_data():
    rng = np.random.default_rng(20260807)
    X = np.vstack(
        [
            rng.normal((0, 0), (0.75, 0.65), (500, 2)),
            rng.normal((4.8, 4.5), (0.5, 0.45), (100, 2)),
            rng.normal((-4.5, 4.7), (0.35, 0.35), (35, 2)),
            rng.uniform((-9, -6), (9, 9), (35, 2)),
        ]
    )
    X[rng.random(X.shape) < 0.04] = np.nan
    medians = np.nanmedian(X, axis=0)
    return np.where(np.isnan(X), medians, X), np.repeat([0, 1, 2, -1], [500, 100, 35, 35])


@pytest.mark.parametrize(
    ("clip", "radius", "reject", "centers", "scores"),
    [
        (0, 0.42, 0.15, [277, 504], [0.699, 0.780, 0.060]),
        (1, 0.20, 0.10, [460, 522, 623], [0.778, 0.984, 0.795]),
    ],
)
def test_noisy_data_matches_reference_scores(clip, radius, reject, centers, scores):
    X, y = make_noisy_data()
    X = np.clip(X, *np.percentile(X, [clip, 100 - clip], axis=0))
    model = SubtractiveClustering(radius, reject_ratio=reject).fit(X)
    labels = model.labels_
    silhouette = silhouette_score(scale_min_max(X), labels)
    ari = adjusted_rand_score(y[y >= 0], labels[y >= 0])
    purity = np.mean(y[labels == np.bincount(labels[y == 2]).argmax()] == 2)
    assert model.center_indices_.tolist() == centers
    assert [silhouette, ari, purity] == pytest.approx(scores, abs=6e-4)


@pytest.mark.parametrize("batch", range(4))
def test_small_random_inputs_agree_with_the_oracle(batch):
    rng = np.random.default_rng(batch)
    for _ in range(100):
        X = make_random_points(rng, rng.integers(1, 60), rng.integers(1, 6))
        radius = np.exp(rng.uniform(-3, 0.7, X.shape[1] if rng.random() < 0.3 else None))
        squash, accept = rng.uniform(1.05, 2), rng.uniform(0.3, 1)
        reject = rng.choice([0, rng.uniform(0, 0.29)])
        model = SubtractiveClustering(radius, squash, accept, reject).fit(X)
        expected = cluster_points(X, radius, squash=squash, accept=accept, reject=reject)
        assert_agrees(model, expected)
        np.testing.assert_allclose(model.initial_potentials_, expected.initial)
        np.testing.assert_allclose(model.final_potentials_, expected.final, atol=1e-9)
        np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-12), (-1e8, 1e3)])
def test_result_is_invariant_to_shift_and_scale(normalize, shift, scale):
    X = load_iris().data
    baseline = SubtractiveClustering(0.5 if normalize else 2, normalize=normalize).fit(X)
    transformed = SubtractiveClustering(0.5 if normalize else 2 * scale, normalize=normalize)
    transformed.fit(X * scale + shift)
    np.testing.assert_array_equal(transformed.center_indices_, baseline.center_indices_)
    # Except for rows equidistant from two centers.
    assert adjusted_rand_score(transformed.labels_, baseline.labels_) > 0.97
