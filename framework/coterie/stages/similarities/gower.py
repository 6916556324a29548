"""Gower's coefficient (Biometrics 27, 1971), for tables of numeric and categorical columns."""

import numpy as np
from attrs import frozen

from coterie.arrays import Floats
from coterie.compute import kernel
from coterie.data import DataKind
from coterie.stages.similarities.base import Coefficient


@frozen
class Gower(Coefficient):
    """Mean agreement over the columns present in both rows, for mixed tables.

    The agreement is 1 or 0 for categories, and 1 - |difference| / range for numeric values.
    """

    data_kind = DataKind.MIXED

    def similarities(self, rows: Floats, others: Floats) -> Floats:
        return _compute_mean_agreement(np.ascontiguousarray(rows), np.ascontiguousarray(others.T))


@kernel
def _compute_mean_agreement(rows: Floats, other_columns: Floats) -> Floats:
    """Compute Gower's coefficient for all pairs, as the mean of max(1 - |difference|, 0).

    Numeric columns must be scaled by their range, and category codes must differ by at least 1. A
    pair with no column present in both rows has coefficient 0.
    """
    n_columns, n_others = other_columns.shape
    agreement, n_shared = np.empty((len(rows), n_others)), np.empty(n_others)
    for row in range(len(rows)):
        for other in range(n_others):
            agreement[row, other] = n_shared[other] = 0.0
        for column in range(n_columns):
            value = rows[row, column]
            for other in range(n_others):
                difference = abs(value - other_columns[column, other])  # NaN fails both tests below
                agreement[row, other] += 1 - difference if difference < 1 else 0.0
                n_shared[other] += 1.0 if difference >= 0 else 0.0
        for other in range(n_others):
            agreement[row, other] /= max(n_shared[other], 1.0)
    return agreement
