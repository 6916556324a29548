"""Sending registrations to a worker process, which discovers only installed plugins itself."""

import pickle
import threading
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import cloudpickle

from coterie.registry.discovery import get_registry, load_plugin

PROCESS_ID = uuid4().hex

_install_lock = threading.Lock()  # the threads of a Dask worker install concurrently


def pack_plugins() -> bytes:
    """Serialize the files loaded with `load_plugin` and the objects passed to `register`."""
    files = {path: path.read_bytes() for path in get_registry().files if path.is_file()}
    entries = {}
    for key, entry in get_registry().unpackaged.items():
        try:
            entries[key] = cloudpickle.dumps(entry.factory)
        except (pickle.PicklingError, TypeError) as error:  # reported only if the name is used
            entries[key] = f"it can't be sent to another process: {error}"
    return pickle.dumps((PROCESS_ID, files, entries))


def install_plugins(packed: bytes) -> None:
    """Register a result of `pack_plugins`. A failure is reported when a name lookup fails."""
    with _install_lock:
        _install_once(packed)


@lru_cache(maxsize=1)
def _install_once(packed: bytes) -> None:
    origin, files, entries = pickle.loads(packed)
    if origin == PROCESS_ID:
        return
    for path, source in files.items():
        try:
            _load_file(path, source)
        except ValueError as error:
            get_registry().failures[path.name] = str(error)
    for (kind, name), factory in entries.items():
        try:
            get_registry().add(kind, name, pickle.loads(factory))
        except Exception as error:
            get_registry().failures[name] = factory if isinstance(factory, str) else repr(error)


def _load_file(path: Path, source: bytes) -> None:
    if path.is_file() and path.read_bytes() == source:
        load_plugin(path)
        return
    with TemporaryDirectory() as directory:  # the file is on another machine
        local_path = Path(directory, path.name)
        local_path.write_bytes(source)
        load_plugin(local_path)
