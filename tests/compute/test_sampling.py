import numpy as np

from coterie.compute import subsample_indices
from coterie.compute.sampling import sample_by_weight


def test_subsample_is_distinct_bounded_and_seeded():
    indices = subsample_indices(100, 60, 1)
    assert len(set(indices)) == 60
    assert indices.tolist() == subsample_indices(100, 60, np.random.default_rng(1)).tolist()
    assert sorted(subsample_indices(5, 60)) == [0, 1, 2, 3, 4]


def test_weighted_sample_preserves_the_total_and_includes_heavy_rows():
    weights = np.ones(1000)
    weights[123] = 300
    indices, sample_weights = sample_by_weight(weights, 10, np.random.default_rng(0))
    assert 123 in indices
    assert np.isclose(sample_weights.sum(), weights.sum())
