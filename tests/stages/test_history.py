import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import fcluster, is_monotonic, is_valid_linkage

import coterie
from coterie.compute import normalize_labels
from coterie.data import DataKind
from coterie.testing.samples import make_sample_data

POINTS = make_sample_data(DataKind.NUMERIC)


@pytest.mark.parametrize("name", ["forest", "agglomeration"])
@pytest.mark.parametrize("n_clusters", [3, 4, 7])
def test_a_cut_matches_a_refit_and_fcluster(name, n_clusters):
    model = coterie.make(name).fit(POINTS)
    history, linkage = model.merge_history_, model.merge_history_.to_linkage()
    refit = coterie.make(coterie.recipe(model), stop="auto", n_clusters=n_clusters).fit_predict(
        POINTS
    )
    assert np.array_equal(history.cut(n_clusters), refit)
    assert is_valid_linkage(linkage)
    assert is_monotonic(linkage)
    assert np.array_equal(
        normalize_labels(fcluster(linkage, n_clusters, "maxclust")[history.groups]), refit
    )


def test_a_cut_is_clamped_to_the_history_and_keeps_noise_labels():
    history = coterie.MergeHistory(np.array([2, -1, 0, 1]), np.array([[0, 2]]), *np.ones((2, 1)), 1)
    assert history.cut(1).tolist() == [0, -1, 0, 1]
    assert history.cut(9).tolist() == [0, -1, 1, 2]
    assert history.to_linkage().tolist() == [[0, 2, 1, 2], [1, 3, 2, 3]]


def test_the_dendrogram_shows_the_last_merges():
    history = coterie.make("agglomeration").fit(POINTS).merge_history_
    ax = history.plot_dendrogram(Figure().subplots(), p=12)
    assert len(ax.get_xticklabels()) == 12
