"""Parsing of formatted numbers: ``1,250``, ``1.250,5``, ``12 %``, ``$30``, ``(45)``."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats
from coterie.errors import DataError

_UNIT = r"%|(?:[A-Z]{1,2})?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr|zł"
_FORMATTED_NUMBER = re.compile(
    rf"(?P<sign>[-+(]?)(?:(?P<prefix>{_UNIT}) ?(?P<late_sign>[-(]?))?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.]?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf" ?(?P<suffix>{_UNIT})?(?P<closing>[-)]?)"
)
# For each decimal mark: plain digits or groups of three (two in India), then a fraction.
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{2}})*(?:[{group}' ][0-9]{{3}})+)"
        rf"(?:[{mark}]([0-9]*))?"
    )
    for mark, group in (".,", ",.")
}
_ASCII_PUNCTUATION = str.maketrans(
    "\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}\N{ARABIC THOUSANDS SEPARATOR}"
    "\N{ARABIC DECIMAL SEPARATOR}\N{ARABIC PERCENT SIGN}",
    "-''.%",
    "\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}\N{ARABIC LETTER MARK}",
)
_SEPARATORS = str.maketrans("", "", ".,' ")


class Number(NamedTuple):
    """A cell's value with each decimal mark (NaN if invalid with that mark), and its unit."""

    with_point: float
    with_comma: float
    unit: str

    @property
    def is_ambiguous(self) -> bool:
        """Whether both decimal marks are valid and result in different values."""
        return abs(self.with_point - self.with_comma) > 0

    def get_value(self, decimal: str | None) -> float:
        """Return the only valid value, or the one with the mark `decimal` if it is ambiguous."""
        use_comma = decimal == "," if self.is_ambiguous else math.isnan(self.with_point)
        return self.with_comma if use_comma else self.with_point


def normalize_digits(cell: str) -> str:
    """Return `cell` with the digits and the numeric punctuation of any script in ASCII."""
    if cell.isascii():
        return cell
    cell = unicodedata.normalize("NFKC", cell).translate(_ASCII_PUNCTUATION)
    return re.sub(r"\d", lambda digit: str(int(digit[0])), cell)


def parse_number(cell: str) -> Number | None:
    """Return the possible values of `cell`, or None if it is not a number."""
    parts = _FORMATTED_NUMBER.fullmatch(normalize_digits(cell).strip())
    if parts is None:
        return None
    sign = parts["sign"] + (parts["late_sign"] or "")
    closing = parts["closing"]  # in accounting, (45) and 45- are negative
    if ("(" in sign) != (closing == ")") or (sign and closing == "-"):
        return None
    factor = -1.0 if sign.strip("+") or closing else 1.0
    exponent = parts["exponent"] or ""
    point, comma = (factor * _parse_digits(parts["digits"], mark, exponent) for mark in ".,")
    if math.isnan(point) and math.isnan(comma):
        return None
    return Number(point, comma, parts["prefix"] or parts["suffix"] or "")


def _parse_digits(digits: str, decimal: str, exponent: str) -> float:
    parts = _DIGITS[decimal].fullmatch(digits)
    if parts is None:
        return math.nan
    return float(f"0{parts[1].translate(_SEPARATORS)}.{parts[2] or ''}{exponent}")


def find_decimal_marks(numbers: Iterable[Number | None]) -> set[str]:
    """Return each decimal mark that is the only valid one for at least one of `numbers`."""
    marks = set()
    for number in filter(None, numbers):
        if math.isnan(number.with_comma):
            marks.add(".")
        elif math.isnan(number.with_point):
            marks.add(",")
    return marks


def parse_numbers(cells: Sequence[str], name: str, decimal: str | None) -> tuple[Floats, list[str]]:
    """Return the values of the `cells` of column `name` (NaN if invalid), and a note on ambiguity.

    A decimal mark that the cells imply takes precedence over `decimal`, which is the file's.
    """
    numbers = [parse_number(cell) for cell in cells]
    parsed = {cell: number for cell, number in zip(cells, numbers, strict=True) if number}
    if len(marks := find_decimal_marks(numbers)) == 1:
        decimal = marks.pop()
    elif not marks and decimal is None and all("." in normalize_digits(c) for c in parsed):
        decimal = "."  # a thousands separator would rarely occur in every number
    ambiguous = [
        (cell, number)
        for cell, number in parsed.items()
        if number.is_ambiguous and (decimal != "." or "," in cell)
    ]
    if ambiguous and decimal is None:
        cell, number = ambiguous[0]
        raise DataError(
            f"{cell!r} in column {name!r} may mean {number.with_point:g} or "
            f"{number.with_comma:g}. Set the decimal mark: --decimal . or --decimal ,"
        )
    _require_one_unit(parsed, name)
    values = np.array([number.get_value(decimal) if number else np.nan for number in numbers])
    percentages = [(cell, number) for cell, number in parsed.items() if number.unit == "%"]
    divisor = 100 if percentages else 1  # workbooks store 12% as 0.12, and exports must agree
    return values / divisor, [
        f"In {name!r}, read {cell!r} as {number.get_value(decimal) / divisor:g}."
        for cell, number in (ambiguous or percentages)[:1]
    ]


def _require_one_unit(parsed: dict[str, Number], name: str) -> None:
    examples = {
        number.unit: cell
        for cell, number in parsed.items()
        if number.unit or 0 < abs(number.get_value(".")) < 1
    }
    if "%" not in examples:  # 0.12 may mean 12%, but next to $12 it can only be $0.12
        examples.pop("", None)
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise DataError(
            f"Column {name!r} mixes units, as in {first!r} and {second!r}. "
            "Convert them to one unit, or exclude the column with --ignore."
        )
