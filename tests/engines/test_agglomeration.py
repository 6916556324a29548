import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from coterie.compute import watching_progress
from coterie.engines import Agglomeration
from coterie.engines.agglomeration import merging, scoring, subgraphs
from coterie.errors import ClusteringWarning
from coterie.stages.criteria import Scorer
from tests.engines.agglomeration_oracle import compute_naive_merges, list_merges

MOONS, MOON_LABELS = make_moons(600, noise=0.05, random_state=0)


@pytest.mark.parametrize("n_slots", [1, 64])
def test_merges_of_stored_edges_match_the_oracle(n_slots, monkeypatch):
    monkeypatch.setattr(subgraphs, "MIN_SUBGRAPH_CLASSES", 2)
    monkeypatch.setattr(merging, "MIN_SLOTS", n_slots)
    monkeypatch.setattr(merging, "MAX_CACHE_CELLS", 0)
    rng = np.random.default_rng(n_slots)
    for _ in range(60):
        n_groups = rng.integers(1, 30)
        shape = (n_groups, n_groups)
        upper = np.triu(rng.integers(1, 4, shape) * (rng.random(shape) < rng.random() ** 2), 1)
        sizes = rng.integers(1, 4, n_groups)
        groups = np.repeat(np.arange(n_groups), sizes)
        model = Agglomeration(partitioner=lambda *_, g=groups: g, graph=lambda *_, w=upper: w)
        expected = compute_naive_merges(upper + upper.T, lambda w, a, b: w / (a * b), sizes)
        assert list_merges(model.fit(groups[:, None]).merge_history_) == expected


def test_average_link_on_a_complete_graph_matches_scipy():
    points = np.random.default_rng(0).random((200, 3))
    model = Agglomeration(graph=lambda rows, _: 2 - cdist(rows, rows), n_clusters=7).fit(points)
    tree = linkage(points, "average")
    assert 2 - model.merge_history_.scores == pytest.approx(tree[:, 2])
    assert adjusted_rand_score(cut_tree(tree, 7).ravel(), model.labels_) == 1


@pytest.mark.parametrize(
    "stages",
    [
        {},
        {"graph": "links", "merge": "goodness"},
        {"partitioner": "kmeans", "merge": "goodness"},
        {"partitioner": "kmeans", "graph": "links", "merge": "goodness"},
        {"sample_size": 400},
    ],
    ids=str,
)
def test_two_moons_are_separated(stages):
    model = Agglomeration(n_clusters=2, **stages).fit(MOONS)
    assert adjusted_rand_score(MOON_LABELS, model.labels_) == 1
    assert (model.predict(MOONS) == model.labels_).all()


def test_predict_returns_noise_for_a_disjoint_set():
    model = Agglomeration(similarity="jaccard").fit([{1, 2}, {1, 3}])
    assert model.predict([{1}, {9}, set()]).tolist() == [0, -1, -1]


def test_too_many_components_warn():
    model = Agglomeration(graph={"n_neighbors": 1}, n_clusters=2)
    with pytest.warns(ClusteringWarning, match="Stopped at 3 clusters, not 2: no edges"):
        assert model.fit_predict([[0], [1], [10], [11], [20], [21]]).tolist() == [0, 0, 1, 1, 2, 2]


def test_too_few_groups_warn():
    with pytest.warns(ClusteringWarning, match="2 clusters, not 3: the partitioner"):
        Agglomeration(partitioner=lambda *_: MOON_LABELS, n_clusters=3).fit(MOONS)


def test_a_long_fit_reports_progress_between_short_calls(monkeypatch):
    monkeypatch.setattr(merging, "MAX_STEPS_PER_CALL", 20_000)
    reports = []
    with watching_progress(lambda *report: reports.append(report)):
        Agglomeration().fit(MOONS)
    merge_counts = [count for task, count, _ in reports if task == "Merging"]
    assert merge_counts == sorted(merge_counts)
    assert len(set(merge_counts)) > 3


@pytest.mark.filterwarnings("ignore::coterie.errors.ClusteringWarning")
def test_scikit_learn_conventions():
    check_estimator(Agglomeration(), on_skip=None)


def test_a_merge_function_compiles_despite_lazy_imports_and_unknown_annotations():
    scope = {}
    exec("lazy from math import sqrt\ndef f(w, a: Size, b): return w / sqrt(a * b)", scope)
    with scoring.compile_scorer(Scorer(scope["f"])) as (score, parameters):
        assert score is not scoring._call_back
        assert score(6.0, 1.0, 4.0, parameters) == 3
