"""Ordinal columns: the standard answer scales, and the conversion of answers to their ranks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
lazy import pandas as pd

from coterie.data.roles import Role, RoleSpec
from coterie.data.text import as_text, is_missing_number, match_codes, normalize_text
from coterie.data.values import factorize
from coterie.errors import DataError, ParameterError
from coterie.messages import format_count, format_list

# A scale lists its levels from the lowest, each with its synonyms.
FIXED_SCALES = [
    "never, rarely|seldom|hardly ever, sometimes|occasionally, often|frequently|usually"
    "|most of the time, always|very often|all the time",
    "never, very rarely|almost never, rarely|seldom, occasionally, sometimes, often|frequently, "
    "very often|very frequently|usually|almost always, always",
    "never, sometimes, about half the time, most of the time, always",
    "never, rarely|yearly|annually, monthly, weekly, daily",
    "not at all, several days, more than half the days, nearly every day",
    "not at all, a little|slightly|a little bit, moderately|somewhat, very|quite a bit|a lot"
    "|very much, extremely|a great deal",
    "poor, fair, good, very good, excellent",
    "very poor|terrible|very bad, poor|bad, average|fair|ok|neutral, good, excellent|very good",
    "very poor, poor, fair, average, good, very good, excellent",
    "very low, low, medium|moderate|average, high, very high",
    "none, mild, moderate, severe, very severe",
    "much worse, worse|somewhat worse, about the same|same, better|somewhat better, much better",
    "definitely not, probably not, might or might not|maybe, probably|probably yes, definitely"
    "|definitely yes",
]
OPPOSITES = [
    ("disagree", "agree"),
    ("disapprove", "approve"),
    ("oppose", "support"),
    ("dislike", "like"),
    ("dissatisfied", "satisfied"),
    ("difficult", "easy"),
    ("inaccurate", "accurate"),
    ("ineffective", "effective"),
    ("negative", "positive"),
    *((f"un{word}", word) for word in ("comfortable", "familiar", "happy", "helpful")),
    *((f"un{word}", word) for word in ("important", "interested", "likely", "satisfied")),
    *((f"not {word}", word) for word in ("concerned", "confident", "important", "useful")),
]
NON_ANSWER = re.compile(
    r"(i )?do(n.?t| not) know|(not |un)sure|not applicable|no (answer|opinion|response)|refused"
    r"|(i )?prefer not to (say|answer)"
)
NUMBER_PREFIX = re.compile(r"^\d+ ?[-=:.)]? ?(?=\D)| ?\(\d+\)$")  # "1 - Never", "Never (1)"
MIN_SINGLE_WORD_LEVELS = 3  # "good" and "bad" alone are two categories
MAX_SPELLINGS = 50  # of the levels of one scale, in different cases and with typing errors
MAX_MISTYPED_FRACTION = 0.01  # of the cells; more are a category that no scale has


def _iter_scales() -> Iterator[str]:
    yield from FIXED_SCALES
    for low, high in OPPOSITES:
        is_verb = high in ("agree", "approve", "support", "like")
        strong = ("strongly", "very") if is_verb else ("very", "strongly")
        intensities = [(*strong, "extremely", "completely", "totally", "highly"), ("",)]
        weak = ("somewhat", "slightly", "fairly", "mildly", "tend to")
        middle = f"neutral|undecided|neither|neither {high} nor {low}|neither {low} nor {high}"
        for steps in (
            intensities,
            [intensities[0], weak],
            [*intensities, weak],
            [intensities[0], ("moderately", "mostly"), weak],
            [("extremely", "completely"), strong, ("", "moderately"), weak],
        ):
            lows = (_format_synonyms(low, step) for step in steps)
            highs = (_format_synonyms(high, step) for step in reversed(steps))
            yield ", ".join([*lows, middle, *highs])
        unipolar = [("not at all", "not"), ("slightly", "not very", "not so")]
        unipolar += [("moderately", "somewhat", "fairly", "")]
        yield ", ".join(
            _format_synonyms(high, step) for step in [*unipolar, ("very",), ("extremely",)]
        )
        steps = [*unipolar[:2], unipolar[2][:-1], ("",), ("very",), ("extremely",)]
        yield ", ".join(_format_synonyms(high, step) for step in steps)


def _format_synonyms(word: str, adverbs: Iterable[str]) -> str:
    """Return the synonyms of a level: "strongly agree" and "agree strongly"."""
    return "|".join(f"{adverb} {word}|{word} {adverb}" if adverb else word for adverb in adverbs)


@cache
def _get_scales() -> list[dict[str, int]]:
    """Return each scale as a mapping of its answers to their indices, the shortest first."""
    scales = sorted((scale.split(", ") for scale in _iter_scales()), key=len)
    return [
        {answer: index for index, level in enumerate(scale) for answer in level.split("|")}
        for scale in scales
    ]


@cache
def _get_known_answers() -> set[str]:
    return {*scale for scale in _get_scales()}


def _normalize_answer(cell: str) -> str:
    return NUMBER_PREFIX.sub("", normalize_text(cell.replace("_", " ")))


def _is_non_answer(cell: str) -> bool:
    return is_missing_number(cell) or bool(NON_ANSWER.fullmatch(_normalize_answer(cell)))


def find_answer_scale(counts: Counter[str]) -> list[str]:
    """Return the levels of the shortest standard scale of the counted cells, or an empty list.

    A level that no cell has is included, so that ranks agree between columns and between files.
    """
    if len(counts) > MAX_SPELLINGS:
        return []
    answers = {_normalize_answer(cell) for cell in counts if not _is_non_answer(cell)}
    answers |= {"none"}.intersection(map(_normalize_answer, counts))
    others = answers - _get_known_answers()
    n_others = sum(count for cell, count in counts.items() if _normalize_answer(cell) in others)
    if n_others > MAX_MISTYPED_FRACTION * counts.total():
        return []
    answers -= others
    has_phrase = any(" " in answer for answer in answers)
    if len(answers) < (2 if has_phrase else MIN_SINGLE_WORD_LEVELS):
        return []
    for scale in _get_scales():
        if answers <= scale.keys() and len({scale[answer] for answer in answers}) == len(answers):
            levels = {index: answer for answer, index in reversed(scale.items())}
            levels |= {scale[answer]: answer for answer in answers}
            return [levels[index] for index in sorted(levels)]
    return []


def count_cells(column: pd.Series) -> Counter[str]:
    """Return the number of occurrences of each value of `column`, as text."""
    return Counter({as_text(value): n for value, n in column.value_counts().items() if n})


def find_ordinal_levels(frame: pd.DataFrame, roles: Mapping[str, RoleSpec]) -> dict[str, list[str]]:
    """Return the order of each ordinal column: the user's, its dtype's, or a standard scale's.

    A column of numbers has none, unless `roles` lists one.
    """
    levels = {}
    for name, role in roles.items():
        if not isinstance(role, str):
            levels[name] = _parse_levels(name, role)
        elif role == Role.ORDINAL and frame[name].dtype.kind not in "biuf":
            levels[name] = _infer_levels(frame[name])
    return levels


def _infer_levels(column: pd.Series) -> list[str]:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return list(map(as_text, column.cat.categories))
    if levels := find_answer_scale(counts := count_cells(column)):
        return levels
    raise DataError(
        f"The order of {format_list(map(repr, counts))} in column {column.name!r} is unknown. "
        f"Pass --order '{column.name}=LOWEST,...,HIGHEST', or a list of them as its role."
    )


def _parse_levels(name: str, levels: Sequence[object]) -> list[str]:
    """Return the user's order for the column `name` as strings, after validating it."""
    cells = list(map(as_text, levels))
    if len(cells) < 2 or len(set(cells)) < len(cells):
        raise ParameterError(f"The order of {name!r} needs 2 or more distinct values; got {cells}.")
    return cells


def to_ranks(column: pd.Series, levels: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """Convert each cell to the 1-based rank of its level, or to NaN if it has none."""
    codes, values = factorize(column, reuse_codes=True)
    cells = list(map(as_text, values))
    matches = match_codes(cells, levels)
    for key in (_normalize_answer, normalize_text, str):  # a stricter key takes precedence
        level_by_key = {key(level): level for level in levels}
        matches |= {cell: level_by_key[key(cell)] for cell in cells if key(cell) in level_by_key}
    if not matches and column.dtype.kind in "iuf":  # they are ranks already
        return column.astype(float), []
    rank_by_level = {level: rank for rank, level in enumerate(levels, 1)}
    lookup = [rank_by_level[matches[cell]] if cell in matches else np.nan for cell in cells]
    ranks = pd.Series(np.array([*lookup, np.nan])[codes], column.index, name=column.name)
    unknown = [
        i for i, cell in enumerate(cells) if not (cell in matches or is_missing_number(cell))
    ]
    if not (n_unknown := int(np.isin(codes, unknown).sum())):
        return ranks, []
    examples = format_list(repr(cells[index]) for index in unknown)
    if not matches and not all(map(_is_non_answer, cells)):
        raise DataError(
            f"Column {column.name!r} has {examples}, but its order is "
            f"{format_list(map(repr, levels))}. Correct the column or the order."
        )
    count = format_count(n_unknown, "cell")
    return ranks, [f"In {column.name!r}, treated {count} outside its order as missing: {examples}."]


def describe_levels(levels_by_column: dict[str, list[str]]) -> Iterator[str]:
    """Yield one note for each distinct order, with the columns that have it."""
    names_by_levels: dict[tuple[str, ...], list[str]] = {}
    for name, levels in levels_by_column.items():
        names_by_levels.setdefault(tuple(levels), []).append(repr(name))
    for order, names in names_by_levels.items():
        ranks = format_list((f"{rank} = {level}" for rank, level in enumerate(order, 1)), 9)
        yield f"Ranked the values of {format_list(names)}: {ranks}."
