"""NumPy's npy and npz files, including SciPy's sparse matrices. Pickled objects are not loaded."""

from collections.abc import Callable
from functools import partial
from io import BytesIO

import numpy as np
from attrs import evolve
from scipy import sparse

from coterie.arrays import Data
from coterie.data.sheet import Sheet
from coterie.errors import DataError
from coterie.io.formats.arrays import make_array_sheet
from coterie.io.request import ReadRequest
from coterie.io.source import NPY_SIGNATURE, list_members
from coterie.messages import format_list

SPARSE_MEMBERS = {"data.npy", "format.npy", "shape.npy"}


def is_numpy(content: bytes) -> bool:
    """Return whether `content` is an npy file, or an archive of them."""
    is_npz = any(name.endswith(".npy") for name in list_members(content))
    return is_npz or content.startswith(NPY_SIGNATURE)


def read_numpy(request: ReadRequest) -> Sheet:
    """Read the table in the arrays of `request`."""
    try:
        if members := list_members(request.content):
            arrays = _load_npz(request.content, members)
        else:
            source = request.path or BytesIO(request.content)
            arrays = {"x0": _load_unless_pickled(partial(np.load, source))}
    except Exception as error:  # a corrupt header or archive raises any of a dozen types
        raise DataError(f"Can't read the NumPy file ({error}). Save it again.") from error
    loaded = {name: array for name, array in arrays.items() if array is not None}
    pickled = format_list(repr(name) for name in arrays if name not in loaded)
    if pickled and not any(array.ndim > 1 for array in loaded.values()):
        raise DataError(
            "The file contains pickled Python objects, which are unsafe to load. Save the array "
            "with a numeric or string dtype."
        )
    sheet = make_array_sheet(loaded, request.format.sheet)
    notes = [f"Skipped {pickled}: pickled objects are unsafe to load."] if pickled else []
    return evolve(sheet, notes=sheet.notes + notes)


def _load_npz(content: bytes, members: list[str]) -> dict[str, Data]:
    if SPARSE_MEMBERS.issubset(members):
        matrix = sparse.load_npz(BytesIO(content))
        if hasattr(matrix, "check_format"):  # `toarray` does not check the indices
            matrix.check_format()
        return {"X": matrix}
    names = [member.removesuffix(".npy") for member in members if member.endswith(".npy")]
    with np.load(BytesIO(content)) as archive:
        return {name: _load_unless_pickled(partial(archive.get, name)) for name in names}


def _load_unless_pickled(load: Callable[[], Data]) -> Data:
    """Return the array, or None if NumPy refuses it because `allow_pickle` is False by default."""
    try:
        return np.asarray(load())
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise
