from fractions import Fraction
from types import ModuleType

import numpy as np
import pytest

from coterie.engines import Agglomeration
from coterie.engines.agglomeration.scoring import compile_scorer
from coterie.errors import ParameterError
from coterie.stages.criteria import FunctionCriterion
from tests.engines.agglomeration_oracle import list_merges

POINTS = np.random.default_rng(0).random((60, 2))


def fit_merges(merge):
    return list_merges(Agglomeration(merge=merge).fit(POINTS).merge_history_)


def compile_function(function):
    with compile_scorer(FunctionCriterion(function).scorer(1)) as (score, _):
        return score


def make_power_criterion(power):
    return lambda weight, a, b: weight * (a * b) ** power


class FractionCriterion:
    def __call__(self, weight, a, b):
        return Fraction(int(weight), a * b)


@pytest.mark.parametrize(
    "merge",
    [
        lambda weight, a, b: weight / (a * b),
        FunctionCriterion(lambda weight, a, b: weight / (a * b), monotone=True),
        lambda weight, a, b: Fraction(int(weight), a * b),
        FractionCriterion(),
    ],
    ids=["compiled", "declared monotone", "not compilable", "object"],
)
def test_a_function_matches_the_built_in_criterion(merge):
    assert fit_merges(merge) == fit_merges("average-link")


def test_a_function_is_recompiled_only_if_a_referenced_value_changes():
    first, second, other = (compile_function(make_power_criterion(power)) for power in (-1, -1, 2))
    assert first is second
    assert [score(8.0, 2.0, 2.0, np.empty(0)) for score in (first, other)] == [2, 128]


SCALE, settings = 1.0, ModuleType("settings")


@pytest.mark.parametrize(
    "merge",
    [
        lambda weight, a, b: weight * settings.scale,
        lambda weight, a, b: (lambda: weight * SCALE)(),
    ],
    ids=["in a module", "from an inner function"],
)
def test_an_indirectly_referenced_value_invalidates_the_cache(merge, monkeypatch):
    for scale in (2.0, 3.0):
        settings.scale = scale
        monkeypatch.setitem(globals(), "SCALE", scale)
        assert compile_function(merge)(1.0, 1.0, 1.0, np.empty(0)) == scale


def raise_in_compiled_code(weight, a, b):
    if a > 2:
        raise KeyError("too large")
    return weight


def raise_in_python(weight, a, b):
    return {1: Fraction(1), 2: Fraction(2)}[a]


@pytest.mark.parametrize(
    ("merge", "error"),
    [
        (raise_in_compiled_code, KeyError),
        (raise_in_python, KeyError),
        (lambda weight, a, b: weight / (a - b), ZeroDivisionError),
    ],
)
def test_an_exception_in_a_function_propagates(merge, error):
    with pytest.raises(error):
        fit_merges(merge)


@pytest.mark.parametrize(
    ("merge", "message"),
    [
        (lambda weight, a, b: np.nan, "returned NaN"),
        (lambda a, b: 1, r"must accept \(weight, size_a, size_b\)"),
    ],
)
def test_an_invalid_function_raises(merge, message):
    with pytest.raises(ParameterError, match=message):
        fit_merges(merge)


def test_a_score_of_minus_infinity_forbids_a_merge():
    model = Agglomeration(merge=lambda weight, a, b: weight if a + b <= 5 else -np.inf)
    assert np.bincount(model.fit_predict(POINTS)).max() == 5
