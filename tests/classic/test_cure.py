from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

from coterie_classic import CURE


def select_representatives(points, count, alpha):
    """Follow the paper's procedure `merge`."""
    mean, scattered = points.mean(axis=0), []
    for _ in range(count):
        references = scattered or [mean]
        scattered.append(max(points, key=lambda p: min(np.linalg.norm(p - q) for q in references)))
    return [point + alpha * (mean - point) for point in scattered]


def list_oracle_merges(points, count, alpha):
    """Return the height and the size of each merge."""
    clusters, merges = {(index,): [point] for index, point in enumerate(points)}, []
    while len(clusters) > 1:
        pairs = combinations(clusters, 2)
        height, a, b = min((cdist(clusters[a], clusters[b]).min(), a, b) for a, b in pairs)
        del clusters[a], clusters[b]
        clusters[a + b] = select_representatives(points[list(a + b)], count, alpha)
        merges.append((height, len(a + b)))
    return merges


@pytest.mark.parametrize(("count", "alpha"), [(2, 0.2), (4, 0.5), (10, 0.3)])
@pytest.mark.parametrize("seed", range(3))
def test_merges_equal_the_oracles(count, alpha, seed):
    points = np.random.default_rng(seed).normal(size=(40, seed + 2))
    history = CURE(n_representatives=count, shrinkage=alpha).fit(points).merge_history_
    expected = list_oracle_merges(points, count, alpha)
    np.testing.assert_allclose(history.to_linkage()[:, 2:], expected)


@pytest.mark.parametrize(("shrinkage", "method"), [(0, "single"), (1, "centroid")])
def test_the_extremes_are_scipys_linkages(shrinkage, method):
    points = np.random.default_rng(0).random((100, 2))
    history = CURE(n_representatives=100, shrinkage=shrinkage).fit(points).merge_history_
    np.testing.assert_allclose(history.to_linkage(), linkage(points, method))
