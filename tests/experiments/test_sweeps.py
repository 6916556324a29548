import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs

import coterie
from coterie.errors import DataError, ParameterError

X, y = make_blobs(120, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)
GRID = {"n_clusters": range(1, 7)}


@pytest.mark.parametrize("score", ["silhouette", "calinski-harabasz", "neg-davies-bouldin"])
def test_each_index_finds_four_blobs(score):
    result = coterie.sweep("kmeans", X, GRID, score=score)
    assert result.best_params == {"n_clusters": 4}
    assert len(result.best_model.cluster_centers_) == 4


def test_the_choice_is_within_k_range():
    assert coterie.sweep("kmeans", X, GRID, k_range=(2, 3)).best_params == {"n_clusters": 3}


def test_reference_labels_are_reported_but_do_not_choose():
    table = coterie.sweep("kmeans", (X, y % 2), GRID).table.set_index("n_clusters")
    assert table["chosen"].idxmax() == 4
    assert table["ari"].notna().all()


@pytest.mark.parametrize("score", ["ari", lambda run: (run.labels == run.reference[:]).mean()])
def test_the_selection_score_gets_no_reference_labels(score):
    result = coterie.sweep("kmeans", (X, y), GRID, score=score)
    with pytest.raises(DataError, match="No value has a"):
        _ = result.best_params


def test_a_value_that_fails_is_recorded_and_another_is_chosen():
    result = coterie.sweep("kmeans", X, {"n_clusters": [-1, 4]})
    assert result.table["status"].tolist() == ["error", "ok"]
    assert result.best_params == {"n_clusters": 4}


def test_the_plot_has_k_and_the_score_with_a_line_for_each_other_setting():
    result = coterie.sweep("kmeans", X, {"n_clusters": [3, 4], "init": ["random", "k-means++"]})
    k_axes, score_axes = result.plot(Figure().subplots(2))
    lines = {line.get_label(): line.get_xydata() for line in score_axes.lines}
    expected = result.table.query("init == 'random'")[["n_clusters", "silhouette"]]
    assert np.array_equal(lines["init=random"], expected)
    assert k_axes.lines[0].get_xydata().tolist() == [[3, 3], [4, 4]]


@pytest.mark.parametrize(
    ("values", "message"), [([3], "at least two values"), ([2, "true-k"], "can't use the true k")]
)
def test_an_invalid_grid_is_rejected(values, message):
    with pytest.raises(ParameterError, match=message):
        coterie.sweep("kmeans", (X, y), {"n_clusters": values})
