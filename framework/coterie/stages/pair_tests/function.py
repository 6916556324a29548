"""An adapter from a function to a pair test."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from coterie.arrays import Floats
from coterie.errors import ParameterError
from coterie.stages.pair_tests.base import PointTest
from coterie.stages.pair_tests.protocol import Evidence


@frozen
class FunctionTest(PointTest):
    """Calls ``function(a, b, rng)`` on two matrices of points; it returns True to merge them."""

    function: Callable[[Floats, Floats, np.random.Generator], bool | Evidence]

    def compare(self, first: Floats, second: Floats, rng: np.random.Generator) -> Evidence:
        result = self.function(first, second, rng)
        if isinstance(result, Evidence):
            return result
        if not isinstance(result, bool | np.bool_):
            raise ParameterError(
                f"A test function must return True, False or an Evidence, not {result!r}."
            )
        return Evidence(1.0 if result else -1.0)
