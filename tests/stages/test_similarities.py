import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import coterie
from coterie.data import DataKind, MatrixEncoder, MixedEncoder
from coterie.errors import DataError, ParameterError
from coterie.stages.similarities import Cosine, Euclidean, Gower, nearest
from coterie.testing.samples import make_sample_data

POINTS = make_sample_data(DataKind.NUMERIC)


@pytest.mark.parametrize("similarity", [Euclidean(), Cosine()])
@pytest.mark.parametrize("n_features", [2, 20])
@pytest.mark.parametrize(("n_others", "k"), [(9, 1), (700, 1), (700, 17), (4, 9)])
def test_every_search_finds_the_nearest_rows(similarity, n_features, n_others, k):
    rng = np.random.default_rng(0)
    shift = 1e8 if similarity == Euclidean() else 0
    rows, others = (rng.normal(size=(n, n_features)) + shift for n in (150, n_others))
    distances = cdist(rows, others, type(similarity).__name__.lower())
    actual = nearest(similarity, rows, others, k)
    assert np.array_equal(actual.indices, np.argsort(distances)[:, :k])
    assert np.allclose(actual.distances, np.sort(distances)[:, :k])


def test_gower_averages_over_the_columns_that_both_rows_have():
    table = pd.DataFrame(
        {"age": [20, 30, 60, None], "plan": ["a", "a", "", None], "vip": [True, False, True, None]}
    )
    encoder, rows = MixedEncoder.fit_encode(table)
    assert np.allclose(
        Gower().similarities(rows[:1], rows), [[1, (0.75 + 1 + 0) / 3, (0 + 1) / 2, 0]]
    )
    unseen = encoder.encode(pd.DataFrame({"age": [20], "plan": ["z"], "vip": [True]}))
    assert np.allclose(Gower().similarities(unseen, rows[:1]), 2 / 3)


@pytest.mark.parametrize("engine", ["peaks", "agglomeration"])
def test_precomputed_distances_match_euclidean_labels(engine):
    train, new = POINTS[::2], POINTS[1::2]
    params = {"n_clusters": 5, "sample_size": 70} | (
        {"normalize": False} if engine == "peaks" else {}
    )
    direct = coterie.make(engine, **params).fit(train)
    precomputed = coterie.make(engine, similarity="precomputed", **params).fit(cdist(train, train))
    assert np.array_equal(precomputed.labels_, direct.labels_)
    assert np.array_equal(precomputed.predict(cdist(new, train)), direct.predict(new))


def test_similarities_passed_as_distances_are_rejected():
    with pytest.raises(DataError, match="pass 1 - similarities"):
        MatrixEncoder.fit_encode(np.eye(3))


def test_function_of_two_single_rows_is_rejected():
    with pytest.raises(ParameterError, match="two blocks of rows"):
        coterie.make("peaks", similarity=lambda a, b: abs(a - b).sum()).fit(POINTS)
