"""Weka's ARFF files: attribute declarations, followed by rows that pandas parses.

SciPy's reader rejects string attributes and non-ASCII values, and infers quoting from one row.
"""

import re
from io import BytesIO

import pandas as pd

from coterie.data.roles import Column, Role
from coterie.data.sheet import Sheet
from coterie.errors import DataError
from coterie.io import limits
from coterie.io.delimited import count_lines
from coterie.io.formats.typed import make_typed_sheet
from coterie.io.request import ReadRequest

SIGNATURE = re.compile(rb"[\r\n][ \t]*@attribute\s", re.IGNORECASE)
MAX_PREAMBLE_BYTES = 2**17  # longer than the description of any data set
DATA_DIRECTIVE = re.compile(rb"^[ \t]*@data\b.*", re.IGNORECASE | re.MULTILINE)
ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+('(?:\\.|[^'\\\n])*'|"[^"\n]*"|[^\s{]+)\s*(\{|\w*)""",
    re.IGNORECASE | re.MULTILINE,
)
COMMENT = re.compile(rb"\n[ \t]*%.*")
NOMINAL = "{"
NUMERIC_TYPES = {"numeric", "real", "integer"}
DTYPES = {NOMINAL: "category", "string": "str", "date": "str"}
CLASS_NAMES = {"class", "label", "target"}


def is_arff(content: bytes) -> bool:
    """Return whether one of the first lines of `content` declares an attribute."""
    return bool(SIGNATURE.search(content, endpos=MAX_PREAMBLE_BYTES))


def read_arff(request: ReadRequest) -> Sheet:
    """Read the table in `request`. Its class attribute gets the role "label"."""
    content = request.content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    header, *body = DATA_DIRECTIVE.split(content, maxsplit=1)
    attributes = ATTRIBUTE.findall(header.decode())
    if not (attributes and body):
        raise DataError("The ARFF file has no @attribute or no @data line. Export it again.")
    names = [name.strip("'\"").replace("\\'", "'") for name, _ in attributes]
    types = [kind.lower() for _, kind in attributes]
    for name, kind in zip(names, types, strict=True):
        if kind not in NUMERIC_TYPES and kind not in DTYPES:
            raise DataError(f"The attribute {name!r} has the unsupported type {kind!r}. Remove it.")
    frame = _parse_rows(COMMENT.sub(b"\n", body[0]), types).set_axis(names, axis="columns")
    if (index := _find_class_attribute(names, types)) is None:
        return make_typed_sheet(frame)
    return make_typed_sheet(frame, {index: Column(Role.LABEL)})


def _parse_rows(body: bytes, types: list[str]) -> pd.DataFrame:
    limits.require_table_fits(count_lines(body), len(types))
    if re.match(rb"\s*\{", body):
        raise DataError("The ARFF file is sparse. Convert it with Weka's SparseToNonSparse filter.")
    first_quote = re.search(rb"['\"]", body)
    try:
        frame = pd.read_csv(
            BytesIO(body),
            sep="," if b"," in body else r"\s+",
            header=None,
            dtype={index: DTYPES[kind] for index, kind in enumerate(types) if kind in DTYPES},
            quotechar=first_quote[0].decode() if first_quote else "'",
            escapechar="\\",
            skipinitialspace=True,
            na_values=["?", ""],
            keep_default_na=False,
            low_memory=False,
        )
    except ValueError as error:
        reason = str(error).strip()
        raise DataError(f"Can't read the rows below @data ({reason}). Correct them.") from error
    if frame.shape[1] != len(types):
        raise DataError(
            f"The ARFF file declares {len(types)} attributes, but its first row has "
            f"{frame.shape[1]} values. Correct the declarations."
        )
    return frame


def _find_class_attribute(names: list[str], types: list[str]) -> int | None:
    """Return the index of an attribute named "class", or of a last and only nominal one."""
    if indices := [index for index, name in enumerate(names) if name.lower() in CLASS_NAMES]:
        return indices[-1]
    follows_numbers = len(types) > 1 and NUMERIC_TYPES.issuperset(types[:-1])
    return len(types) - 1 if types[-1] == NOMINAL and follows_numbers else None
