"""Loading and decompression of a file or standard input."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase, BytesIO
from os import PathLike
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from coterie.errors import DataError
from coterie.io import limits

ZIP_SIGNATURE = b"PK\x03\x04"
NPY_SIGNATURE = b"\x93NUMPY"
DECOMPRESSORS: dict[bytes, Callable[[BytesIO], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}
BLOCK_BYTES = 2**24  # the size limits are checked after each block
CODEC_ERRORS = (BadZipFile, lzma.LZMAError, zlib.error, zstd.ZstdError)


def load_content(path: str | PathLike[str]) -> tuple[bytes, Path | None]:
    """Read and decompress a file.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.

    Returns
    -------
    content : bytes
        The decompressed content. For a regular npy file it is only the signature, because NumPy
        reads such a file several times as fast itself.
    content_path : Path or None
        The absolute path, if it is a regular, uncompressed file.
    """
    if path == "-":
        return _decompress(read_stream(sys.stdin.buffer)), None
    try:
        with Path(path).open("rb") as file:
            if not Path(path).is_file():  # a pipe has no size, and can be read only once
                return _decompress(read_stream(file)), None
            limits.require_at_most(Path(path).stat().st_size, limits.MAX_BYTES, "bytes")
            if file.read(len(NPY_SIGNATURE)) == NPY_SIGNATURE:
                return NPY_SIGNATURE, Path(path).resolve()
            content = _decompress(file_content := Path(path).read_bytes())
    except OSError as error:
        raise DataError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    return content, Path(path).resolve() if content is file_content else None


def read_stream(stream: IO[bytes] | BufferedIOBase, compressed: BytesIO | None = None) -> bytes:
    """Read all of `stream`, checking its size and its ratio to the bytes read from `compressed`."""
    content = BytesIO()
    for block in iter(partial(stream.read, BLOCK_BYTES), b""):
        content.write(block)
        limits.require_size((compressed or content).tell(), content.tell())
    return content.getvalue()


@contextmanager
def translate_archive_errors() -> Iterator[None]:
    """Convert the exceptions of the decompression libraries to `DataError`."""
    try:
        yield
    except DataError:
        raise
    # zipfile raises RuntimeError for an encrypted member, and ValueError for an invalid offset.
    except (*CODEC_ERRORS, EOFError, OSError, RuntimeError, ValueError) as error:
        raise DataError(f"Can't decompress the file ({error}). Export it again.") from error


@translate_archive_errors()
def list_members(content: bytes) -> list[str]:
    """Return the names of the files in a zip archive, or an empty list for any other content."""
    return ZipFile(BytesIO(content)).namelist() if content.startswith(ZIP_SIGNATURE) else []


@translate_archive_errors()
def _decompress(content: bytes) -> bytes:
    """Return the payload of a compressed file or single-file archive, or else `content` itself."""
    for signature, open_stream in DECOMPRESSORS.items():
        if content.startswith(signature):
            content = read_stream(open_stream(compressed := BytesIO(content)), compressed)
            break
    if not content.startswith(ZIP_SIGNATURE):
        return content
    with ZipFile(BytesIO(content)) as archive:
        limits.require_size(len(content), sum(entry.file_size for entry in archive.infolist()))
        names = archive.namelist()
        if WORKBOOK_MEMBERS.intersection(names) or any(name.endswith(".npy") for name in names):
            return content
        files = [name for name in names if not (name.startswith("__MACOSX/") or name.endswith("/"))]
        if len(files) != 1:
            raise DataError(f"The archive contains {len(files)} files. Extract it, and pass one.")
        return archive.read(files[0])
