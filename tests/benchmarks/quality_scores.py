"""The quality of confidences and of noise detection, and the cost of scores relative to predict."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import f1_score, roc_auc_score

import coterie
from tests.benchmarks.harness import SHARED_DATA, Result, measure_seconds, run

ALGORITHMS = ("auto", "uniforce", "subtractive")


def score_confidences():
    X, y = make_blobs(3000, centers=[[0, 0], [4, 0], [2, 3.5]], random_state=1)
    for name in ALGORITHMS:
        model = coterie.make(name, n_clusters=3).fit(X)
        is_right = pd.Series(y).groupby(model.labels_).transform(lambda part: part.mode()[0]) == y
        confidences = model.predict_proba(X).max(axis=1)
        errors = (is_right - confidences).groupby((10 * confidences).astype(int)).sum()
        auc, error = roc_auc_score(is_right, confidences), errors.abs().sum() / len(X)
        yield Result(f"{name}, 3 overlapping blobs", f"AUC {auc:.3f}, calibration {error:.3f}")


def score_noise():
    scores = {}
    for path in sorted((SHARED_DATA / "numeric").glob("*.csv")):
        frame = pd.read_csv(path)
        if (is_noise := frame.pop("class").isna()).any():
            peer = HDBSCAN(min_cluster_size=25, min_samples=5, copy=True)
            models = coterie.make("auto", detect_noise=True), peer
            X = frame.to_numpy(float)
            scores[path.stem] = [f1_score(is_noise, each.fit_predict(X) < 0) for each in models]
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    for name, (ours, peer) in scores.items():
        yield Result(f"noise, {name}", f"F1 {ours:.2f}", f"HDBSCAN {peer:.2f}")


def compare_with_predict():
    for n_features in (2, 16):
        X, _ = make_blobs(1_000_000, n_features, centers=5, cluster_std=0.5, random_state=1)
        for name in ALGORITHMS:
            model = coterie.make(name).fit(X[:10_000])
            methods = model.predict, model.predict_proba, model.score_samples
            predict, *others = (measure_seconds(partial(method, X)) for method in methods)
            ratios = ", ".join(f"{seconds / predict:.1f}x" for seconds in others)
            yield Result(f"{name}, 1,000,000 x {n_features}", ratios, f"predict {predict:.3g} s")


CASES = [score_confidences, score_noise, compare_with_predict]

if __name__ == "__main__":
    run(CASES)
