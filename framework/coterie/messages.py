"""Formatting of counts and names for notes and error messages."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_LISTED_NAMES = 6  # fits on one line of a message


def format_count(count: int, noun: str) -> str:
    """Return a count with its noun, such as ``1 row`` or ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(words: Iterable[str], limit: int = MAX_LISTED_NAMES) -> str:
    """Join the first `limit` of `words` with commas, and append the number of the others."""
    all_words = list(words)
    suffix = f" and {len(all_words) - limit:,} more" if len(all_words) > limit else ""
    return ", ".join(all_words[:limit]) + suffix


def format_unknown_name(noun: str, name: object, known_names: list[str]) -> str:
    """Return the error message for an unknown `name`, with its closest `known_names`."""
    matches = " or ".join(map(repr, get_close_matches(str(name).lower(), known_names)))
    hint = f" Did you mean {matches}?" if matches else ""
    choices = ", ".join(sorted(known_names)) or "none"
    return f"Unknown {noun} {name!r}.{hint} Choose from: {choices}."


def format_percentage(fraction: float) -> str:
    """Format a fraction as a whole percentage.

    Parameters
    ----------
    fraction : float in [0, 1]

    Returns
    -------
    str
        A value that would be rounded to 0% or 100% is shown as "<1%" or ">99%".
    """
    text, exact = f"{fraction:.0%}", round(fraction, 9)
    return "<1%" if text == "0%" and exact > 0 else ">99%" if text == "100%" and exact < 1 else text
