"""Executes the Python blocks of each page of the manual in order, and the docstrings' examples."""

import doctest
import pkgutil
import re
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import attrs
import matplotlib
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.registry.discovery import HOOKS, get_registry
from coterie.testing import check_algorithm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
PACKAGES = CONTRACTS["root_packages"]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)

matplotlib.use("agg")
pytestmark = pytest.mark.usefixtures("fresh_registry", "working_directory")


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if PYTHON_BLOCK.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_python_blocks_of_a_page_run(page):
    namespace, text = {"__name__": "__main__"}, page.read_text("utf-8")
    for block in PYTHON_BLOCK.finditer(text):
        padded_source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(padded_source, page, "exec"), namespace)


@pytest.mark.parametrize("package", PACKAGES)
def test_docstring_examples_pass(package):
    modules = pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    results = [doctest.testmod(import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_example_plugin_conforms_and_finds_n_clusters():
    coterie.load_plugin("docs/examples/density_peaks.py")
    check_algorithm("density-peaks")
    points, true_labels = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)
    assert (
        adjusted_rand_score(true_labels, coterie.make("density-peaks").fit_predict(points)) > 0.99
    )


def test_the_architecture_page_shows_the_layers_contract():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8").partition("## The plugins")[0]
    rows = re.findall(r"^\| (`.*?`) \|", text, re.MULTILINE)
    (contract,) = (entry for entry in CONTRACTS["contracts"] if "containers" in entry)
    assert [" | ".join(re.findall(r"`(\w+)`", row)) for row in rows] == contract["layers"]


def list_overridden_members(cls):
    """Return the members of a core class that `cls` overrides in a plugin's code."""
    plugin_members, core_members = (
        {name for base in cls.__mro__ if base.__module__.startswith(prefix) for name in vars(base)}
        for prefix in ("coterie_", "coterie.")
    )
    # scikit-learn generates the `set_fit_request` methods.
    return {name for name in plugin_members & core_members if not name.startswith(("_", "set_"))}


def test_the_plugin_page_names_every_hook_capability_and_overridden_member():
    entries = [entry for kind in HOOKS for entry in get_registry().get_entries(kind)]
    classes = [entry.factory for entry in entries if entry.package.startswith("coterie_")]
    expected = {*HOOKS.values(), *attrs.fields_dict(coterie.Capabilities)}
    expected.update(*map(list_overridden_members, classes))
    documented = re.findall(r"`(\w+)[`(]", (ROOT / "docs" / "plugins.md").read_text("utf-8"))
    assert expected - set(documented) == set()
