import numpy as np
import pytest
from scipy.spatial.distance import pdist

from coterie.engines import Peaks
from coterie.stages import Context
from coterie.stages.potentials import FunctionPotential, Gaussian, sample_rows
from coterie.stages.similarities import Euclidean

POINTS = np.random.default_rng(0).random((100, 2))


def test_function_of_the_distance_in_radii_is_a_potential():
    built_in = Peaks(potential=Gaussian(radius=0.3, squash=1.5)).fit(POINTS)
    tripled = FunctionPotential(lambda d: 3 * np.exp(-4 * d**2), radius=0.3, squash=1.5)
    model = Peaks(potential=tripled).fit(POINTS)
    np.testing.assert_array_equal(model.center_indices_, built_in.center_indices_)
    np.testing.assert_allclose(model.center_potentials_, 3 * built_in.center_potentials_)


def test_step_function_counts_neighbors():
    step = {"name": lambda d: d < 1, "radius": 1.5}
    model = Peaks(potential=step, normalize=False).fit([[0], [1], [2], [9]])
    assert model.initial_potentials_.tolist() == [2, 3, 2, 1]


@pytest.mark.parametrize(
    "function", [lambda d: 1.0, lambda d: -d, lambda d: d, lambda d: d * np.nan]
)
def test_invalid_potential_function_is_rejected(function):
    with pytest.raises(ValueError, match="positive at 0 and never negative"):
        Peaks(potential=function).fit(POINTS)


def test_automatic_radius_matches_the_distance_quantile():
    context = Context(POINTS, stages={"similarity": Euclidean()})
    radius = Gaussian().resolve(context).radius
    assert np.mean(pdist(POINTS) <= radius * 2 / 3) == pytest.approx(0.25, abs=1e-3)
    assert f"radius={radius:.3g}" in context.notes[0]


def test_sample_preserves_the_weight_of_each_stratum():
    weights = np.append(np.ones(999), 999.0)
    rows, sample_weights = sample_rows(Context(np.arange(1000), weights), 100)
    assert rows[-1] == 999
    assert [sample_weights[:-1].sum(), sample_weights[-1]] == pytest.approx([999, 999])
