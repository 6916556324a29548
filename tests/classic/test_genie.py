from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.sparse import block_diag, csr_array
from scipy.spatial.distance import pdist, squareform

from coterie.engines import Agglomeration
from coterie_classic import Genie


def compute_gini_index(sizes):
    differences = sum(abs(a - b) for a, b in combinations(sizes, 2))
    return differences / ((len(sizes) - 1) * sum(sizes))


def list_oracle_merges(points, threshold):
    """Return the height and the size of each merge, by the paper's definition on all pairs."""
    distances, labels, merges = squareform(pdist(points)), np.arange(len(points)), []
    for _ in range(len(points) - 1):
        sizes = np.unique(labels, return_counts=True)[1]
        is_allowed = labels[:, None] != labels
        if compute_gini_index(sizes.tolist()) > threshold:
            is_allowed &= np.bincount(labels)[labels] == sizes.min()
        a, b = np.unravel_index(np.where(is_allowed, distances, np.inf).argmin(), distances.shape)
        labels[labels == labels[a]] = labels[b]
        merges.append((distances[a, b], np.sum(labels == labels[b])))
    return merges


@pytest.mark.parametrize("threshold", [0, 0.1, 0.3, 0.5])
@pytest.mark.parametrize("seed", range(4))
def test_merges_equal_the_oracles(threshold, seed):
    points = np.random.default_rng(seed).standard_t(2, (80, seed + 1))
    actual = Genie(gini_threshold=threshold).fit(points).merge_history_.to_linkage()
    np.testing.assert_allclose(actual[:, 2:], list_oracle_merges(points, threshold))


def test_a_threshold_of_one_is_single_linkage():
    points = np.random.default_rng(0).random((300, 2))
    actual = Genie(gini_threshold=1).fit(points).merge_history_.to_linkage()
    np.testing.assert_allclose(actual, linkage(points, "single"))


def test_a_function_of_all_sizes_expresses_genie():
    def score_merge(distance, a, b, sizes):
        is_allowed = compute_gini_index(sizes) <= 0.3 or min(len(a), len(b)) == sizes.min()
        return -distance if is_allowed else -np.inf

    points = np.random.default_rng(0).standard_t(2, (40, 2))
    model = Agglomeration(graph="mst", merge=score_merge).fit(points)
    assert np.array_equal(model.merge_history_.scores, Genie().fit(points).merge_history_.scores)


def test_an_isolated_row_does_not_disable_the_size_limit():
    distances = squareform(pdist(np.random.default_rng(0).standard_t(2, (60, 2))))
    graph = block_diag([csr_array(distances), csr_array((1, 1))])
    labels = Genie(4, similarity="precomputed").fit_predict(graph)
    assert np.array_equal(labels[:-1], Genie(3, similarity="precomputed").fit_predict(distances))
