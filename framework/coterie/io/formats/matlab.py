"""MATLAB's mat files of versions 5 to 7."""

import math
from collections.abc import Iterator, Mapping
from io import BytesIO

import numpy as np
from scipy.sparse import csc_array
lazy from scipy.io import loadmat, whosmat

from coterie.arrays import Data
from coterie.data.sheet import Sheet
from coterie.errors import CoterieError, DataError
from coterie.io import limits
from coterie.io.formats.arrays import make_array_sheet
from coterie.io.isolation import call_with_memory_limit
from coterie.io.request import ReadRequest

NUMERIC_CLASSES = ("double", "single", "int", "uint")  # prefixes; their shapes give their sizes


def is_matlab(content: bytes) -> bool:
    """Return whether `content` has the header of a mat file."""
    return content.startswith(b"MATLAB") and content[126:128] in (b"IM", b"MI")


def read_matlab(request: ReadRequest) -> Sheet:
    """Read the table in the variables of `request`. A struct's fields count as variables."""
    content = request.content
    if content.startswith(b"MATLAB 7.3"):
        raise DataError("The mat file is of version 7.3. Save it with save(..., '-v7').")
    try:
        variables = whosmat(BytesIO(content))
        if all(kind.startswith(NUMERIC_CLASSES) for _, _, kind in variables):
            n_cells = sum(math.prod(shape) for _, shape, _ in variables)
            limits.require_size(len(content), n_cells)  # a cell has at least one byte
            limits.require_cells_fit(n_cells)
            arrays = _load_arrays(content)
        else:
            arrays = call_with_memory_limit(_load_arrays, content)
    except CoterieError:
        raise
    except Exception as error:  # SciPy raises a dozen types for a corrupt file
        raise DataError(f"Can't read the mat file ({error}). Save it again.") from error
    return make_array_sheet(arrays, request.format.sheet)


def _load_arrays(content: bytes) -> dict[str, Data]:
    variables = loadmat(BytesIO(content), simplify_cells=True, spmatrix=False)
    return dict(_iter_arrays(variables))


def _iter_arrays(variables: Mapping[str, Data], prefix: str = "") -> Iterator[tuple[str, Data]]:
    for name, value in variables.items():
        if name.startswith("__"):  # the file's metadata
            continue
        if isinstance(value, dict):
            yield from _iter_arrays(value, f"{prefix}{name}.")
        elif isinstance(value, csc_array):
            value.check_format()  # `toarray` does not check the indices
            yield prefix + name, value
        elif type(value) is np.ndarray:
            yield prefix + name, value
