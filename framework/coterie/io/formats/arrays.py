"""The table in a file of named arrays: a matrix of features, and vectors such as its classes."""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from coterie.arrays import Data
from coterie.data.roles import Column, Role
from coterie.data.sheet import Sheet
from coterie.data.text import find_name, normalize_name
from coterie.errors import DataError
from coterie.io import limits
from coterie.io.formats.typed import make_typed_sheet
from coterie.io.grid import find_mode
from coterie.messages import format_list

FEATURES_NAME = re.compile(r"(.* )?(x|data|fea|features?|embeddings?)")
CLASSES_NAME = re.compile(r"(.* )?(y|(true)?labels?|targets?|class(es)?|gnd|gt|truth)( .*)?")
COLUMNS_NAME = re.compile(r"(.* )?(columns|(feature|col|column|var) ?names)")
OTHER_ARRAY = Column(Role.IGNORE, "another array")


def make_array_sheet(arrays: Mapping[str, Data], requested_name: str | None) -> Sheet:
    """Return the table of the main matrix in `arrays`, or of their vectors if there is no matrix.

    Parameters
    ----------
    arrays : dict of str to array or sparse matrix
    requested_name : str or None
        The array of features. The default is one with a name such as ``X``, or else the largest.

    Returns
    -------
    Sheet
        Each vector with a value for every row is a further column. One with a name such as ``y``
        has the role "label", and the others are ignored.
    """
    vectors = {name: array for name, array in arrays.items() if _is_vector(array)}
    matrices = [name for name, array in arrays.items() if _is_matrix(array)]
    if requested_name is None and not matrices:
        return _make_vector_sheet(vectors)

    def rank_matrix(name: str) -> tuple[bool, int]:
        return bool(FEATURES_NAME.fullmatch(normalize_name(name))), math.prod(arrays[name].shape)

    if requested_name is None:
        name = max(matrices, key=rank_matrix)
    else:
        name = find_name(requested_name, [*matrices, *vectors], "array")
    vectors.pop(name, None)
    notes = []
    if requested_name is None and (others := [repr(each) for each in matrices if each != name]):
        notes.append(f"Read the array {name!r}. --sheet selects another: {format_list(others)}.")
    classes = [each for each in vectors if CLASSES_NAME.fullmatch(normalize_name(each))]
    matrix, lengths = arrays[name], [len(vectors[each]) for each in classes]
    if issparse(matrix):
        limits.require_table_fits(*matrix.shape)
        matrix = matrix.toarray()
    if len(matrix) not in lengths and matrix.shape[-1] in lengths:
        matrix = np.moveaxis(matrix, -1, 0)
        notes.append(f"Transposed {name!r}, whose last axis has the length of its classes.")
    if matrix.ndim > 2:
        notes.append(f"Flattened each {' x '.join(map(str, matrix.shape[1:]))} array to one row.")
    frame = _make_frame(matrix, vectors)
    columns = {each: vector for each, vector in vectors.items() if len(vector) == len(frame)}
    label = next((each for each in classes if each in columns), None)
    roles = [Column(Role.LABEL) if each == label else OTHER_ARRAY for each in columns]
    table = pd.concat([frame, pd.DataFrame(columns)], axis="columns") if columns else frame
    return make_typed_sheet(table, dict(enumerate(roles, frame.shape[1])), notes)


def _is_vector(array: Data) -> bool:
    return bool(array.ndim == 1 and array.dtype.kind != "V")


def _is_matrix(array: Data) -> bool:
    return bool(array.ndim > 1 or (array.ndim and array.dtype.names)) and 0 not in array.shape


def _make_frame(matrix: Data, vectors: Mapping[str, Data]) -> pd.DataFrame:
    """Return `matrix` with the column names that its fields or one of `vectors` contain."""
    n_rows, n_columns = len(matrix), math.prod(matrix.shape[1:]) * (len(matrix.dtype) or 1)
    limits.require_table_fits(n_rows, n_columns)
    if matrix.dtype.names:
        fields = {name: matrix.ravel()[name] for name in matrix.dtype.names}
        return pd.DataFrame({name: list(f) if f.ndim > 1 else f for name, f in fields.items()})
    if matrix.dtype.kind in "cV":
        raise DataError(f"The array has the dtype {matrix.dtype}. Save it as real numbers.")
    names = [f"x{index}" for index in range(n_columns)]
    for name, vector in vectors.items():
        if COLUMNS_NAME.fullmatch(normalize_name(name)) and len(vector) == n_columns:
            names = vector.tolist()
    return pd.DataFrame(matrix.reshape(n_rows, n_columns), columns=names, copy=False)


def _make_vector_sheet(vectors: Mapping[str, Data]) -> Sheet:
    """Return the table of the vectors that have the most frequent length."""
    n_rows, n_columns = find_mode(map(len, vectors.values()))
    if not n_rows:
        raise DataError("The file has no matrix or vector. Save the table as a numeric matrix.")
    limits.require_table_fits(n_rows, n_columns)
    columns = {name: vector for name, vector in vectors.items() if len(vector) == n_rows}
    others = format_list(repr(name) for name in vectors if name not in columns)
    notes = [f"Skipped {others}, whose length is not {n_rows:,}."] if others else []
    return make_typed_sheet(pd.DataFrame(columns), notes=notes)
