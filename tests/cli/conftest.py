import pytest

from coterie.cli.app import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Return a function that runs a command in an empty directory.

    The function returns stdout, or stderr if `fails` is true, with whitespace collapsed.
    """
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, fails=False):
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert bool(exit_info.value.code) == fails, captured.err
        return " ".join((captured.err if fails else captured.out).split())

    return run_command
