import pandas as pd
import pytest
from sklearn.datasets import make_blobs


@pytest.fixture(autouse=True)
def write_blobs(tmp_path):
    points, _ = make_blobs([100, 50], centers=[[0, 0], [30, 30]], random_state=0)
    pd.DataFrame(points, columns=["x", "y"]).to_csv(tmp_path / "blobs.csv", index=False)


def test_stability_prints_a_verdict_for_each_cluster_and_writes_the_table(run):
    arguments = "blobs.csv -a gaussian-mixture -k 2 --repeats 3 -o out.csv"
    output = run("stability", *arguments.split())
    assert "2 clusters in 150 rows" in output
    assert "100 1.000 1.000 stable" in output
    assert sorted(pd.read_csv("out.csv")["size"]) == [50, 100]


def test_arbitrary_splits_are_not_called_stable(run):
    output = run("stability", "blobs.csv", "-a", "kmeans", "--set", "n_clusters=3", "--repeats", 8)
    assert "1 stable" in output


def test_one_cluster_gets_no_verdict(run):
    output = run("stability", "blobs.csv", "-a", "kmeans", "-k", 1, "--repeats", 1)
    assert "fewer than two clusters" in output
    assert "stable" not in output


def test_invalid_option_prints_error(run):
    assert "repeats must be" in run("stability", "blobs.csv", "--repeats", 0, fails=True)
