import hashlib
import json
import shutil
import subprocess
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

import coterie
from coterie.errors import DataError, ParameterError
from coterie.experiments import directory as directory_module
from coterie.experiments import open_comparison
from coterie.experiments.fingerprints import describe
from coterie.experiments.journal import read_journal
from tests.experiments.doubles import Halves, read_logged_seeds

ROOT = Path(__file__).parents[2]
FORMAT_1 = Path(__file__).parent / "format_1"  # never regenerate: every later version must open it
SCRIPT = """
import sys
import coterie
from tests.experiments.doubles import Halves

log, data, directory = sys.argv[1:]
algorithm = Halves("kill_parent_once", log)
coterie.compare(algorithm, data, seeds=[5, 6, 7, 8, 2, 3], folder=directory, n_jobs=1)
"""


@pytest.fixture
def data(tmp_path):
    (path := tmp_path / "data.csv").write_text("x,kind\n1.5,a\n2.5,a\n8.5,b\n9.5,b\n")
    return path


@pytest.fixture
def log(tmp_path):
    return str(tmp_path / "log")


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def compare(directory):
    return partial(coterie.compare, folder=directory, isolate=False)


def test_killed_experiment_resumes_without_repeating_or_losing_a_run(compare, log, data, directory):
    killed = subprocess.run([sys.executable, "-c", SCRIPT, log, data, directory], cwd=ROOT)
    assert (killed.returncode, read_logged_seeds(log)) == (-9, [5, 6, 7, 8, 2])
    partial_results = open_comparison(directory).results
    results = compare(Halves("kill_parent_once", log), data, seeds=[5, 6, 7, 8, 2, 3]).results
    assert read_logged_seeds(log) == [5, 6, 7, 8, 2, 2, 3]
    assert results["status"].tolist() == ["ok"] * 6
    pd.testing.assert_frame_equal(results[:4], partial_results)


def test_truncated_journal_line_repeats_only_its_run(compare, log, data, directory):
    compare(Halves(log=log), data, seeds=2)
    journal = directory / "runs.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    for _ in range(2):
        compare(Halves(log=log), data, seeds=2)
    assert read_logged_seeds(log) == [0, 1, 1]


def test_changed_recipe_data_or_preprocessing_is_rerun(compare, log, data):
    compare(Halves(log=log), data)
    compare({"renamed": Halves(log=log)}, data)
    assert len(read_logged_seeds(log)) == 1
    compare(Halves(log=log, n_clusters=2), data)
    compare(Halves(log=log), data, preprocess="minmax")
    data.write_text(data.read_text().replace("9.5", "9.6"))
    assert len(compare(Halves(log=log), data).results) == 1
    assert len(read_logged_seeds(log)) == 4


@pytest.mark.parametrize("statement", ["from edited_package import step", "import json"])
def test_edit_of_a_module_that_a_plugin_imports_is_rerun(
    compare, data, tmp_path, monkeypatch, fresh_registry, statement
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "edited_package", raising=False)
    (package := tmp_path / "edited_package").mkdir()
    (package / "__init__.py").touch()
    (package / "step.py").write_text("def get_size():\n    from .constants import SIZE")
    (package / "constants.py").write_text("SIZE = 1")
    (plugin := tmp_path / "plugin.py").write_text(
        f"{statement}\nimport coterie, sklearn.cluster\n"
        "@coterie.register('algorithm', 'mine')\nclass Mine(sklearn.cluster.DBSCAN): pass"
    )
    run = partial(compare, ["mine", "dbscan"], data, plugins=[plugin])
    assert [run().n_reused, run().n_reused] == [0, 2]
    (package / "constants.py").write_text("SIZE = 2")
    assert run().n_reused == (1 if "step" in statement else 2)


def test_second_experiment_in_a_directory_is_refused_while_the_first_runs(compare, data):
    def start_second_experiment(X):
        compare(Halves(), data)

    assert (
        "Another experiment is running"
        in compare(start_second_experiment, data).results["error"][0]
    )
    assert compare(Halves(), data).results["status"].tolist() == ["ok"]


def test_error_is_retried_and_timeout_only_with_a_higher_limit(compare, log, data, directory):
    run = partial(compare, Halves("raise_error", log), data)
    run(time_limit=5)
    run(time_limit=5)
    assert len(read_logged_seeds(log)) == 2
    journal = directory / "runs.jsonl"
    journal.write_text(journal.read_text().replace('"status":"error"', '"status":"timeout"'))
    assert run(time_limit=5).results["status"].tolist() == ["timeout"]
    assert run(time_limit=6).results["status"].tolist() == ["error"]


def test_function_fingerprint_depends_on_its_code_and_references():
    def describe_source(source):
        exec(source, script := {"__name__": "__main__"})
        return describe(coterie.make("rock", merge=script["f"]))

    source = "POWER = 1\ndef g(a): return a ** POWER\ndef f(links, a, b): return links / g(a)"
    assert describe_source(source) == describe_source("unrelated = 1\n" + source)
    assert describe_source(source) != describe_source(source.replace("= 1", "= 2"))
    assert describe_source(source) != describe_source(source.replace("/ g", "- g"))
    assert len({describe(lambda: power) for power in (1, 2)}) == 2  # noqa: B023


def test_journal_is_json_lines_and_unknown_fields_are_ignored(compare, data, directory):
    results = compare(Halves(), data, seeds=2).results
    journal = pd.read_json(directory / "runs.jsonl", lines=True, dtype=False, precise_float=True)
    journal.assign(later=1).to_json(directory / "runs.jsonl", orient="records", lines=True)
    plan = json.loads((directory / "experiment.json").read_text())
    (directory / "experiment.json").write_text(json.dumps(plan | {"later": 1}))
    pd.testing.assert_frame_equal(open_comparison(directory).results, results)


def test_versions_and_checksums_are_stored(compare, data, directory):
    results = compare(Halves(), data, label="kind").results
    stored = json.loads((directory / "experiment.json").read_text())
    assert stored["packages"]["scikit-learn"] == version("scikit-learn")
    assert stored["datasets"][0]["file_sha256"] == hashlib.sha256(data.read_bytes()).hexdigest()
    assert list(pd.read_csv(directory / "results.csv")) == list(results)


def test_spreadsheet_formula_in_a_name_is_escaped(compare, data, directory):
    compare({"=1+1": Halves()}, data)
    assert pd.read_csv(directory / "results.csv")["algorithm"].tolist() == ["'=1+1"]


def test_unrelated_files_are_not_overwritten(compare, data, directory):
    directory.mkdir()
    (directory / "results.csv").write_text("mine")
    with pytest.raises(ParameterError, match="would be overwritten"):
        compare(Halves(), data)
    assert (directory / "results.csv").read_text() == "mine"


def test_format_1_directory_opens(tmp_path):
    comparison = open_comparison(FORMAT_1)
    written = pd.read_csv(FORMAT_1 / "results.csv")
    for column in ("algorithm", "dataset", "seed", "status"):
        assert comparison.results[column].tolist() == written[column].tolist()
    assert comparison.results["ari"].tolist() == pytest.approx(written["ari"].tolist(), nan_ok=True)
    comparison.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "kmeans (true k)" in page
    assert comparison.noise == "cluster"
    assert "Noise policy: cluster" in page


def add_migration(monkeypatch):
    """Define a next format, whose migration adds a metric to the plan and to every record."""

    def add_metric(plan, records):
        plan["metrics"].append("added")
        for record in records.values():
            record.setdefault("scores", {})["added"] = 7

    version = directory_module.FORMAT_VERSION
    monkeypatch.setitem(directory_module.MIGRATIONS, version, add_metric)
    monkeypatch.setattr(directory_module, "FORMAT_VERSION", version + 1)


def test_opening_migrates_format_1_without_modifying_its_files(directory, monkeypatch):
    expected = open_comparison(shutil.copytree(FORMAT_1, directory)).results
    add_migration(monkeypatch)
    results = open_comparison(directory).results
    assert results.pop("added").tolist() == [7] * len(expected)
    pd.testing.assert_frame_equal(results, expected)
    for path in FORMAT_1.iterdir():
        assert (directory / path.name).read_bytes() == path.read_bytes()


def test_resuming_stores_the_migrated_records(compare, log, data, directory, monkeypatch):
    shutil.copytree(FORMAT_1, directory)
    compare(Halves(log=log), data)
    old_keys = read_journal(directory / "runs.jsonl").keys()
    add_migration(monkeypatch)
    compare(Halves(log=log), data, seeds=2)
    records = read_journal(directory / "runs.jsonl")
    assert read_logged_seeds(log) == [0, 1]
    assert {records[key]["scores"]["added"] for key in old_keys} == {7}
    plan = json.loads((directory / "experiment.json").read_text())
    assert plan["format_version"] == directory_module.FORMAT_VERSION


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"format_version": 1', '"format_version": 99', "newer coterie"), ("{", "", "no readable")],
)
def test_newer_or_corrupted_directory_is_rejected(compare, directory, old, new, message):
    plan = shutil.copytree(FORMAT_1, directory) / "experiment.json"
    plan.write_text(plan.read_text().replace(old, new))
    for attempt in (partial(open_comparison, directory), partial(compare, "kmeans", "iris")):
        with pytest.raises(DataError, match=message):
            attempt()
