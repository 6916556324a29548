from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics

from coterie.metrics import Contingency, encode_reference

RNG = np.random.default_rng(0)
SIZES = [(4, 2), (5, 3), (5, 9), (40, 4), (40, 30), (300_000, 3)]
PAIRS = [
    *(RNG.integers(k + 1, size=(2, n)) for n, k in SIZES),
    (RNG.geometric(0.3, 3000), RNG.geometric(0.01, 3000)),
    ([0, 0, 1, 1], [7, 7, 2, 2]),
    ([0, 0, 0], [0, 0, 0]),
    ([0, 0, 1], [0, 0, 0]),
    ([0, 0, 0], [0, 1, 2]),
    ([0, 0, 1, 1], [0, 1, 2, 3]),
    ([0], [0]),
]


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(("classes", "clusters"), PAIRS)
def test_scores_match_scikit_learn(classes, clusters):
    table = Contingency.from_labels(np.array(classes), np.array(clusters))
    expected = [
        metrics.adjusted_rand_score(classes, clusters),
        metrics.adjusted_mutual_info_score(classes, clusters),
        metrics.normalized_mutual_info_score(classes, clusters),
    ]
    assert [table.compute_ari(), table.compute_ami(), table.compute_nmi()] == pytest.approx(
        expected, abs=1e-10
    )


def test_two_labelings_of_singletons_score_one():
    # scikit-learn's AMI for this input depends on its version.
    table = Contingency.from_labels([0, 1], [1, 0])
    assert [table.compute_ari(), table.compute_ami(), table.compute_nmi()] == [1, 1, 1]


def test_each_noise_row_is_a_group_of_its_own():
    table = Contingency.from_labels([0, 0, 1, 1, 1], [0, 0, -1, -1, -1])
    expected = metrics.adjusted_rand_score([0, 0, 1, 1, 1], [0, 0, 1, 2, 3])
    assert table.compute_ari() == pytest.approx(expected)


def make_labelings(n_classes, n_clusters):
    """Return unbalanced classes, and clusters that follow them in 60% of the rows."""
    rng, weights = np.random.default_rng(0), np.arange(1, n_classes + 1)
    classes = rng.choice(n_classes, 200, p=weights / weights.sum())
    is_copied = rng.random(200) < 0.6
    return classes, np.where(is_copied, classes % n_clusters, rng.integers(n_clusters, size=200))


# From genieclust 1.3.0: `normalized_clustering_accuracy`, and the rescaled pivoted accuracy.
@pytest.mark.parametrize(
    ("k", "nca", "accuracy"), [(3, 0.5596526598754952, 0.705), (6, 0.5428299121240657, 0.635)]
)
def test_accuracies_match_genieclust(k, nca, accuracy):
    table = Contingency.from_labels(*make_labelings(k, k))
    assert [table.compute_nca(), table.compute_accuracy()] == pytest.approx([nca, accuracy])


@pytest.mark.parametrize(("n_classes", "n_clusters"), [(4, 1), (4, 2), (3, 6)])
def test_accuracies_with_another_k_match_an_exhaustive_search(n_classes, n_clusters):
    labelings = make_labelings(n_classes, n_clusters)
    counts = metrics.confusion_matrix(*labelings)[:n_classes]
    matchings = permutations(range(counts.shape[1]), n_classes)
    matched = counts[np.arange(n_classes), list(matchings)]
    recall_sum = (matched / counts.sum(axis=1)).sum(axis=1).max()
    table = Contingency.from_labels(*labelings)
    assert table.compute_accuracy() == pytest.approx(matched.sum(axis=1).max() / 200)
    assert table.compute_nca() == pytest.approx((recall_sum - 1) / (n_classes - 1))


def test_purity_matches_the_textbook_example():
    # Manning, Raghavan and Schütze, Introduction to Information Retrieval, figure 16.4.
    classes = encode_reference(list("xxxxxo" + "xooood" + "xxddd"))
    table = Contingency.from_labels(classes, np.repeat([0, 1, 2], [6, 6, 5]))
    assert table.compute_purity() == pytest.approx(12 / 17)


@pytest.mark.parametrize("noise", [-1, -1.0, "-1", "Noise", None])
def test_reference_noise_is_no_class(noise):
    assert encode_reference([4, noise, 1, 4]).tolist() == [0, -1, 1, 0]
