"""Validation of parameter values, for estimators and, as attrs validators, for stages."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import frozen

from coterie.errors import ParameterError


class Rule:
    """A constraint on a parameter. Call `check`, or pass the rule to attrs as a validator."""

    def accepts(self, value: Any) -> bool:
        """Return whether `value` satisfies the rule."""
        raise NotImplementedError

    def check(self, name: str, value: object) -> None:
        """Raise a `ParameterError` for the parameter `name` unless `value` satisfies the rule."""
        if not self.accepts(value):
            raise ParameterError(f"{name} must be {self}, not {value!r}.")

    def __call__(self, _: Any, attribute: Any, value: Any) -> None:
        self.check(attribute.name, value)

    def __or__(self, other: Rule) -> Rule:
        return _AnyOf(self, other)


@frozen
class _AnyOf(Rule):
    first: Rule
    second: Rule

    def accepts(self, value: Any) -> bool:
        return self.first.accepts(value) or self.second.accepts(value)

    def __str__(self) -> str:
        return f"{self.first}, or {self.second}"


@frozen(kw_only=True)
class Number(Rule):
    """A finite number within bounds. With ``whole=True``, it must be an integer."""

    above: float = -math.inf
    at_least: float = -math.inf
    below: float = math.inf
    at_most: float = math.inf
    whole: bool = False

    def accepts(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return False
        number = float(value)
        return self.above < number < self.below and self.at_least <= number <= self.at_most

    def __str__(self) -> str:
        bounds = {">": self.above, ">=": self.at_least, "<": self.below, "<=": self.at_most}
        limits = " and ".join(f"{op} {x:g}" for op, x in bounds.items() if math.isfinite(x))
        return f"a {'whole' if self.whole else 'finite'} number {limits}".rstrip()


class OneOf(Rule):
    """One of a fixed set of strings, Booleans or None."""

    def __init__(self, *choices: str | bool | None) -> None:
        self.choices = choices

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str | bool | np.bool_ | None) and value in self.choices

    def __str__(self) -> str:
        return " or ".join(map(repr, self.choices))


class _Function(Rule):
    def accepts(self, value: Any) -> bool:
        return callable(value)

    def __str__(self) -> str:
        return "a function"


FUNCTION = _Function()
AUTO = OneOf("auto")
NONE = OneOf(None)
FLAG = OneOf(True, False)
COUNT = Number(at_least=1, whole=True)
POSITIVE = Number(above=0)
FRACTION = Number(at_least=0, at_most=1)


def is_auto(value: object) -> bool:
    """Return whether `value` is "auto". Unlike ``==``, this is safe for an array."""
    return isinstance(value, str) and value == "auto"
