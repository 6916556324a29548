import datetime
import json
import subprocess
import sys
import zipfile
import zlib
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import coterie
from coterie.data import DataKind
from coterie.errors import DataError, ParameterError, PluginError, TooLargeError
from coterie.registry.discovery import get_registry
from coterie.storage import archive
from coterie.tables import TableClusterer
from coterie.testing.samples import make_sample_data

POINTS = make_sample_data(DataKind.NUMERIC)


@pytest.fixture
def saved(tmp_path):
    coterie.save(coterie.make("subtractive").fit(POINTS), path := tmp_path / "model.coterie")
    return path


def read_members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def replace_members(path, changes):
    members = read_members(path) | changes
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)


def edit_manifest(path, change):
    """Change model.json, and its checksum to match."""
    change(manifest := json.loads(read_members(path)["model.json"]))
    content = json.dumps(manifest).encode()
    checksums = json.dumps({"model.json": zlib.crc32(content)})
    replace_members(path, {"model.json": content, "checksums.json": checksums})


def test_new_process_predicts_the_same_labels(tmp_path):
    models = [
        coterie.make(name).fit(POINTS)
        for name in ("auto", "subtractive", "uniforce", "rock", "kmeans")
    ]
    models.append(make_pipeline(StandardScaler(), coterie.make("uniforce")).fit(POINTS))
    for index, model in enumerate(models):
        coterie.save(model, tmp_path / str(index))
    np.save(tmp_path / "new.npy", new := POINTS[::-1] + 0.5)
    script = (
        "import coterie, numpy; "
        "print([coterie.load(str(n)).predict(numpy.load('new.npy')).tolist() for n in range(6)])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert json.loads(output) == [model.predict(new).tolist() for model in models]


def test_items_keep_their_types(tmp_path):
    items = [1, "1", 2.5, np.inf, b"x", ("a", 1), frozenset({3}), Decimal("0.1"), pd.Interval(0, 1)]
    items += [datetime.date(2020, 1, 2), pd.Timestamp("2020-01-02 03:00", tz="UTC")]
    baskets = [{item} for item in items] * 2
    model = coterie.make("rock", theta=0.5).fit(baskets)
    coterie.save(model, tmp_path / "m")
    assert coterie.load(tmp_path / "m").predict(baskets).tolist() == [*range(len(items))] * 2


@pytest.mark.usefixtures("fresh_registry")
def test_function_is_saved_by_name_and_required_on_load(saved):
    def accept_three_peaks(peak):
        return peak.n_centres < 3

    model, before = coterie.make("peaks", stop=accept_three_peaks).fit(POINTS), saved.read_bytes()
    with pytest.raises(
        ParameterError, match=r"coterie\.register\('stop', 'my-name', accept_three_peaks\)"
    ):
        coterie.save(model, saved)
    assert saved.read_bytes() == before
    coterie.register("stop", "three", accept_three_peaks)
    coterie.save(model, saved)
    assert coterie.load(saved).stages_["stop"].function is accept_three_peaks
    get_registry.cache_clear()
    with pytest.raises(PluginError, match="needs the stop 'three'"):
        coterie.load(saved)


def test_unfitted_model_cannot_be_saved(tmp_path):
    with pytest.raises(NotFittedError):
        coterie.save(coterie.make("rock"), tmp_path / "m")


def test_newer_format_error_says_to_upgrade(saved):
    edit_manifest(saved, lambda manifest: manifest.update(format_version=99, written_by="9.0"))
    with pytest.raises(DataError, match=r"saved by coterie 9\.0.*Upgrade"):
        coterie.load(saved)


def test_unregistered_class_is_rejected(saved):
    name = {"kind": "record", "name": "pathlib.Path", "package": "pathlib"}
    edit_manifest(saved, lambda manifest: manifest["model"].update(object=name))
    with pytest.raises(PluginError, match=r"needs the record 'pathlib\.Path'"):
        coterie.load(saved)


def test_unknown_parameter_is_named_in_the_error(saved):
    edit_manifest(saved, lambda manifest: manifest["model"]["params"].update(color="red"))
    with pytest.raises(PluginError, match=r"installed coterie_subtractive.*'color'"):
        coterie.load(saved)


def test_repacked_file_loads_and_edited_file_is_rejected(saved):
    labels = coterie.load(saved).predict(POINTS)
    replace_members(saved, {})
    assert np.array_equal(coterie.load(saved).predict(POINTS), labels)
    replace_members(saved, {"arrays/0.npy": read_members(saved)["arrays/1.npy"]})
    with pytest.raises(DataError, match=r"arrays/0\.npy was changed"):
        coterie.load(saved)


def test_unsaved_attributes_are_omitted(saved):
    model = coterie.load(saved)
    model.rows_, model.unsaved_attributes = POINTS, lambda: ["rows_", "unsaved_attributes"]
    coterie.save(model, saved)
    assert not hasattr(coterie.load(saved), "rows_")


@pytest.mark.parametrize("name", ["auto", "rock", "subtractive", "uniforce"])
def test_table_model_is_saved_with_its_unfitted_estimator(name, saved):
    model = TableClusterer(coterie.make(name)).fit(POINTS)
    coterie.save(model, saved)
    assert np.array_equal(coterie.load(saved).predict(POINTS), model.predict(POINTS))


def test_two_classes_cannot_be_stored_under_one_name():
    with pytest.raises(PluginError, match="both stored as 'merge-history'"):
        coterie.stored("merge-history")(type("MergeHistory", (), {}))


def test_oversized_file_is_rejected_before_reading(saved, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    with pytest.raises(TooLargeError, match="the limit"):
        coterie.load(saved)


def test_corrupted_file_raises_or_loads_the_same_model(saved):
    original, labels = saved.read_bytes(), coterie.load(saved).predict(POINTS)
    rng, n_rejected = np.random.default_rng(0), 0
    for offset in rng.integers(len(original), size=60):
        flipped = original[:offset] + bytes([original[offset] ^ 0x10]) + original[offset + 1 :]
        for content in (flipped, original[:offset]):
            saved.write_bytes(content)
            try:
                assert np.array_equal(coterie.load(saved).predict(POINTS), labels)
            except DataError, TooLargeError:
                n_rejected += 1
    assert n_rejected > 80


def test_pipeline_with_metadata_routing_is_saved(tmp_path):
    with config_context(enable_metadata_routing=True):
        steps = StandardScaler(), coterie.make("subtractive")
        model = make_pipeline(*(step.set_fit_request(sample_weight=True) for step in steps))
        model.fit(POINTS, sample_weight=np.arange(len(POINTS)))
        coterie.save(model, tmp_path / "model")
        assert np.array_equal(coterie.load(tmp_path / "model").predict(POINTS), model[-1].labels_)
