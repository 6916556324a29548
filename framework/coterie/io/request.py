"""The input of a format's reader: the file's bytes and the user's options."""

from collections.abc import Collection
from pathlib import Path

from attrs import frozen

from coterie.parameters import NONE, Number, OneOf


@frozen
class Format:
    """Options that describe a file's format. An option that is None is detected from the file.

    Attributes
    ----------
    sheet : str
        The name of a workbook's sheet, or of the array of features in an npz or mat file.
    encoding : str
        The name of a Python codec.
    separator : str
        One character, or "tab".
    decimal : {".", ","}
        The decimal mark, for ambiguous numbers such as 1,250.
    header : int
        The 1-based number of the row of column names, or 0 if there is none.
    baskets : bool
        Whether each line is a list of items.
    day_first : bool
        Whether an ambiguous date such as 01/02/2024 starts with the day.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    baskets: bool | None = None
    day_first: bool | None = None

    def __attrs_post_init__(self) -> None:
        OneOf(".", ",", None).check("decimal", self.decimal)
        (Number(at_least=0, whole=True) | NONE).check("header", self.header)


@frozen
class ReadRequest:
    """The arguments that every reader receives.

    Attributes
    ----------
    content : bytes
        The file's content, as `load_content` returns it.
    path : Path or None
        A regular file that has this content, if there is one.
    format : Format
        The user's options.
    expected_names : collection of str
        Column names that the caller expects. A first row that contains one is a header.
    expects_baskets : bool
        Whether a file without such a header has one basket per line.
    """

    content: bytes
    path: Path | None
    format: Format
    expected_names: Collection[str]
    expects_baskets: bool
