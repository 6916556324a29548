"""The trivial partition."""

import numpy as np
from attrs import frozen

from coterie.arrays import Ints, Rows
from coterie.stages.base import Stage


@frozen
class Singletons(Stage):
    """Assigns every row to a separate group."""

    def partition(self, rows: Rows, rng: np.random.Generator) -> Ints:
        return np.arange(rows.shape[0])
