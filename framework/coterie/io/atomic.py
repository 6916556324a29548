"""Atomic file replacement: an exception or a signal leaves the existing file unchanged."""

import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from secrets import token_hex

# Only the owner can enter. On Windows, `tempfile`'s mode 0o700 sets owner-only access, which a
# file keeps when it is moved out.
DIRECTORY_MODE = 0o740


@contextmanager
def write_atomically(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block succeeds.

    Parameters
    ----------
    path : str or path
        The destination. An existing file keeps its permissions, and a symbolic link is followed.

    Yields
    ------
    Path
        The path to write to, which has the same file name as `path`.
    """
    path = Path(path)
    if path.exists() and not path.is_file():  # a device or pipe must not be replaced
        yield path
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    directory = target.with_name(f".coterie-{token_hex(8)}")
    with _exit_on_termination():
        try:
            directory.mkdir(DIRECTORY_MODE)
            temporary_path = directory / path.name
            yield temporary_path
            if target.exists():
                shutil.copymode(target, temporary_path)
            temporary_path.replace(target)
        finally:
            shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Raise `SystemExit` on SIGTERM, whose default action would skip the cleanup."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def raise_exit(signal_number: int, _: object) -> None:
        raise SystemExit(128 + signal_number)  # the status that a shell reports for the signal

    signal.signal(signal.SIGTERM, raise_exit)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
