"""Model files of auto and uniforce contain no training row and no identifier."""

import zipfile

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons

import coterie
from coterie.tables import TableClusterer

SPECS = [
    "auto",
    {"name": "auto", "method": "auto-graph"},
    {"name": "auto", "method": "latent-class"},
    "uniforce",
]


def make_overlapping_rows():
    return make_blobs(300, centers=[[0, 0, 0], [3, 0, 0], [0, 4, 1]], random_state=0)[0]


def make_repeated_rows():
    return np.repeat(make_moons(100, noise=0.08, random_state=0)[0] * [1, 1000], 3, axis=0)


def make_three_points():
    return np.repeat([[0.1, 0.2], [5.3, 5.1], [9.7, 0.4]], 40, axis=0)


def walk_objects(value):
    yield value
    if isinstance(value, dict):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif attrs.has(type(value)):
        children = attrs.astuple(value, recurse=False)
    else:
        children = vars(value).values() if hasattr(value, "fit") else ()
    for child in children:
        yield from walk_objects(child)


def count_stored_rows(model, X):
    """Count the rows of X in any matrix of the model, exact or under any of its transforms."""
    objects = list(walk_objects(model))
    scalings = [each for each in objects if isinstance(each, coterie.preprocessing.ColumnScaling)]
    matrices = [each for each in objects if isinstance(each, np.ndarray) and each.ndim == 2]
    is_stored = np.zeros(len(X), bool)
    for points in [X, *(scaling.transform(X) for scaling in scalings)]:
        for matrix in matrices:
            if matrix.shape[1] == points.shape[1] and len(matrix):
                distances = cdist(points / points.std(axis=0), matrix / points.std(axis=0))
                is_stored |= distances.min(axis=1) < 1e-6
    return is_stored.sum()


def reload_model(model, directory):
    coterie.save(model, directory / "model.coterie")
    return coterie.load(directory / "model.coterie")


@pytest.mark.parametrize("make_rows", [make_overlapping_rows, make_repeated_rows])
@pytest.mark.parametrize("spec", SPECS, ids=str)
def test_model_file_has_no_row_and_predicts_the_training_labels(spec, make_rows, tmp_path):
    X = make_rows()
    model = coterie.make(spec, n_clusters=3).fit(X)
    loaded = reload_model(model, tmp_path)
    assert count_stored_rows(loaded, X) == 0
    np.testing.assert_array_equal(loaded.predict(X), model.labels_)


@pytest.mark.parametrize("name", ["auto-numeric", "uniforce"])
def test_cluster_of_one_distinct_row_is_not_stored(name, tmp_path):
    X = make_three_points()
    loaded = reload_model(coterie.make(name, n_clusters=3).fit(X), tmp_path)
    assert count_stored_rows(loaded, X) == 0
    assert len(set(loaded.predict(X))) == 3


def test_search_finds_the_centers_of_subtractive(tmp_path):
    X = make_overlapping_rows()
    model = coterie.make("subtractive", n_clusters=3).fit(X)
    assert count_stored_rows(reload_model(model, tmp_path), X) == 3


@pytest.mark.parametrize("name", ["auto", "uniforce"])
def test_model_file_has_no_identifier(name, tmp_path):
    frame = pd.DataFrame(make_overlapping_rows(), columns=["a", "b", "c"])
    frame["contact"] = [f"person{index % 40}@example.com" for index in range(len(frame))]
    frame["reference"] = np.random.default_rng(0).integers(10**8, 10**9, len(frame))
    loaded = reload_model(TableClusterer(name).fit(frame), tmp_path)
    with zipfile.ZipFile(tmp_path / "model.coterie") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert list(loaded.roles_) == ["a", "b", "c"]
    assert b"example.com" not in content
    assert not any(str(number).encode() in content for number in frame["reference"])
