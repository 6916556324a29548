import sys
from importlib.metadata import EntryPoint, entry_points

import pytest

import coterie
from coterie.errors import ParameterError, PluginError
from coterie.registry import discovery
from coterie.registry.discovery import Registry

PLUGIN_SOURCE = """
import coterie

@coterie.hookimpl
def coterie_merge_criteria():
    return {"mine": lambda weight, a, b: weight}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that makes a registry with extra modules as entry points."""

    def install_modules(attribute="", **sources):
        for module, source in sources.items():
            (tmp_path / f"{module}.py").write_text(source)
            monkeypatch.delitem(sys.modules, module, raising=False)
        monkeypatch.syspath_prepend(tmp_path)
        installed = [EntryPoint(module, module + attribute, "coterie") for module in sources]
        installed += entry_points(group="coterie")
        monkeypatch.setattr(discovery, "entry_points", lambda group: installed)
        return Registry()

    return install_modules


def test_every_bundled_plugin_loads(fresh_registry):
    names = {entry.name for entry in fresh_registry.get_entries("algorithm")}
    assert {"auto", "rock", "subtractive", "uniforce", "uniforce-paper", "peaks", "dbscan"} <= names
    assert fresh_registry.failures == {}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_module", "no_such_module"),
        ("raise SystemExit(3)", "SystemExit"),
        (PLUGIN_SOURCE.replace("merge_criteria", "criteria"), "unknown hook"),
        (PLUGIN_SOURCE.replace("return", "1 / 0;"), "ZeroDivisionError"),
    ],
)
def test_failing_plugin_is_reported_and_others_still_load(install, source, reason):
    registry = install(broken=source, valid=PLUGIN_SOURCE)
    assert registry.find("mine", "merge").package == "valid"
    assert registry.find("rock", "algorithm").package == "coterie_rock"
    assert reason in registry.failures["broken"]
    with pytest.raises(ParameterError, match="The plugin broken failed to load"):
        registry.find("lost", "merge")


def test_entry_point_may_name_an_object_with_hooks(install):
    source = "class Hooks:" + PLUGIN_SOURCE.replace("\n", "\n    ")
    assert install(":Hooks", holder=source).find("mine", "merge").package == "holder"


def test_name_conflict_error_names_both_packages(install):
    registry = install(first=PLUGIN_SOURCE, second=PLUGIN_SOURCE)
    with pytest.raises(PluginError, match="'mine' is claimed by first and second"):
        registry.find("mine", "merge")
    assert registry.find("goodness", "merge").package == "coterie_rock"


def test_class_registered_by_path_is_imported_lazily(install):
    registry = install(lazy=PLUGIN_SOURCE.replace("lambda weight, a, b: weight", "'absent:Mine'"))
    goodness = registry.find("goodness", "merge").factory
    assert not any(
        e.has_factory(goodness) for e in registry.get_entries("merge") if e.name == "mine"
    )
    with pytest.raises(ImportError, match="absent"):
        _ = registry.find("mine", "merge").factory


def test_unknown_name_error_suggests_close_matches():
    with pytest.raises(ParameterError, match="Did you mean 'subtractive'"):
        coterie.make("substractive")


def test_missing_entry_points_error_says_to_install(monkeypatch):
    monkeypatch.setattr(discovery, "entry_points", lambda group: [])
    with pytest.raises(ParameterError, match="coterie is not installed"):
        Registry().find("rock", "algorithm")


def test_registering_again_replaces_the_entry(fresh_registry):
    coterie.register("merge", "mine", min)

    @coterie.register("merge", "mine")
    def score_by_weight(weight, a, b):
        return weight

    assert fresh_registry.find("mine", "merge").factory is score_by_weight


@pytest.mark.usefixtures("fresh_registry")
def test_registering_a_plugins_name_raises():
    with pytest.raises(PluginError, match="claimed by coterie_rock and builtins"):
        coterie.register("merge", "goodness", min)


def test_plugin_file_can_be_loaded_twice(fresh_registry, tmp_path):
    (path := tmp_path / "json.py").write_text(PLUGIN_SOURCE)
    coterie.load_plugin(path)
    coterie.load_plugin(path)
    assert fresh_registry.find("mine", "merge").factory(3, 1, 1) == 3
    assert hasattr(sys.modules["json"], "loads")


@pytest.mark.usefixtures("fresh_registry")
def test_failing_plugin_file_is_named_in_the_error(tmp_path):
    (path := tmp_path / "mine.py").write_text("def")
    with pytest.raises(PluginError, match=r"mine\.py failed to load: SyntaxError"):
        coterie.load_plugin(path)
    with pytest.raises(PluginError, match="is not a Python file"):
        coterie.load_plugin(tmp_path / "absent.py")
