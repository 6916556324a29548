"""The options --scores and --detect-noise."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs


def write_rows():
    X, _ = make_blobs(400, centers=[[0, 0], [9, 0], [0, 9]], cluster_std=0.5, random_state=0)
    noise = np.random.default_rng(0).uniform(-4, 13, (60, 2))
    pd.DataFrame(np.vstack([X, noise]), columns=["x", "y"]).to_csv("in.csv", index=False)


def test_scores_and_noise_are_written_and_predicted(run):
    write_rows()
    options = "--detect-noise", "--scores", "--model", "m", "--report", "r.html"
    run("cluster", "in.csv", *options, "-o", "fit.csv")
    rows = pd.read_csv("fit.csv")
    assert list(rows) == ["x", "y", "cluster", "confidence", "outlier_score"]
    noise, clustered = rows[rows["cluster"] < 0], rows[rows["cluster"] >= 0]
    assert 45 < len(noise) < 70
    assert noise["confidence"].max() == 0
    assert clustered["confidence"].min() > 0.9
    assert noise["outlier_score"].min() > clustered["outlier_score"].max()
    run("predict", "m", "in.csv", "--scores", "-o", "new.csv")
    assert pd.read_csv("new.csv").equals(rows)


def test_options_are_rejected_where_they_do_not_apply(run):
    write_rows()
    assert "Pass --output" in run("cluster", "in.csv", "--scores", fails=True)
    arguments = "cluster", "in.csv", "-a", "kmeans", "-o", "out.csv"
    assert "Omit --scores" in run(*arguments, "--scores", fails=True)
    assert "detect_noise" in run(*arguments, "--detect-noise", fails=True)
