import subprocess
import sys
from pathlib import Path

WINE = Path(__file__).parents[2] / "docs" / "examples" / "wine.csv"


def get_imported_modules(*arguments):
    code = "import sys, atexit, coterie.cli.app as app\n"
    code += "atexit.register(lambda: print(*sys.modules))\napp.main()"
    command = [sys.executable, "-c", code, *arguments]
    return set(subprocess.check_output(command, encoding="utf-8").splitlines()[-1].split())


def test_help_imports_no_heavy_library():
    imported = get_imported_modules("--help")
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "pandas", "sklearn"}


def test_cluster_imports_no_module_for_unrequested_outputs():
    imported = get_imported_modules("cluster", WINE, "--label", "class")
    assert "coterie.inspection" in imported
    assert not imported & {"matplotlib", "coterie.storage.archive", "coterie.experiments.runs"}


def test_plugins_lists_package_description_and_defaults(run):
    output = run("plugins")
    assert "cosine (coterie): Cosine of the angle" in output
    assert "chiu (coterie_subtractive)" in output
    assert "accept_ratio=0.5, reject_ratio=0.15" in output


def test_plugins_reports_load_failures_and_name_conflicts(run, fresh_registry):
    Path("mine.py").write_text(
        "import coterie\n"
        "coterie_merge_criteria = coterie.hookimpl(lambda: {'goodness': min})\n"
        "coterie_graphs = coterie.hookimpl(lambda: 1 / 0)\n"
    )
    output = run("plugins", "--plugin", "mine.py")
    assert "coterie_plugin_mine failed to load: ZeroDivisionError" in output
    assert "'goodness' is claimed by coterie_plugin_mine and coterie_rock" in output


def test_user_error_prints_message_and_exits_nonzero(run):
    message = run("plugins", "tests", fails=True)
    assert message.startswith("Error: Unknown kind 'tests'. Did you mean 'test'?")


def test_repeated_label_is_rejected(run):
    message = run("cluster", WINE, "--label", "class", "--label=alcohol", fails=True)
    assert "--label is given more than once" in message
