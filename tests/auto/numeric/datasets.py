"""Generators of unimodal samples, and of clustered data with true labels."""

import numpy as np
from sklearn.datasets import make_moons

UNIMODAL_SAMPLERS = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.uniform(size=shape),
    "rounded Gaussian": lambda rng, shape: rng.normal(0, 2, shape).round(),
    "rounded uniform": lambda rng, shape: rng.integers(0, 10, shape).astype(float),
    "1-to-5 ratings": lambda rng, shape: rng.normal(3.4, 1, shape).round().clip(1, 5),
    "lognormal": lambda rng, shape: rng.lognormal(0, 1.5, shape),
    "long-tailed counts": lambda rng, shape: rng.lognormal(1, 1, shape).round(),
    "Student's t": lambda rng, shape: rng.standard_t(3, shape),
}


def blank_cells(rng, rows, fraction):
    return np.where(rng.random(rows.shape) < fraction, np.nan, rows)


def stack_clusters(*clusters):
    return np.vstack(clusters), np.repeat(range(len(clusters)), [len(c) for c in clusters])


def make_gaussians(rng, n_rows, centers, spread=1.0):
    return stack_clusters(
        *(rng.normal(center, spread, (n_rows, len(center))) for center in centers)
    )


def to_cartesian(radii, angles):
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def sample_ring(rng, n_rows, inner, outer):
    return to_cartesian(
        rng.uniform(inner**2, outer**2, n_rows) ** 0.5, rng.uniform(0, 2 * np.pi, n_rows)
    )


def make_spirals(rng):
    angles = np.linspace(4, 100, 150) ** 0.5
    arms = (to_cartesian(angles, angles + phase) for phase in np.arange(3) * 2 * np.pi / 3)
    return stack_clusters(*(rng.normal(arm, 0.05) for arm in arms))


def make_unequal(rng):
    return stack_clusters(
        rng.normal((0, 0), 2, (900, 2)),
        rng.normal((9, 0), 0.3, (80, 2)),
        rng.normal((3, 10), (3, 0.4), (200, 2)),
    )


def make_crossing(rng):
    return stack_clusters(rng.normal(0, (3, 0.3), (400, 2)), rng.normal(0, (0.3, 3), (400, 2)))


SHAPES = {
    "moons": lambda rng: make_moons(800, noise=0.1, random_state=rng.integers(1000)),
    "spirals": make_spirals,
    "narrow gap": lambda rng: stack_clusters(
        sample_ring(rng, 500, 0, 1), sample_ring(rng, 1500, 1.25, 2)
    ),
    "density step": lambda rng: stack_clusters(
        sample_ring(rng, 2000, 0, 1), sample_ring(rng, 1200, 1, 2)
    ),
    "overlapping": lambda rng: make_gaussians(rng, 200, 4 * np.argwhere(np.ones((3, 3)))),
    "unequal": make_unequal,
    "one Gaussian": lambda rng: make_gaussians(rng, 1000, [(0, 0)]),
    "crossing": make_crossing,
}
