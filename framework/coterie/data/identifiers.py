"""Recognition of identifiers by a column's name and by its values."""

import re

import numpy as np
lazy import pandas as pd

from coterie.arrays import Floats

_ENTITY = (
    r"acc(oun)?t|card|case|client|cust(omer)?|emp(loyee)?|invoice|member|order|participant|passport"
    r"|patient|phone|policy|record|respondent|row|serial|student|subject|ticket|transaction|user"
)
IDENTIFIER_NAME = re.compile(
    r"(.* )?(id|uuid|guid|code|zip|zipcode|postcode|(tele)?phone|fax|iban|ssn|sku)( ?#)?|id .*"
    rf"|index( level \d+)?|(.* )?({_ENTITY}) ?(#|id|key|no|nr|num|number)"
)
# Such a name may also head a count, as in "visits #" or "NO", so the values must be distinct.
AMBIGUOUS_NAME = re.compile(
    r"(.* )?(no|nr|num|number|key|ref|idx|pk|account|customer|mobile|tel|n°|nº)|.*#|s[lr]?no"
    r"|.*(?<!a|o|u)(?<!ac|br|gr|ip|iq|al|ol|um)id|(.* )?(data|area|photo|video|geo|sku|local)id"
    r"|.*(nummer|编号)|id\w*"
)
MEASUREMENT_NAME = re.compile(
    r"\b(amount|assets|balance|budget|bytes|cap|cost|count|gdp|income|lat|latitude|lon|lng"
    r"|longitude|population|price|profit|revenue|sales|size|spend|time|timestamp|total|value"
    r"|volume|[xyz]\d*|column \d+)\b"
)
# For lowercase text. A range such as "10000-20000" has as many digits as a phone number.
PERSONAL_IDENTIFIER = re.compile(
    r"(.*<)?[^@\s]+@[^@\s]+\.[a-z]{2,}>?"  # an e-mail address
    r"|(?=(\D*\d){7})(?!.*(000|999)$)(?!\d+[.,]\d+ ?-)"
    r"([+(0][\d ()./-]+|\d+([ ./-]\d+){2,}|\d{3}-\d{4}(?<!00))( ?(x|ext\.?) ?\d+)?"  # a phone
    r"|[a-z]{2}\d\d( ?[a-z\d]{4}){2,7}( ?[a-z\d]{1,3})?(?<=\d)"  # an IBAN
    r"|[a-z]{1,5}[ _#-]?\d{7,}"  # an account number
    r"|\{?[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12,}\}?"  # a UUID or a hash
    r"|(\d{1,3}\.){3}\d{1,3}"  # an IP address
)

MIN_DISTINCT_FRACTION = 0.95  # an export may repeat a few of its rows
MIN_ACCOUNT_NUMBER = 10**8  # measurements of nine digits are rare, and rarely all equally long
MIN_NAMED_ACCOUNT_NUMBER = 10**6  # a code for one of a few stores or regions is shorter
MAX_EXACT_INTEGER = 10**17  # above it, every float is an integer
MAX_LOG_PROBABILITY = np.log(1e-6)  # that measurements are all distinct by chance


def are_account_numbers(words: str, values: Floats) -> bool:
    """Return whether `values`, which are integers and may recur, are long identifiers.

    They are if the name `words` says so, or if all have the same number of digits and are not
    round, as amounts are.
    """
    low, high = values.min(), values.max()
    if IDENTIFIER_NAME.fullmatch(words) or AMBIGUOUS_NAME.fullmatch(words):
        return bool(low >= MIN_NAMED_ACCOUNT_NUMBER)
    if not MIN_ACCOUNT_NUMBER <= low < high < MAX_EXACT_INTEGER or MEASUREMENT_NAME.search(words):
        return False
    return bool(int(np.log10(low)) == int(np.log10(high)) and np.mean(values % 1000 == 0) < 0.5)


def are_distinct(values: Floats) -> bool:
    """Return whether nearly all `values` are different."""
    return len(np.unique(values)) >= MIN_DISTINCT_FRACTION * len(values)


def is_serial_number(words: str, column: pd.Series) -> bool:
    """Return whether the values are distinct integers, in a range too narrow for that to be chance.

    This is the birthday problem. It finds row numbers after sorting, shuffling or filtering too.
    If the name `words` is a measurement's, only a counter in row order qualifies.
    """
    values = column.to_numpy(float, na_value=np.nan)
    values = values[~np.isnan(values)]
    n_possible = np.ptp(values) + 1
    if not len(values) <= n_possible < len(values) ** 2:
        return False
    is_counter = n_possible == len(values) and (np.diff(values) == 1).all()
    log_probability = np.log1p(-np.arange(len(values)) / n_possible).sum()
    if is_counter or log_probability > MAX_LOG_PROBABILITY or MEASUREMENT_NAME.search(words):
        return bool(is_counter)
    return bool((values == values.round()).all() and np.diff(np.sort(values)).all())
