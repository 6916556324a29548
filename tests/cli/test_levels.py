from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score


@pytest.fixture
def true_labels(tmp_path):
    centers = [[100 * group + 12 * index] * 2 for group in range(2) for index in range(2)]
    rows, labels = make_blobs(200, centers=centers, random_state=0)
    pd.DataFrame(rows, columns=["x", "level_1"]).to_csv(tmp_path / "in.csv", index=False)
    return labels


def test_levels_are_written_reported_and_predicted(run, true_labels):
    run("cluster", "in.csv", "--levels", "-o", "fit.csv", "--model", "m", "--report", "r.html")
    rows = pd.read_csv("fit.csv")
    assert list(rows) == ["x", "level_1", "cluster", "level_1_2", "level_2", "level_3"]
    assert adjusted_rand_score(true_labels // 2, rows["level_1_2"]) == 1
    assert adjusted_rand_score(true_labels, rows["level_3"]) == 1
    assert "How the levels nest" in Path("r.html").read_text()
    run("predict", "m", "in.csv", "--levels", "-o", "new.csv")
    assert pd.read_csv("new.csv").equals(rows)


def test_levels_need_an_output_and_an_algorithm_that_has_them(run, true_labels):
    assert "Pass --output" in run("cluster", "in.csv", "--levels", fails=True)
    arguments = "-a", "kmeans", "--levels", "-o", "out.csv"
    assert "Omit --levels" in run("cluster", "in.csv", *arguments, fails=True)
