"""Data sets for the variants of subtractive clustering and for the Sugeno model."""

import numpy as np

DELAY, STEPS_PER_UNIT = 17, 10


def make_mackey_glass():
    """Return the standard Mackey-Glass benchmark, as 500 training rows and 500 test rows.

    The target is x(t + 6), and the inputs are x(t - 18), x(t - 12), x(t - 6) and x(t), for t =
    118..1117.
    """
    lag, step = DELAY * STEPS_PER_UNIT, 1 / STEPS_PER_UNIT
    x = [0.0] * lag + [1.2]

    def compute_derivative(current, delayed):
        return 0.2 * delayed / (1 + delayed**10) - 0.1 * current

    for t in range(1124 * STEPS_PER_UNIT):  # Runge-Kutta, interpolating the delayed value
        current, midpoint = x[-1], (x[t] + x[t + 1]) / 2
        k1 = compute_derivative(current, x[t])
        k2 = compute_derivative(current + step * k1 / 2, midpoint)
        k3 = compute_derivative(current + step * k2 / 2, midpoint)
        k4 = compute_derivative(current + step * k3, x[t + 1])
        x.append(current + step * (k1 + 2 * k2 + 2 * k3 + k4) / 6)
    series, times = np.array(x[lag::STEPS_PER_UNIT]), np.arange(118, 1118)
    X, y = series[np.add.outer(times, [-18, -12, -6, 0])], series[times + 6]
    return (X[:500], y[:500]), (X[500:], y[500:])


def make_tight_and_diffuse(seed):
    """Return two adjacent compact clusters, and one with 20 times their standard deviation."""
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1, 2], 120)
    means, spreads = np.array([[0, 0], [1, 0], [9, 3]]), np.array([0.1, 0.1, 2])
    return means[labels] + rng.normal(size=(360, 2)) * spreads[labels, None], labels


def make_unequal_spreads(seed, n_features, n_clusters, n_rows=300):
    """Return Gaussian clusters with standard deviations from 1 to 15 that are just separated."""
    rng = np.random.default_rng(seed)
    spreads = np.append([1, 15], 15 ** rng.random(n_clusters - 2))
    min_distances, means = (3 + 0.6 * np.sqrt(n_features)) * np.add.outer(spreads, spreads), []
    for limits in min_distances:
        mean, scale = np.zeros(n_features), 1.0
        while any(np.linalg.norm(mean - other) < limits[i] for i, other in enumerate(means)):
            mean, scale = rng.normal(0, scale, n_features), scale * 1.02
        means.append(mean)
    labels = rng.integers(n_clusters, size=n_rows)
    return rng.normal(np.array(means)[labels], spreads[labels, None]), labels
