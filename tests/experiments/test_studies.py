"""The studies in docs/examples run, and produce their documented results."""

import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"

matplotlib.use("agg")


@pytest.fixture
def run_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_the_wine_sweep_chooses_a_radius_of_1_2(run_study):
    sweep = run_study("wine_sweep.py")["sweep"]
    assert sweep.table[["k", "silhouette", "ari", "nmi"]].round(3).to_dict("list") == {
        "k": [12, 7, 4, 4, 3, 3],
        "silhouette": [0.088, 0.087, 0.189, 0.164, 0.280, 0.252],
        "ari": [0.269, 0.398, 0.639, 0.569, 0.686, 0.615],
        "nmi": [0.535, 0.559, 0.699, 0.664, 0.718, 0.670],
    }
    assert sweep.best_params == {"influence_radius": 1.2}
    assert sweep.best_model.center_indices_.tolist() == [35, 163, 103]
    assert Path("wine_sweep.png").exists()


def test_clipping_and_a_lower_reject_ratio_find_the_minority(run_study):
    namespace = run_study("noisy_study.py")
    unclipped, clipped = namespace["sweeps"].values()
    assert len(unclipped.table) == len(clipped.table) == 18
    assert clipped.best_params == {"influence_radius": 0.2, "reject_ratio": 0.1}
    assert clipped.best_model.center_indices_.tolist() == [460, 522, 623]
    assert round(namespace["compute_minority_purity"](clipped.best_model.labels_), 3) == 0.795
    scores = ["silhouette", "ari"]
    assert clipped.table.query("chosen")[scores].round(3).iloc[0].tolist() == [0.778, 0.984]
    widest = unclipped.table.query("influence_radius == 0.42 and reject_ratio == 0.15")
    assert widest[scores].round(3).iloc[0].tolist() == [0.699, 0.780]


def test_uniforce_recovers_nonconvex_clusters_that_k_means_splits(run_study):
    scores = run_study("uniforce_tests.py")["comparison"].scores()
    assert scores.shape == (6, 4)
    assert (scores.loc["3 blobs"] > 0.9).all()
    curved = scores.loc[["moons", "circles"]]
    assert curved["kmeans (true k)"].max() < 0.3
    assert curved["uniforce test=valley"].min() > 0.85
    assert Path("uniforce_tests.html").read_text(encoding="utf-8").count("<img") == 4 + 6 * 5


def test_rock_finds_more_clusters_as_theta_increases(run_study):
    table = run_study("rock_theta.py")["sweep"].table.set_index("theta")
    assert table.loc[0.15, ["k", "ari"]].tolist() == [2, 1]
    assert table.loc[0.45, "k"] == 3
    assert "theta" in table.loc[0.45, "notes"]
    assert np.all(np.diff(table["k"]) >= 0)
