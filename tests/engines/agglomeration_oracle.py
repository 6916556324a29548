"""Agglomeration by its definition, on a dense matrix of weights."""

from itertools import combinations

import numpy as np


def compute_naive_merges(weights, score, sizes=None):
    """Return each merge as (lowest group of one side, of the other, weight, score)."""
    weights = np.array(weights, dtype=float)
    sizes = [1] * len(weights) if sizes is None else list(sizes)
    remaining, merges = list(range(len(weights))), []
    while edges := [(a, b) for a, b in combinations(remaining, 2) if weights[a, b] > 0]:
        scores = [score(weights[a, b], *sorted([sizes[a], sizes[b]])[::-1]) for a, b in edges]
        a, b = edges[np.argmax(scores)]
        merges.append((a, b, weights[a, b], max(scores)))
        weights[a] += weights[b]
        weights[:, a] += weights[:, b]
        sizes[a] += sizes[b]
        remaining.remove(b)
    return merges


def list_merges(history):
    return list(zip(*history.pairs.T, history.weights, history.scores, strict=True))
