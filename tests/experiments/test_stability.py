import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import coterie

X, y = make_blobs([100, 50], centers=[[0, 0], [30, 30]], random_state=0)


def test_real_clusters_are_stable_and_so_are_their_centers():
    result = coterie.stability({"name": "subtractive", "influence_radius": 0.5}, X, repeats=4)
    assert result.partition.to_numpy().tolist() == [[1, 0, 1, 1]] * 2
    assert result.clusters.to_numpy().tolist() == [[100, 1, 1], [50, 1, 1]]
    assert (result.centres.filter(like="recurs") == 1).all(axis=None)
    assert result.centres.filter(like="shift").stack().between(1e-6, 0.05).all()


def test_an_arbitrary_split_is_unstable_beside_a_real_cluster():
    result = coterie.stability({"name": "kmeans", "n_clusters": 3}, X, repeats=8)
    real = result.model.labels_[-1]
    assert result.clusters["bootstrap"].drop(real).max() < 0.8 < result.clusters["bootstrap"][real]
    assert result.partition["ari"].max() < 0.85


@pytest.mark.parametrize(
    "data",
    [
        X,
        [{1, 2, 3, 4}] * 20 + [{5, 6, 7, 8}] * 20,
        pd.DataFrame({name: np.repeat(["a", "b"], 20) for name in "pqrs"}),
    ],
    ids=["numbers", "baskets", "categories"],
)
def test_more_noise_lowers_the_ari_for_each_kind_of_data(data):
    name = "kmeans" if data is X else "peaks"
    algorithm = {"name": name, "n_clusters": 2} | ({} if data is X else {"similarity": "jaccard"})
    noiseless, noisy = (coterie.stability(algorithm, data, repeats=2, noise=n) for n in (0, 0.8))
    assert noiseless.partition.loc["perturbation", "ari"] == 1
    assert noisy.partition.loc["perturbation", "ari"] < 0.9
    assert (noiseless.centres is None) == (data is not X)


def test_the_same_seed_returns_the_same_scores():
    first, second = (coterie.stability("kmeans", X, repeats=2) for _ in range(2))
    pd.testing.assert_frame_equal(first.clusters, second.clusters)
