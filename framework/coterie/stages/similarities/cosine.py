"""Cosine similarity."""

import numpy as np
from attrs import frozen

from coterie.arrays import Floats
from coterie.data import DataKind
from coterie.stages.base import Stage


@frozen
class Cosine(Stage):
    """Cosine of the angle between rows, floored at 0; the distance is 1 - cosine."""

    data_kind = DataKind.NUMERIC
    allows_column_scaling = False  # it would change the angles

    def distances(self, rows: Floats, others: Floats) -> Floats:
        cosines = _normalize_rows(rows) @ _normalize_rows(others).T
        return np.maximum(1 - cosines, 0, out=cosines)

    def similarities(self, rows: Floats, others: Floats) -> Floats:
        return np.maximum(1 - self.distances(rows, others), 0)


def _normalize_rows(rows: Floats) -> Floats:
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)
