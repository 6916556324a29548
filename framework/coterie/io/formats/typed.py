"""The sheet of a format that stores named, typed columns."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coterie.compute import block_rows
from coterie.data.roles import Column
from coterie.data.sheet import Record, Sheet, make_column_names
from coterie.data.text import as_text, format_label


def make_typed_sheet(
    frame: pd.DataFrame, roles: Mapping[int, Column] | None = None, notes: Iterable[str] = ()
) -> Sheet:
    """Wrap `frame` as a sheet whose rows are numbered from 1.

    Parameters
    ----------
    frame : DataFrame
    roles : dict of int to Column, optional
        The roles that the file implies, by column index.
    notes : list of str

    Returns
    -------
    Sheet
    """
    header = list(map(format_label, frame.columns.tolist()))
    names = make_column_names(header)
    cells = frame.set_axis(names, axis="columns")
    cells.index = pd.RangeIndex(1, len(cells) + 1, name="row")
    default_roles = {names[index]: column for index, column in (roles or {}).items()}
    return Sheet(
        cells,
        header,
        lambda: enumerate(_iter_records(cells), 1),
        notes=list(notes),
        has_user_dtypes=True,
        default_roles=default_roles,
    )


def _iter_records(cells: pd.DataFrame) -> Iterator[Record]:
    """Yield each row as text. Only one block of rows is converted to Python objects at a time."""
    n_rows, dtype_codes = block_rows(cells.shape[1]), cells.dtypes.factorize()[0]
    for start in range(0, len(cells), n_rows):
        block = cells.iloc[start : start + n_rows]
        texts = np.empty(block.shape, object)
        for code in range(dtype_codes.max() + 1):
            texts[:, dtype_codes == code] = _format_cells(block.loc[:, dtype_codes == code])
        yield from texts.tolist()


def _format_cells(cells: pd.DataFrame) -> NDArray[np.object_]:
    """Return the text of columns that have one dtype, with an empty string for a missing cell."""
    # The Python float of a float32 has digits that the file does not.
    values = cells.to_numpy(None if cells.dtypes.iloc[0] in ("float16", "float32") else object)
    texts = np.fromiter(map(as_text, values.flat), object, values.size).reshape(values.shape)
    return np.where(cells.isna(), "", texts)
