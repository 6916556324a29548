"""Conversion of dates to numbers of days."""

import re
from datetime import timedelta

import numpy as np
lazy import pandas as pd

from coterie.data.number_parsing import normalize_digits
from coterie.data.text import as_text, is_missing_number
from coterie.data.values import factorize
from coterie.errors import DataError

ONE_DAY = timedelta(days=1)
DATE_CELL = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[a-z]{3,9} \d\d?, \d{4})(,?[ t]\d\d?:.*)?",
    re.IGNORECASE,
)
YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b,?(.*)")
N_MONTHS = 12
PIVOT_YEAR = 69  # as in POSIX: 68 is 2068, and 69 is 1969


def to_days(column: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Convert to days since 1970. `day_first` resolves dates such as 01/02/2024."""
    if column.dtype.kind in "iuf":
        return column.astype(float)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        return _count_days(pd.to_datetime(column, utc=True))
    codes, values = factorize(column, reuse_codes=True)
    cells = [normalize_digits(as_text(value)).strip() for value in values]
    texts = pd.Series(_reorder_dates(cells, str(column.name), day_first), dtype=object)
    days = _count_days(pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True))
    # The slow parser gets only month names and 12-hour times, because it guesses at other text.
    others = texts[
        [i for i in np.flatnonzero(days.isna()).tolist() if DATE_CELL.fullmatch(texts[i])]
    ]
    days = days.fillna(
        _count_days(pd.to_datetime(others, format="mixed", errors="coerce", utc=True))
    )
    invalid = [code for code in np.flatnonzero(days.isna()) if not is_missing_number(cells[code])]
    if len(rows := np.flatnonzero(np.isin(codes, invalid))):
        raise DataError(
            f"{cells[codes[rows[0]]]!r} in row {column.index[rows[0]]} of column {column.name!r} "
            "is not a date such as 2024-01-31. Correct it, or exclude the column with --ignore."
        )
    return pd.Series(np.append(days, np.nan)[codes], column.index, name=column.name)


def _count_days(dates: pd.Series) -> pd.Series:
    epoch = pd.Timestamp(0, unit="s", tz="UTC")  # nanoseconds would span only 584 years
    return (dates - epoch) / ONE_DAY


def _reorder_dates(cells: list[str], name: str, day_first: bool | None) -> list[str]:
    """Rewrite the dates whose year is last as year-month-day."""
    matches = list(map(YEAR_LAST.fullmatch, cells))
    if day_first is None:
        day_first = _infer_day_first(list(filter(None, matches)), name)

    def rewrite_date(match: re.Match[str]) -> str:
        first, _, second, year, time = match.groups()
        day, month = (first, second) if day_first else (second, first)
        century = "" if len(year) > 2 else "20" if int(year) < PIVOT_YEAR else "19"
        if int(month) > N_MONTHS:  # pandas would swap it with the day
            return f"invalid {match[0]}"
        return f"{century}{year}-{month:0>2}-{day:0>2}{time}"

    pairs = zip(cells, matches, strict=True)
    return [rewrite_date(match) if match else cell for cell, match in pairs]


def _infer_day_first(dates: list[re.Match[str]], name: str) -> bool:
    """Return whether the day precedes the month, as the first date that is unambiguous shows."""
    for date in dates:
        if max(int(date[1]), int(date[3])) > N_MONTHS:
            return int(date[1]) > N_MONTHS
    for date in dates:
        if int(date[1]) != int(date[3]) and date[2] != ".":  # no locale writes month.day.year
            raise DataError(
                f"In column {name!r}, {date[0]!r} may start with the day or with the month. Pass "
                "--day-first or --no-day-first, or convert the column with pandas.to_datetime."
            )
    return True
