"""The unconverted cells of a file or of data in memory."""

from collections.abc import Callable, Iterable, Sequence
from typing import Self

import pandas as pd
from attrs import field, frozen

from coterie.arrays import Bools, Data
from coterie.data.columns import as_named_table
from coterie.data.containers import normalize_input
from coterie.data.forms import are_baskets, is_single_column
from coterie.data.roles import Column, Role
from coterie.data.text import deduplicate_names, normalize_whitespace
from coterie.data.type_inference import UNNAMED_PREFIX

Record = list[str]


@frozen
class Sheet:
    """A table before its columns have roles. A file's rows are numbered as in a spreadsheet."""

    cells: pd.DataFrame
    """The data rows. A file's column is numeric if every cell is a plain number, else text."""
    header: Record
    """The original column names."""
    records: Callable[[], Iterable[tuple[int, Record]]]
    """Rereads the original text of every non-blank row below the header."""
    decimal: str | None = "."
    """The decimal mark, or None if it is unknown."""
    notes: list[str] = field(factory=list)
    has_user_dtypes: bool = False
    """Whether the user chose the dtypes of `cells`, as opposed to a text parser."""
    day_first: bool | None = None
    """Whether a date such as 01/02/2024 starts with the day, or None to infer it."""
    default_roles: dict[str, Column] = field(factory=dict)
    """The roles that the file implies, such as "label" for an ARFF file's class attribute."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        """Wrap a DataFrame whose column names are strings. The sheet has no records."""
        header = frame.columns.tolist()
        cells = frame.set_axis(make_column_names(header), axis="columns")
        return cls(cells, header, tuple, has_user_dtypes=True)

    @classmethod
    def from_data(cls, data: Data) -> Self:
        """Wrap data of any accepted form. Baskets and 1-D data become a single column."""
        data = normalize_input(data)
        if are_baskets(data):
            data = pd.Series(list(data), dtype=object, name=Role.ITEMS.value)
        frame = as_named_table(pd.DataFrame(data) if is_single_column(data) else data)
        return cls.from_frame(frame)


def select_sheet_rows(cells: pd.DataFrame, mask: Bools) -> pd.DataFrame:
    """Return the rows where `mask` is true, without the categories that become unused."""
    selected = cells[mask]
    for name, column in selected.select_dtypes("category").items():
        selected[name] = column.cat.remove_unused_categories()
    return selected


def make_column_names(header: Sequence[str]) -> list[str]:
    """Return a distinct, non-empty name with normalized whitespace for each header cell."""
    names = enumerate(map(normalize_whitespace, header))
    return deduplicate_names([name or f"{UNNAMED_PREFIX}{index}" for index, name in names])


def are_blank(column: pd.Series) -> Bools:
    """Return a mask of the cells that are missing or contain only whitespace."""
    is_blank = column.isna()
    if column.dtype.kind == "O":
        is_blank |= column.astype(str).str.strip() == ""
    return is_blank.to_numpy()
