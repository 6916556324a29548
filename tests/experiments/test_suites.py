from functools import partial

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.datasets import make_blobs

import coterie
from coterie.errors import DataError

compare = partial(coterie.compare, isolate=False)
X, y = make_blobs(60, centers=[[0, 0], [0, 9], [40, 0], [40, 9]], cluster_std=0.5, random_state=0)
TWO_MEANS = {"name": "kmeans", "n_clusters": 2}


@pytest.fixture
def suite(tmp_path):
    """A battery with one matrix, whose labelings are 3 wrong classes, and 2 right with noise."""
    (battery := tmp_path / "battery").mkdir()
    np.savetxt(battery / "four.data.gz", X)
    np.savetxt(battery / "four.labels0.gz", 1 + np.arange(60) % 3, "%d")
    np.savetxt(battery / "four.labels1.gz", np.where(np.arange(60) < 5, 0, 1 + y // 2), "%d")
    (battery / "four.txt").write_text("Four blobs.\n\nSource: simulated")
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "name"),
    [("battery", "four"), ("battery/*", "four"), ("*/*.data.gz", "four"), ("", "battery/four")],
)
def test_label_files_are_references_and_the_best_is_scored(suite, pattern, name):
    sources = sorted(suite.glob(pattern)) if pattern else suite
    comparison = compare([TWO_MEANS], sources, metrics=["nca", "neg-k-error"])
    columns = ["dataset", "n_rows", "n_features", "ari", "nca", "neg-k-error"]
    assert comparison.results[columns].to_numpy().tolist() == [[name, 60, 2, 1, 1, 0]]
    assert "best over 2 reference labelings" in comparison.datasets["notes"][0]


def test_true_k_is_that_of_each_labeling(suite):
    assert compare("kmeans", suite, true_k=True).results[["k", "ari"]].to_numpy().tolist() == [
        [2, 1]
    ]


def test_sweep_and_stability_read_the_layout(suite):
    assert coterie.sweep("kmeans", suite, {"n_clusters": [1, 2]}).table["ari"].tolist() == [0, 1]
    assert coterie.stability(TWO_MEANS, suite, repeats=1).model.n_clusters_ == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [("1\n2\n", "2 reference labels for 60 rows"), ("a\n", "must hold numbers")],
)
def test_invalid_label_file_is_rejected(suite, text, message):
    (suite / "battery" / "four.labels2").write_text(text)
    with pytest.raises(DataError, match=message):
        compare("kmeans", suite)


def test_arff_npz_and_mat_files_bring_their_references(tmp_path):
    np.savez(tmp_path / "arrays.npz", X=X, y=y)
    savemat(tmp_path / "matlab.mat", {"fea": X, "gnd": y[:, None] + 1})
    header = "@relation r\n@attribute a real\n@attribute b real\n@attribute class {0,1,2,3,noise}\n"
    rows = "".join(f"{a},{b},{label}\n" for (a, b), label in zip(X, y, strict=True))
    (tmp_path / "weka.arff").write_text(f"{header}@data\n{rows}1,1,noise\n")
    results = compare("kmeans", tmp_path, true_k=True, preprocess="none").results
    assert results[["dataset", "n_features", "k", "ari"]].to_numpy().tolist() == [
        [name, 2, 4, 1] for name in ("arrays", "matlab", "weka")
    ]
