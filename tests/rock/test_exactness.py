"""ROCK against its definition, and against R's cba."""

import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie.compute import normalize_labels
from coterie.engines.agglomeration import merging, subgraphs
from coterie.errors import ClusteringWarning
from coterie_rock import ROCKClustering
from tests.engines.agglomeration_oracle import compute_naive_merges, list_merges

THETAS = ["0.1", "0.2", "0.25", "0.3", "0.4", "0.5", "0.6", "0.75", "0.9"]


def compute_naive_links(baskets, theta, self_neighbors):
    adjacent = np.array(
        [[bool(a) and Fraction(len(a & b), len(a | b)) >= theta for b in baskets] for a in baskets],
        dtype=int,
    )
    if not self_neighbors:
        np.fill_diagonal(adjacent, 0)
    return adjacent @ adjacent


def make_naive_goodness(theta, n_rows):
    power = np.arange(n_rows + 1.0) ** (1 + 2 * ((1 - theta) / (1 + theta)))
    return lambda links, a, b: links / (power[a + b] - (power[a] + power[b]))


def make_random_baskets(rng, n_rows, n_items):
    """Return baskets among which ties, duplicates and empty sets are common."""
    flags = rng.random((rng.integers(1, n_rows + 1), n_items)) < rng.uniform(0.1, 0.6)
    return [set(np.flatnonzero(row).tolist()) for row in rng.choice(flags, n_rows)]


def check_against_oracle(baskets, rng, merge=None):
    theta, self_neighbors = Fraction(rng.choice(THETAS)), bool(rng.integers(2))
    model = ROCKClustering(float(theta), self_neighbors=self_neighbors, merge=merge or "goodness")
    links = compute_naive_links(baskets, theta, self_neighbors)
    expected = compute_naive_merges(links, merge or make_naive_goodness(float(theta), len(baskets)))
    assert list_merges(model.fit(baskets).merge_history_) == expected


@pytest.mark.parametrize(
    "settings",
    [
        [],
        [(subgraphs, "MIN_SUBGRAPH_CLASSES", 1), (merging, "MAX_STEPS_PER_CALL", 500)],
        [(merging, "MIN_SLOTS", 1), (merging, "MAX_CACHE_CELLS", 0)],
        [
            (merging, "MIN_SLOTS", 3),
            (merging, "MAX_CACHE_CELLS", 0),
            (merging, "ACTIVE_SCORE_FRACTION", 1.0),
        ],
    ],
    ids=["defaults", "many subgraphs and calls", "one cached row", "smallest active sets"],
)
def test_merges_match_the_oracle_in_order(settings, monkeypatch):
    for setting in settings:
        monkeypatch.setattr(*setting)
    rng = np.random.default_rng(len(settings))
    for _ in range(100):
        check_against_oracle(
            make_random_baskets(rng, rng.integers(1, 32), rng.integers(2, 12)), rng
        )


def test_merges_match_the_oracle_with_multiword_bitsets():
    rng = np.random.default_rng(0)
    for _ in range(3):
        check_against_oracle(make_random_baskets(rng, 130, 12), rng)


def test_merges_match_the_oracle_with_a_non_monotone_criterion():
    rng = np.random.default_rng(0)
    for _ in range(100):
        baskets = make_random_baskets(rng, rng.integers(1, 32), rng.integers(2, 12))
        check_against_oracle(baskets, rng, lambda links, a, b: (links + 2 * a + b) % 5 - 2)


@pytest.mark.filterwarnings("ignore:Stopped at")
def test_labels_match_cba(shared_data):
    files = sorted(shared_data.glob("expected/*_theta*.txt"))
    assert files
    for file in files:
        name, theta, k = re.fullmatch(r"(\w+)_theta([\d.]+)_k(\d+)", file.stem).groups()
        table = pd.read_csv(shared_data / "categorical" / f"{name}.csv").drop(columns="class")
        labels = ROCKClustering(float(theta), int(k), self_neighbors=False).fit_predict(table)
        assert adjusted_rand_score(np.loadtxt(file), labels) == 1, file.name
        assert (labels == normalize_labels(labels)).all()


def count_classes(file, theta, k):
    table = pd.read_csv(file)
    with pytest.warns(ClusteringWarning, match="no links remain"):
        model = ROCKClustering(theta, k, self_neighbors=False).fit(table.drop(columns="class"))
    return pd.crosstab(model.labels_, table["class"])


def test_vote_splits_by_party(shared_data):
    counts = count_classes(shared_data / "categorical/vote.csv", 0.73, 2)
    sizes = counts.sum(axis=1)
    assert counts.loc[sizes > 3, ["republican", "democrat"]].values.tolist() == [
        [144, 22],
        [5, 201],
    ]
    assert sorted(sizes[sizes <= 3]) == [1] * 60 + [3]


def test_mushroom_has_21_clusters_of_which_one_is_mixed(shared_data):
    counts = count_classes(shared_data / "categorical/mushroom.csv", 0.8, 20)
    assert len(counts) == 21
    assert counts.loc[counts.min(axis=1) > 0, ["e", "p"]].values.tolist() == [[32, 72]]
