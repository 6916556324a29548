import numpy as np
import pytest

from coterie.neighbors import surroundings


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_intrinsic_dimension_of_embedded_subspace(dimension, rng):
    basis = np.linalg.qr(rng.normal(size=(9, 9)))[0][:dimension]
    rows = rng.uniform(size=(2000, dimension)) @ basis
    assert surroundings(rows, 16).dimension == pytest.approx(dimension, rel=0.15)


def test_log_density_recovers_density_ratio_for_any_n_neighbors(rng):
    rows = np.vstack([rng.uniform(0, 1, (2000, 2)), rng.uniform(5, 7, (2000, 2))])
    graph = surroundings(rows, 16)
    narrow, wide = (graph.estimate_log_density(k).reshape(2, -1).mean(axis=1) for k in (8, 16))
    assert np.exp(narrow[0] - narrow[1]) == pytest.approx(4, rel=0.1)
    assert narrow == pytest.approx(wide, abs=0.1)


@pytest.mark.parametrize("n_rows", [1, 30])
def test_log_density_of_equal_rows_is_finite(n_rows):
    assert np.isfinite(surroundings(np.ones((n_rows, 2)), 10).estimate_log_density(10)).all()
