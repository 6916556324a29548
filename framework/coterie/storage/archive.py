"""Saving and loading: a zip archive of model.json, one .npy file an array, and checksums."""

import json
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from coterie.compute import require_memory
from coterie.errors import DataError, PluginError, TooLargeError
from coterie.io.atomic import write_atomically
from coterie.storage.deserialization import Deserializer
from coterie.storage.serialization import Arrays, serialize

FORMAT = "coterie-model"
FORMAT_VERSION = 2
MANIFEST = "model.json"
CHECKSUMS = "checksums.json"
MAX_BYTES = 2**33  # unpacked; a model of ten million rows needs less
JSON_EXPANSION = 30  # bytes of Python objects that a byte of JSON can become


def save(model: Any, path: str | Path) -> None:
    """Write a fitted model to a file.

    Parameters
    ----------
    model : estimator
        Its stages are stored by name, so a function or class of your own must be registered.
    path : str or path
        An existing file is replaced only when the new one is complete.
    """
    check_is_fitted(model)
    arrays: Arrays = {}
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": version("coterie"),
        "model": serialize(model, arrays),
    }
    with (
        write_atomically(Path(path)) as temporary_path,
        zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        _write_json(archive, MANIFEST, manifest)
        for index, array in arrays.values():
            with archive.open(_format_array_name(index), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        _write_json(archive, CHECKSUMS, _get_checksums(archive))
        _require_loadable_size(archive, path)  # never write what can't be read


def load(path: str | Path) -> Any:
    """Read a model that `save` wrote, in this or an earlier release. No code in the file is run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    estimator
        The fitted model.
    """
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_model(archive, path)
        except DataError, PluginError, TooLargeError:
            raise
        except Exception as error:  # zipfile, zlib, json and numpy each have their own
            raise DataError(
                f"{path} is damaged, or is not a coterie model ({type(error).__name__}: {error})."
            ) from error


def _read_model(archive: zipfile.ZipFile, path: str | Path) -> Any:
    _require_loadable_size(archive, path)
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError(f"its format is {manifest['format']!r}")
    if manifest["format_version"] > FORMAT_VERSION:
        raise DataError(
            f"{path} was saved by coterie {manifest['written_by']}, in a newer format than "
            f"coterie {version('coterie')} reads. Upgrade coterie."
        )
    expected, actual = json.loads(archive.read(CHECKSUMS)), _get_checksums(archive)
    if changed := [name for name in expected if expected[name] != actual.get(name)]:
        raise DataError(f"In {path}, {changed[0]} was changed after saving. Save the model again.")

    @cache
    def read_array(index: int) -> NDArray[Any]:
        with archive.open(_format_array_name(index)) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # the checksum is verified only at the end
                raise ValueError("an array is longer than its header says")
        return array

    model = Deserializer(read_array, manifest["format_version"]).deserialize(manifest["model"])
    check_is_fitted(model)
    return model


def _write_json(archive: zipfile.ZipFile, name: str, content: object) -> None:
    with archive.open(name, "w") as member:  # unlike `writestr`, this stamps no time on it
        member.write(json.dumps(content, allow_nan=False).encode())


def _get_checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    """Return each member's CRC-32. zipfile's check misses an edit with a zip tool."""
    return {member.filename: member.CRC for member in archive.infolist()}


def _format_array_name(index: int) -> str:
    return f"arrays/{index}.npy"


def _require_loadable_size(archive: zipfile.ZipFile, path: str | Path) -> None:
    size = sum(
        member.file_size * (JSON_EXPANSION if member.filename.endswith(".json") else 1)
        for member in archive.infolist()
    )
    remedy = "Fit the model on fewer rows, with sample_size."
    if size > MAX_BYTES:
        raise TooLargeError(f"{path} unpacks to over {MAX_BYTES >> 30} GB, the limit. {remedy}")
    require_memory(size, f"Loading {path}", remedy)
