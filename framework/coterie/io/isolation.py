"""Calling a third-party reader in a child process, if its memory use can't be known in advance."""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL, Popen, TimeoutExpired
from tempfile import TemporaryFile

import psutil

from coterie.errors import DataError, TooLargeError
from coterie.io import limits

POLL_SECONDS = 0.01  # a process can fill only tens of megabytes in this time
CHILD_PROGRAM = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
try:
    result = function(*arguments)
except Exception as error:
    result = error
with open(sys.stdout.fileno(), "wb") as output:
    pickle.dump(result, output)
"""


def call_with_memory_limit[Result](
    function: Callable[..., Result], content: bytes, *arguments: object
) -> Result:
    """Return ``function(content, *arguments)``, or raise its exception.

    The child is not a `multiprocessing` one, which would import the user's script again. Its
    memory is polled, because only Linux enforces a resource limit.
    """
    max_bytes = limits.get_reader_memory_limit(len(content))
    with TemporaryFile() as call, TemporaryFile() as reply:
        pickle.dump(sys.path, call)
        pickle.dump((function, (content, *arguments)), call)
        call.seek(0)
        command = [sys.executable, "-P", "-c", CHILD_PROGRAM]
        with Popen(command, stdin=call, stdout=reply, stderr=DEVNULL) as child:
            try:
                _wait_within_limit(child, max_bytes)
            finally:
                child.kill()
        if child.returncode:
            raise DataError("The file is corrupt: its reader crashed. Export it again.")
        reply.seek(0)
        result: Result | Exception = pickle.load(reply)
    if isinstance(result, Exception):
        raise result
    return result


def _wait_within_limit(child: Popen[bytes], max_bytes: int) -> None:
    """Wait until `child` exits, or raise `TooLargeError` once its memory exceeds `max_bytes`."""
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess, TimeoutExpired):
            if psutil.Process(child.pid).memory_info().rss > max_bytes:
                raise TooLargeError(
                    f"Reading the file takes more than {max_bytes / 1e9:.1f} GB of memory, which "
                    "is the limit for its size. Export the table as CSV."
                )
            child.wait(POLL_SECONDS)
