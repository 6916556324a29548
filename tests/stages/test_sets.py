from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy.sparse import csr_array

from coterie.data import ItemEncoder
from coterie.errors import TooLargeError
from coterie.stages.similarities import Dice, Euclidean, Jaccard, Overlap, sets, similar_pairs

DEFINITIONS = {
    Jaccard(): lambda a, b: Fraction(len(a & b), len(a | b)),
    Dice(): lambda a, b: Fraction(2 * len(a & b), len(a) + len(b)),
    Overlap(): lambda a, b: Fraction(len(a & b), min(len(a), len(b))),
}


def make_random_sets(rng, n_sets, n_items):
    max_size = rng.integers(1, 20)
    return [set(rng.zipf(1.3, rng.integers(max_size + 1)) % n_items) for _ in range(n_sets)]


@pytest.mark.parametrize("similarity", DEFINITIONS, ids=str)
@pytest.mark.parametrize("pair_cost", [np.inf, -np.inf], ids=["index", "brute force"])
def test_blocks_and_joins_agree_with_the_definition(similarity, pair_cost, monkeypatch):
    monkeypatch.setattr(sets, "STEPS_PER_PAIR", pair_cost)
    rng = np.random.default_rng(0)
    for _ in range(20):
        n_items = rng.choice([5, 30, 300])
        known = make_random_sets(rng, rng.integers(1, 45), n_items)
        new = known[:5] + make_random_sets(rng, 15, 2 * n_items)
        encoder, others = ItemEncoder.fit_encode(known)
        rows = encoder.encode(new)
        expected = np.array(
            [[DEFINITIONS[similarity](a, b) if a and b else 0 for b in known] for a in new]
        )
        assert (similarity.similarities(rows, others) == expected.astype(float)).all()
        for threshold in map(Fraction, ["0.1", "0.2", "1/3", "0.6", "0.7", "1"]):
            actual = similarity.pair_finder(others, float(threshold), rows)(rows)
            assert (actual.toarray() == (expected >= threshold)).all()
            assert actual.nnz == (expected >= threshold).sum()


@pytest.mark.parametrize("threshold", [0.95, 0.3])
def test_joins_of_several_blocks_are_exact(threshold):
    flags = np.random.default_rng(0).random((900, 100)) < 0.5
    rows, overlaps, sizes = csr_array(flags, dtype=float), 1.0 * flags @ flags.T, flags.sum(axis=1)
    expected = overlaps / (sizes[:, None] + sizes - overlaps) >= threshold
    assert (similar_pairs(Jaccard(), rows, rows, threshold).toarray() == expected).all()


def test_pairs_are_found_under_any_similarity():
    points = np.arange(1000.0)[:, None]
    pairs = similar_pairs(Euclidean(), points, points, 0.5).toarray()
    assert (pairs == (abs(points - points.T) <= 1)).all()


def test_too_many_pairs_are_rejected_before_the_search(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    rows = csr_array(np.ones((50_000, 2)))
    with pytest.raises(TooLargeError, match="sample_size"):
        similar_pairs(Jaccard(), rows, rows, 0.5)
