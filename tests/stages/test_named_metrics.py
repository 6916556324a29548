"""SciPy's metrics by name, the haversine distance, and similarities that need unscaled columns."""

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import distance
from sklearn.cluster import DBSCAN
from sklearn.metrics.pairwise import haversine_distances

import coterie
from coterie.base.composition import build_stage
from coterie.errors import DataError, ParameterError
from coterie.recipes import to_toml
from coterie.stages import Context
from coterie.stages.similarities import Cosine, Haversine, SciPyMetric
from coterie.stages.similarities.scipy_metric import METRIC_PARAMETERS
from coterie.tables import TableClusterer

RNG = np.random.default_rng(0)
POINTS = RNG.random((60, 3)) * [1, 10, 100]
CITY_LABELS = np.repeat([0, 1, 2], 40)
# The first city lies on both sides of the antimeridian.
COORDINATES = np.array([[-17, 180], [-16, 20], [-18, 60]])[CITY_LABELS] + RNG.normal(size=(120, 2))
COORDINATES[:, 1] = (COORDINATES[:, 1] + 180) % 360 - 180


def test_the_table_lists_every_metric_with_scipys_parameters():
    functions = {name: getattr(distance, name) for name in distance.__all__}
    parameters = {name: list(inspect.signature(f).parameters) for name, f in functions.items()}
    assert {
        name: tuple(parameter for parameter in names[2:] if parameter in {"p", "w", "V", "VI"})
        for name, names in parameters.items()
        if names[:2] in (["u", "v"], ["p", "q"]) and name != "directed_hausdorff"
    } == METRIC_PARAMETERS


@pytest.mark.parametrize("metric", METRIC_PARAMETERS)
def test_a_block_of_distances_equals_scipys_on_the_training_rows(metric):
    stage = SciPyMetric(metric).resolve(Context(POINTS))
    expected = distance.squareform(distance.pdist(POINTS, metric))
    assert np.allclose(stage.distances(POINTS[:2], POINTS[2:9]), expected[:2, 2:9])


@pytest.mark.parametrize(
    "spec",
    [
        {"name": "minkowski", "p": 3, "w": [1, 2, 0]},
        {"name": "seuclidean"},
        {"name": "mahalanobis"},
    ],
    ids=lambda spec: spec["name"],
)
@pytest.mark.parametrize("algorithm", ["agglomeration", "subtractive"])
def test_a_metric_survives_saving_and_recipes(algorithm, spec, tmp_path):
    model = coterie.make(algorithm, similarity=spec, n_clusters=3).fit(POINTS)
    assert coterie.recipe(model)["similarity"].items() >= spec.items()
    (tmp_path / "recipe.toml").write_text(to_toml(coterie.recipe(model)))
    assert np.array_equal(coterie.make(tmp_path / "recipe.toml").fit_predict(POINTS), model.labels_)
    coterie.save(model, tmp_path / "model.coterie")
    loaded = coterie.load(tmp_path / "model.coterie")
    assert [loaded.predict(row[None])[0] for row in POINTS] == model.labels_.tolist()


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_units_and_constant_columns_change_no_distance(metric):
    points = np.column_stack([POINTS * [1e-9, 1, 1e9], np.full(60, 0.1)])
    distances = SciPyMetric(metric).resolve(Context(points)).distances(points, points)
    assert np.allclose(distances, distance.squareform(distance.pdist(POINTS, metric)))


@pytest.mark.usefixtures("fresh_registry")
def test_a_registered_name_wins():
    coterie.register("similarity", "minkowski", Cosine)
    assert build_stage("similarity", "minkowski") == Cosine()
    model = coterie.make("agglomeration", similarity=SciPyMetric("minkowski"))
    assert coterie.recipe(model)["similarity"]["name"] == "scipy"


@pytest.mark.parametrize(
    ("similarity", "points", "error", "message"),
    [
        ({"name": "cityblock", "p": 3}, POINTS, ParameterError, "has no parameter p"),
        ({"name": "cityblock", "w": [1, 2]}, POINTS, ParameterError, "failed on 3 columns"),
        ("correlation", np.vstack([POINTS, [1, 1, 1]]), DataError, r"undefined.*\[1\. 1\. 1\.\]"),
        ("haversine", POINTS, DataError, "needs 2 columns"),
        ("haversine", COORDINATES[:, ::-1], DataError, "column 0 as a latitude"),
        ({"name": "haversine", "units": "radians"}, COORDINATES, DataError, "check units"),
    ],
)
def test_invalid_input_raises(similarity, points, error, message):
    with pytest.raises(error, match=message):
        coterie.make("agglomeration", similarity=similarity).fit(points)


def test_equal_rows_are_at_distance_zero_where_scipy_returns_nan():
    assert SciPyMetric("braycurtis").distances(np.zeros((1, 2)), np.zeros((1, 2))) == 0


def test_haversine_equals_scikit_learns_in_km_and_in_radians():
    radians = np.radians(COORDINATES)
    angles = haversine_distances(radians)
    assert np.allclose(Haversine().distances(COORDINATES, COORDINATES), 6371.0088 * angles)
    assert np.allclose(Haversine("radians", 1).distances(radians, radians), angles)


@pytest.mark.parametrize("algorithm", ["agglomeration", "subtractive", "uniforce"])
def test_the_default_preparation_keeps_coordinates_unscaled(algorithm):
    table = pd.DataFrame(COORDINATES, columns=["latitude", "longitude"])
    model = TableClusterer(coterie.make(algorithm, similarity="haversine", n_clusters=3)).fit(table)
    assert np.array_equal(model.labels_, model.algorithm_.predict(table))
    assert len(set(zip(model.labels_, CITY_LABELS, strict=True))) == 3


def test_the_default_preparation_keeps_scikit_learns_haversine_unscaled():
    table = pd.DataFrame(np.radians(COORDINATES), columns=["latitude", "longitude"])
    model = TableClusterer(DBSCAN(eps=0.06, metric="haversine")).fit(table)
    assert np.array_equal(model.labels_, CITY_LABELS)


@pytest.mark.parametrize("allows_column_scaling", [False, True])
def test_a_function_gets_unscaled_columns_unless_it_allows_scaling(allows_column_scaling):
    similarity = {"name": distance.cdist, "allows_column_scaling": allows_column_scaling}
    model = coterie.make("subtractive", similarity=similarity).fit(POINTS)
    assert (model.scaling_ is not None) == allows_column_scaling
