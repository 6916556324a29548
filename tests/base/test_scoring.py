"""`predict_proba` and `score_samples` of every algorithm that has them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import roc_auc_score

import coterie
from coterie.errors import DataError
from coterie.tables import TableClusterer

CENTERS = [[0, 0], [4, 0], [2, 3.5]]
NUMERIC_SPECS = ["auto", "auto-numeric", "auto-graph", "uniforce", "subtractive"]
SET_SPECS = [
    "auto",
    "rock",
    {"name": "rock", "theta": 0.3},
    {"name": "subtractive", "similarity": "jaccard"},
]


def make_baskets():
    rng = np.random.default_rng(0)
    return [set((rng.choice(9, 5, replace=False) + 8 * (i % 3)).tolist()) for i in range(150)]


def assert_matches_predict(model, X):
    probabilities, labels = model.predict_proba(X), model.predict(X)
    assert probabilities.shape == (len(labels), model.n_clusters_)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1)[labels >= 0], labels[labels >= 0])


@pytest.mark.parametrize("spec", NUMERIC_SPECS)
def test_numeric_scores_match_predict_and_survive_saving(spec, tmp_path):
    X, _ = make_blobs(400, centers=CENTERS, cluster_std=0.7, random_state=0)
    model = coterie.make(spec).fit(X)
    new_rows = np.vstack([np.random.default_rng(0).uniform(-3, 7, (200, 2)), [[1e9, 1e300]]])
    assert_matches_predict(model, new_rows)
    assert model.score_samples([[15, 15]]) < model.score_samples(X).min()
    coterie.save(model, tmp_path / "model.coterie")
    loaded = coterie.load(tmp_path / "model.coterie")
    np.testing.assert_array_equal(loaded.predict_proba(new_rows), model.predict_proba(new_rows))
    np.testing.assert_array_equal(loaded.score_samples(new_rows), model.score_samples(new_rows))


@pytest.mark.parametrize("spec", SET_SPECS, ids=str)
def test_mixed_basket_is_uncertain_and_unusual_basket_is_atypical(spec):
    baskets = make_baskets()
    model = coterie.make(spec, n_clusters=3).fit(baskets)
    new_baskets = [{1, 2, 3, 4, 5}, {1, 2, 10, 11, 18, 19}, {1, 90, 91, 92, 93}, {99}]
    assert_matches_predict(model, baskets + new_baskets)
    confidences, scores = model.predict_proba(new_baskets).max(1), model.score_samples(new_baskets)
    assert confidences[0] > confidences[1]
    assert scores[0] > scores[1:].max()


@pytest.mark.parametrize("spec", ["auto", "uniforce", "subtractive"])
def test_low_confidence_finds_wrong_labels(spec):
    X, y = make_blobs(2000, centers=CENTERS, random_state=0)
    model = coterie.make(spec, n_clusters=3).fit(X)
    is_right = pd.Series(y).groupby(model.labels_).transform(lambda part: part.mode()[0]) == y
    confidences = model.predict_proba(X).max(axis=1)
    assert roc_auc_score(is_right, confidences) >= 0.9
    if spec == "auto":
        errors = (is_right - confidences).groupby((10 * confidences).astype(int)).sum()
        assert errors.abs().sum() / len(X) < 0.02


def test_scores_follow_curved_clusters():
    X, _ = make_moons(800, noise=0.05, random_state=0)
    model = coterie.make("uniforce").fit(X)
    assert np.quantile(model.predict_proba(X).max(axis=1), 0.02) > 0.99
    assert model.score_samples([[0.5, 0.25], [0, 0.7]]).max() < np.median(model.score_samples(X))


def test_table_clusterer_scores_a_mixed_table():
    X, y = make_blobs(300, centers=CENTERS, random_state=0)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(plan=np.array(list("xyz"))[y])
    model = TableClusterer({"name": "auto", "method": "latent-class"}).fit(frame)
    assert_matches_predict(model, frame)
    typical, atypical = model.score_samples(frame[:2].assign(a=[0, 6], b=[0, 5], plan="x"))
    assert typical > atypical
    assert not hasattr(TableClusterer("kmeans"), "predict_proba")


def test_model_without_a_density_asks_for_a_refit():
    X, _ = make_blobs(100, centers=CENTERS, random_state=0)
    model = coterie.make("uniforce").fit(X)
    del model.density_  # as in a file of format 1
    with pytest.raises(DataError, match="Fit the model again"):
        model.score_samples(X)
