"""The bundled stages pass the conformance checks, and nonconforming stages fail them."""

import attrs
import numpy as np
import pytest
from attrs import frozen
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin

import coterie
from coterie import testing
from coterie.registry.discovery import get_registry
from coterie.stages.graphs import Edges
from coterie.stages.potentials import Bound, Gaussian, RadialField
from coterie.stages.similarities import Euclidean
from coterie.stages.stopping import Verdict
from coterie.testing.samples import TRUE_LABELS

CHECKS = {
    "algorithm": testing.check_algorithm,
    "similarity": testing.check_similarity,
    "search": testing.check_search,
    "potential": testing.check_potential,
    "partitioner": testing.check_partitioner,
    "graph": testing.check_graph,
    "merge": testing.check_merge_criterion,
    "test": testing.check_pair_test,
    "stop": testing.check_stopping_rule,
}
REGISTERED = [
    (kind, entry.name)
    for kind in CHECKS
    for entry in get_registry().get_entries(kind)
    if entry.factory.__module__.startswith("coterie")
]


@pytest.mark.parametrize(("kind", "name"), REGISTERED)
def test_registered_stage_or_algorithm_conforms(kind, name):
    CHECKS[kind]({"name": name, "n_clusters": 3} if name.endswith("clusters") else name)


@frozen
class WrongSearch(Euclidean):
    def nearest(self, rows, others, k):
        return super().nearest(rows, others[::-1], k)


class LowField(RadialField):
    def bounds(self):
        return [Bound(1, lambda: np.ones(len(self.weights)))]


@frozen
class LowBounds(Gaussian):
    def field(self, rows, weights, similarity):
        return LowField(self, rows, weights, similarity)


@frozen
class NonconsecutiveGroups:
    def partition(self, rows, rng):
        return 2 * np.arange(len(rows))


@attrs.define
class Mutable:
    partition = NonconsecutiveGroups.partition


@frozen
class ReversedEdges:
    def edges(self, rows, groups, similarity):
        return Edges(np.array([1]), np.array([0]), np.ones(1))


@frozen
class StringVerdict:
    def judge(self, peak):
        return Verdict.ACCEPT.value


@frozen
class OutOfRangeCut:
    def cut(self, history):
        return len(history) + 1


def list_negative_lengths(rows, groups):
    return -np.ones((groups.max() + 1,) * 2)


def clear_first_row(rows, rng):
    rows[0] = 0
    return TRUE_LABELS


@pytest.mark.parametrize(
    ("kind", "stage", "requirement"),
    [
        ("similarity", lambda a, b: cdist(a, b) * (1 + abs(a[:, :1])), "symmetric"),
        ("similarity", lambda a, b: cdist(a, b) / cdist(a, b).max(), "depend on its block"),
        ("similarity", WrongSearch(), "nearest"),
        ("search", lambda rows, k: KDTree(rows).query(rows, k)[::-1], "exclude the row itself"),
        ("search", lambda rows, k: KDTree(rows).query(rows, range(5, 5 + k))[::-1], "nearest rows"),
        ("potential", LowBounds(), "never below"),
        ("partitioner", NonconsecutiveGroups(), "without gaps"),
        ("partitioner", Mutable(), "frozen"),
        ("partitioner", clear_first_row, "modify the rows"),
        (
            "partitioner",
            lambda rows, rng: np.random.default_rng().permutation(TRUE_LABELS),
            "same rng",
        ),
        ("graph", ReversedEdges(), "first < second"),
        ("graph", NonconsecutiveGroups(), "Graph protocol"),
        ("merge", {"name": lambda weight, a, b: weight * a, "monotone": True}, "monotone"),
        ("merge", lambda weight, a, b: np.nan, "NaN"),
        ("merge", lambda distance, a, b, sizes: np.nan, "NaN"),
        ("merge", lambda distance, a, b, sizes: len(a), "symmetric in the two clusters"),
        ("merge", lambda distance, a, b, sizes: np.random.default_rng().random(), "same score"),
        ("merge", {"name": lambda weight, a, b, sizes: len(sizes), "is_local": True}, "local"),
        ("merge", lambda ak, bk, ab, a, b, k: ak, "combine symmetrically"),
        ("merge", {"name": lambda ak, bk, ab, a, b, k: ab, "reducible": True}, "reducible"),
        ("graph", {"name": list_negative_lengths, "returns": "distances"}, "lengths"),
        ("test", lambda a, b, rng: True, "distant clusters"),
        ("stop", StringVerdict(), "Verdict"),
        ("stop", OutOfRangeCut(), "number of merges"),
        ("stop", lambda history, rows: np.arange(history.n_groups), "each row has a label"),
        ("stop", lambda history, rows: rows[:, 0], "labels are integers"),
        ("stop", lambda history, rows: np.random.default_rng().permutation(TRUE_LABELS), "same"),
    ],
)
def test_nonconforming_stage_fails_its_check(kind, stage, requirement):
    with pytest.raises(AssertionError, match=requirement):
        CHECKS[kind](stage)


@pytest.mark.usefixtures("fresh_registry")
def test_algorithm_with_thread_dependent_labels_fails():
    @coterie.register("algorithm", "thread-dependent")
    class ThreadDependent(ClusterMixin, BaseEstimator):
        def __init__(self, n_jobs=2):
            self.n_jobs = n_jobs

        def fit(self, X, y=None):
            self.labels_ = (TRUE_LABELS + self.n_jobs) % 3
            return self

    with pytest.raises(AssertionError, match="one thread"):
        testing.check_algorithm("thread-dependent")
