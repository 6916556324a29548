import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

WINE = Path(__file__).parents[2] / "docs" / "examples" / "wine.csv"
# One process does both, so that the libraries are imported and the criterion is compiled once.
TEST_THEN_RUN_COMMAND = """
import pytest
pytest.main(["my-linkage/tests"])
from coterie.cli.app import main
main()
"""


def create_environment(directory):
    """Create a virtual environment that inherits the installed packages; return its interpreter."""
    venv.create(directory)
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    lines = [f"import site; site.addsitedir({path!r})" for path in site.getsitepackages()]
    Path(paths["purelib"], "outer.pth").write_text("\n".join(lines))
    return Path(paths["scripts"], Path(sys.executable).name)


def test_generated_plugin_installs_passes_tests_and_runs_from_cli(run, tmp_path):
    run("new-plugin", "my-linkage")
    python = create_environment(tmp_path / "env")

    def run_python(*arguments):
        process = subprocess.run([python, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    run_python(
        "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "./my-linkage"
    )
    settings = ["--set", "merge=my-linkage", "--set", "merge.power=0.9", "--save-recipe", "r.toml"]
    command = ["cluster", WINE, "--label", "class", "-a", "rock", "-k", "3", *settings]
    assert "3 passed" in run_python("-c", TEST_THEN_RUN_COMMAND, *command)
    assert '[merge]\nname = "my-linkage"\npower = 0.9' in (tmp_path / "r.toml").read_text()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("2 fast", "not a valid package name"),
        ("rock", "already registered"),
        ("existing", "already exists"),
    ],
)
def test_invalid_plugin_name_is_rejected(run, tmp_path, name, message):
    (tmp_path / "existing").mkdir()
    assert message in run("new-plugin", name, fails=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["existing"]
