"""Criteria that see the members of clusters, and weights that are not summed."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs

import coterie
from coterie.engines import Agglomeration
from coterie.errors import ClusteringWarning, ParameterError
from tests.engines.agglomeration_oracle import list_merges

X, TRUE_LABELS = make_blobs(45, centers=3, cluster_std=0.3, random_state=0)


@pytest.mark.parametrize("is_local", [False, True])
def test_summed_affinities_equal_the_compiled_loop_with_its_ties(is_local):
    def score_merge(weight, a, b, sizes):
        return weight / (len(a) * len(b))

    merge = {"name": score_merge, "combine": "sum", "takes_distances": False, "is_local": is_local}
    points = np.random.default_rng(0).random((60, 2))
    actual, expected = (Agglomeration(merge=m).fit(points) for m in (merge, "average-link"))
    assert list_merges(actual.merge_history_) == list_merges(expected.merge_history_)


def test_the_maximum_of_affinities_is_single_linkage():
    merge = {"name": lambda weight, size_a, size_b: weight, "combine": "max"}
    actual, expected = (Agglomeration(graph="complete", merge=m).fit(X) for m in (merge, "single"))
    assert np.array_equal(*(m.merge_history_.to_linkage()[:, :2] for m in (actual, expected)))


def test_a_function_receives_the_current_members_and_sizes():
    calls = []

    def score_merge(distance, a, b, sizes):
        calls.append((sorted([*a, *b]), sorted(sizes)))
        return -distance

    Agglomeration(merge=score_merge).fit([[0], [1], [5], [50]])
    assert calls[0] == ([0, 1], [1, 1, 1, 1])
    assert calls[-1] == ([0, 1, 2, 3], [1, 3])


def test_merging_stops_when_every_merge_is_forbidden():
    def score_merge(distance, a, b, sizes):
        return -distance if TRUE_LABELS[a[0]] == TRUE_LABELS[b[0]] else -np.inf

    with pytest.warns(ClusteringWarning, match="Stopped at 3 clusters"):
        Agglomeration(merge=score_merge, n_clusters=2).fit(X)


@pytest.mark.parametrize(
    "merge",
    [
        lambda distance, a, b, sizes: np.nan,
        lambda ak, bk, ab, a, b, k: np.nan,
        {"name": lambda ak, bk, ab, a, b, k: np.nan, "reducible": True},
    ],
)
def test_nan_raises(merge):
    with pytest.raises(ParameterError, match="returned NaN"):
        Agglomeration(merge=merge).fit(X)


@pytest.mark.usefixtures("fresh_registry")
@pytest.mark.parametrize(
    "function", [lambda distance, a, b, sizes: -distance, lambda ak, bk, ab, a, b, k: max(ak, bk)]
)
def test_a_registered_function_is_saved_and_reproduced(function, tmp_path):
    coterie.register("merge", "mine", function)
    model = Agglomeration(merge="mine", n_clusters=3).fit(X)
    coterie.save(model, tmp_path / "model.coterie")
    assert coterie.load(tmp_path / "model.coterie").stages_ == model.stages_
    assert np.array_equal(coterie.make(coterie.recipe(model)).fit_predict(X), model.labels_)
