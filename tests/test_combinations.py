"""Every pair of registered stages, in every engine, works unless a table here excludes it.

The tables state the expected behavior, and are not derived from the stages' own declarations. A
stage that they do not list must work everywhere, so list each new stage that has a restriction.
"""

from itertools import combinations, product

import numpy as np
import pytest

import coterie
from coterie.base.composition import get_data_kind
from coterie.errors import CoterieError, DataError, ParameterError
from coterie.registry.discovery import get_registry
from coterie.testing.samples import make_sample_data

pytestmark = pytest.mark.filterwarnings("ignore::coterie.errors.ClusteringWarning")

# The slots of each engine with their default stages, which fill the slots outside the pair.
DEFAULT_STAGES = {
    "peaks": {"similarity": "euclidean", "potential": "gaussian", "stop": "auto"},
    "forest": {
        "similarity": "euclidean",
        "partitioner": "kmeans",
        "graph": "adjacency",
        "test": "valley",
        "stop": "auto",
    },
    "agglomeration": {
        "similarity": "euclidean",
        "partitioner": "singletons",
        "graph": "neighbours",
        "merge": "average-link",
        "stop": "auto",
    },
    "divisive": {"partitioner": "two-means", "test": "valley", "stop": "auto"},
}

# Every pair is validated. Every stage is fitted, and so is a pair whose stages share code paths:
# a similarity that stands for its kind of rows with any stage, or the stages of these two slots.
FITTED_SIMILARITIES = {"geodesic", "gower", "jaccard", "precomputed"}
FITTED_SLOTS = [{"graph", "merge"}, {"merge", "stop"}, {"potential", "stop"}]

# Any algorithm can be a partitioner. The first of these does not accept sparse input.
ALGORITHMS_BY_SLOT = {"partitioner": ["agglomerative", "subtractive"]}

NUMERIC = {"cosine", "euclidean", "geodesic", "haversine", "scipy"}
SETS = {"dice", "jaccard", "overlap"}
GRAPHS = {entry.name for entry in get_registry().get_entries("graph")}
LINKAGES = {"average", "complete", "cure", "genie", "single", "ward"}

# Each rule is (slot, its stages, other slot or "engine", the only values that they work with).
RULES = [
    ("potential", {"knn"}, "similarity", {"euclidean"}),
    ("partitioner", {"kmeans", "global-kmeans", "agglomerative"}, "similarity", NUMERIC),
    ("partitioner", {"density-modes", "gaussian-mixture", "plateaus"}, "similarity", NUMERIC),
    ("partitioner", {"leiden", "two-means"}, "similarity", NUMERIC),
    ("partitioner", {"subtractive"}, "similarity", NUMERIC | SETS),
    ("graph", {"adjacency", "centre-distance", "contact"}, "similarity", NUMERIC),
    ("test", {"dip", "kde", "log-concave", "saddle", "valley"}, "similarity", NUMERIC),
    ("test", {"anderson-darling", "bic", "dip-dist", "modularity"}, "similarity", NUMERIC),
    ("merge", {"cure"}, "similarity", NUMERIC),
    ("merge", {"ward"}, "similarity", {"euclidean", "precomputed"}),
    ("merge", {"ward"}, "graph", GRAPHS - {"mutual-reachability"}),
    ("stop", {"excess-of-mass"}, "merge", LINKAGES),
    ("stop", {"modular-silhouette"}, "similarity", NUMERIC),
    ("stop", {"modular-silhouette"}, "engine", {"agglomeration", "divisive", "forest"}),
    ("stop", {"chiu"}, "engine", {"peaks"}),
    ("stop", {"best-score", "large-clusters"}, "engine", {"agglomeration", "divisive", "forest"}),
]


def list_incompatible_stages(engine, choice):
    """Return each stage that violates a rule, as an error message names it."""
    stages = {"similarity": "euclidean"} | DEFAULT_STAGES[engine] | choice | {"engine": engine}
    return [
        f"{slot} {stages[slot]!r}"
        for slot, names, other_slot, supported in RULES
        if stages.get(slot) in names and stages.get(other_slot) not in supported
    ]


def list_stages(slot):
    names = [entry.name for entry in get_registry().get_entries(slot)]
    return [(slot, name) for name in names + ALGORITHMS_BY_SLOT.get(slot, [])]


def list_choices(engine, n_slots):
    """Return each way to choose the stages of `n_slots` slots."""
    slot_sets = combinations(DEFAULT_STAGES[engine], n_slots)
    return [dict(choice) for slots in slot_sets for choice in product(*map(list_stages, slots))]


def list_fitted_cases():
    return [
        pytest.param(engine, choice, id="-".join([engine, *choice.values()]))
        for engine in DEFAULT_STAGES
        for choice in list_choices(engine, 1) + list_choices(engine, 2)
        if not list_incompatible_stages(engine, choice)
        if len(choice) == 1
        or choice.get("similarity") in FITTED_SIMILARITIES
        or set(choice) in FITTED_SLOTS
    ]


def make_model(engine, choice):
    needs_n_clusters = choice.get("stop") in {"n-clusters", "large-clusters"}
    return coterie.make(engine, n_clusters=3 if needs_n_clusters else None, **choice)


@pytest.mark.parametrize("engine", DEFAULT_STAGES)
def test_the_table_lists_every_slot(engine):
    assert coterie.make(engine).stage_slots.keys() == DEFAULT_STAGES[engine].keys()


@pytest.mark.parametrize("engine", DEFAULT_STAGES)
def test_exactly_the_incompatible_pairs_raise_before_the_data_is_read(engine):
    mismatches = []
    for pair in list_choices(engine, 2):
        with pytest.raises(CoterieError) as caught:
            make_model(engine, pair).fit([])
        message, incompatible = str(caught.value), list_incompatible_stages(engine, pair)
        is_named = caught.type is ParameterError and any(s in message for s in incompatible)
        if not (is_named if incompatible else caught.type is DataError):
            mismatches.append((pair, message))
    assert mismatches == []


@pytest.mark.parametrize(("engine", "choice"), list_fitted_cases())
def test_compatible_stages_fit_and_predict(engine, choice):
    model = make_model(engine, choice)
    columns = {"precomputed": slice(None, None, 2), "haversine": slice(2)}
    data = make_sample_data(get_data_kind(model))[
        ::2, columns.get(choice.get("similarity"), slice(None))
    ]
    labels = model.fit_predict(data)
    assert np.array_equal(np.unique(labels[labels >= 0]), np.arange(model.n_clusters_))
    assert np.mean(model.predict(data) == labels) > 0.9
    if model.n_clusters:
        n_groups = len(labels) if engine == "peaks" else model.merge_history_.n_groups
        assert model.n_clusters_ >= min(model.n_clusters, n_groups)
