"""The journal: a JSON Lines file to which any process appends a record when a run finishes."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coterie.experiments.records import Record


def read_journal(path: Path) -> dict[str, Record]:
    """Return the latest record for each run key, skipping lines that a crash truncated."""
    records = {}
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                records[record["key"]] = record
    return records


def close_last_line(path: Path) -> None:
    """Append a newline to a truncated last line, so that it doesn't corrupt the next record."""
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            file.write(b"" if file.read() == b"\n" else b"\n")


@contextmanager
def open_journal(path: Path | None) -> Iterator[Callable[[Record], None]]:
    """Yield a function that appends a record in one write, so concurrent lines don't interleave."""
    if path is None:
        yield lambda _: None
        return
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with path.open("ab") as file:

        def append_record(record: Record) -> None:
            file.write(f"{encode(record)}\n".encode())
            file.flush()

        yield append_record
