"""A model saved in any format version loads completely and predicts as it did.

Never regenerate the files of a released format. Each fixture's name ends in the form of its input,
and `labels.json` has its predictions.
"""

import json
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_clusterer

import coterie
from coterie.storage.fitted_attributes import list_declared_attributes

FIXTURE_PATHS = sorted(Path(__file__).parent.glob("format_*/*.coterie"))
STORED_NAME_COUNT_IN_FORMAT_1 = 33
# These are absent for some inputs or parameters, so `load` cannot require them.
INPUT_DEPENDENT_ATTRIBUTES = {"feature_names_in_", "n_features_in_", "influence_radius_", "scale_"}


def encode_as_sequence(items):
    numbers = [int(item[1:]) for item in items.split()]
    return "".join("ACGT"[number // 4**power % 4] for number in numbers for power in (0, 1, 2, 0))


def read_input(path):
    table = pd.read_csv(path.with_name("rows.csv"))
    numbers, mixed = table[["x", "y", "z"]], table.drop(columns="items")
    inputs = {
        "baskets": [set(items.split()) for items in table["items"]],
        "distances": cdist(numbers, numbers),
        "flags": table["items"].str.get_dummies(" "),
        "incomplete": mixed.assign(x=table["x"].mask(table.index % 7 == 0)),
        "sequences": pd.DataFrame(
            {"gene": table["items"].map(encode_as_sequence), "plan": table["plan"]}
        ),
        "sugeno": table[["x", "y"]],
        "table": mixed,
    }
    return inputs.get(path.stem.rpartition("-")[2], numbers)


@pytest.mark.filterwarnings("ignore::coterie.errors.ClusteringWarning")
@pytest.mark.parametrize("path", FIXTURE_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_model_predicts_as_it_did(path, tmp_path):
    model, X = coterie.load(path), read_input(path)
    expected = json.loads(path.with_name("labels.json").read_text())[path.stem]
    assert model.predict(X).tolist() == pytest.approx(expected, abs=1e-5)

    coterie.save(model, tmp_path / "current.coterie")
    reloaded = coterie.load(tmp_path / "current.coterie")
    assert reloaded.predict(X).tolist() == pytest.approx(expected, abs=1e-5)

    if is_clusterer(model):
        assert len(coterie.explain(model, X).clusters) == len(set(expected))
        refit = clone(model).fit(X)
        unsaved = getattr(refit, "unsaved_attributes", tuple)()
        assert [name for name in vars(refit).keys() - unsaved if not hasattr(model, name)] == []


def test_every_stored_name_of_format_1_has_a_fixture():
    names = set()
    for path in FIXTURE_PATHS:
        if path.parent.name == "format_1":
            with zipfile.ZipFile(path) as archive:
                manifest = archive.read("model.json").decode()
            names.update(re.findall(r'"record", "name": "([\w-]+)", "package": "coterie', manifest))
    assert len(names - {"clusterer-partitioner"}) == STORED_NAME_COUNT_IN_FORMAT_1


@pytest.mark.parametrize("path", FIXTURE_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_estimator_declares_its_fitted_attributes(path):
    model = coterie.load(path)
    undeclared = {name for name in vars(model) if name.endswith("_")} - INPUT_DEPENDENT_ATTRIBUTES
    assert undeclared <= list_declared_attributes(type(model))
