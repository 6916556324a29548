import numpy as np
import pytest
from scipy.signal import find_peaks
from scipy.stats import gaussian_kde

from coterie_uniforce import KDE
from coterie_uniforce.kde import compute_kernel_sums


def compute_scipy_density(values):
    return gaussian_kde(values)(np.linspace(values[0], values[-1], 512))


def generate_uniform_samples(n_samples):
    return np.sort(np.random.default_rng(0).random((n_samples, 100)))


def test_binned_estimate_matches_scipy():
    for values in generate_uniform_samples(10):
        actual, expected = compute_kernel_sums(values), compute_scipy_density(values)
        assert actual / actual.sum() == pytest.approx(expected / expected.sum(), rel=1e-3)


def test_alpha_one_counts_every_peak():
    has_one_peak = [
        len(find_peaks(compute_scipy_density(v))[0]) == 1 for v in generate_uniform_samples(100)
    ]
    passes = [KDE(alpha=1).evaluate_sample(v).joins for v in generate_uniform_samples(100)]
    assert passes == has_one_peak
    assert 0.03 <= np.mean(has_one_peak) <= 0.25


def test_default_alpha_rejects_only_significant_valleys():
    assert (
        np.mean([KDE().evaluate_sample(values).joins for values in generate_uniform_samples(200)])
        >= 0.95
    )
    rng = np.random.default_rng(0)
    assert not KDE().evaluate_sample(np.sort(rng.normal(size=100) + np.repeat([0, 6], 50))).joins


@pytest.mark.parametrize("values", [[0, 0, 9, 9], [3] * 20])
def test_small_or_constant_sample_passes(values):
    assert KDE(alpha=1).evaluate_sample(np.array(values, float)).joins
