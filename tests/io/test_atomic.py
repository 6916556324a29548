import signal
import subprocess
import sys

import pytest

from coterie.io.atomic import DIRECTORY_MODE, write_atomically


@pytest.fixture
def existing_path(tmp_path):
    (path := tmp_path / "result.txt").write_text("old")
    return path


@pytest.mark.parametrize("error_type", [OSError, KeyboardInterrupt])
def test_exception_leaves_existing_file_unchanged(existing_path, error_type):
    def write_partially():
        with write_atomically(existing_path) as temporary_path:
            temporary_path.write_text("ha")
            raise error_type

    with pytest.raises(error_type):
        write_partially()
    assert [path.read_text() for path in existing_path.parent.iterdir()] == ["old"]


def test_replacement_preserves_permissions_and_symlinks(existing_path):
    existing_path.chmod(0o600)
    (link := existing_path.with_name("link.txt")).symlink_to(existing_path)
    with write_atomically(link) as temporary_path:
        temporary_path.write_text("new")
    assert (existing_path.read_text(), existing_path.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink()


def test_missing_parent_directory_is_created(tmp_path):
    with write_atomically(tmp_path / "new" / "result.txt") as temporary_path:
        temporary_path.write_text("new")
    assert (tmp_path / "new" / "result.txt").read_text() == "new"


def test_termination_during_a_write_leaves_nothing(tmp_path):
    program = f"""
import signal
from coterie.io.atomic import write_atomically
with write_atomically({str(tmp_path / "out.csv")!r}) as path:
    path.write_text("partial")
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 128 + signal.SIGTERM
    assert not any(tmp_path.iterdir())


def test_temporary_directory_is_private_without_the_mode_that_windows_restricts(tmp_path):
    with write_atomically(tmp_path / "out.csv") as path:
        path.touch()
        assert path.parent.stat().st_mode & 0o011 == 0
    assert DIRECTORY_MODE != 0o700
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
