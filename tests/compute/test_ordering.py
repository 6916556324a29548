from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

from coterie.compute import order_columns, order_rows

RNG = np.random.default_rng(0)
MATRICES = {
    "continuous": RNG.normal(size=(300, 5)),
    "missing": np.where(RNG.random((300, 5)) < 0.3, np.nan, RNG.normal(size=(300, 5))),
    "flags": (RNG.random((300, 12)) < 0.2).astype(float),
    "equal marginals": RNG.permuted(np.tile(np.arange(300.0), (3, 1)), axis=1).T,
    "huge": RNG.uniform(-1, 1, (300, 2)) * 1.7e308,
}
SYMMETRIC = np.array(list(product([0.0, 1.0], repeat=6)))


@pytest.mark.parametrize("rows", [*MATRICES.values(), SYMMETRIC], ids=[*MATRICES, "symmetric"])
def test_sorted_rows_are_invariant_to_row_order(rows):
    shuffled = np.random.default_rng(1).permutation(rows)
    np.testing.assert_array_equal(shuffled[order_rows(shuffled)], rows[order_rows(rows)])


@pytest.mark.parametrize("rows", MATRICES.values(), ids=MATRICES)
def test_order_is_invariant_to_column_order_and_units(rows):
    columns = np.roll(np.arange(rows.shape[1]), 1)
    converted = rows[:, columns] * np.linspace(0.1, 0.9, len(columns)) + 273.15
    np.testing.assert_array_equal(rows[order_rows(converted)], rows[order_rows(rows)])
    np.testing.assert_array_equal(columns[order_columns(converted)], order_columns(rows))


def test_constant_column_does_not_change_the_order():
    rows = MATRICES["continuous"]
    np.testing.assert_array_equal(order_rows(np.insert(rows, 0, 7, axis=1)), order_rows(rows))


@pytest.mark.parametrize("is_binary", [True, False])
def test_sparse_order_is_invariant_to_row_order_and_item_numbering(is_binary):
    rng = np.random.default_rng(2)
    rows = (rng.random((300, 60)) < 0.1) * (1.0 if is_binary else rng.normal(size=(300, 60)))
    shuffled = rng.permutation(rows)
    order = order_rows(csr_array(rng.permutation(shuffled, axis=1)))
    np.testing.assert_array_equal(shuffled[order], rows[order_rows(csr_array(rows))])


def test_symmetric_sparse_rows_are_sorted_by_their_items():
    shuffled = np.random.default_rng(3).permutation(SYMMETRIC)
    expected = SYMMETRIC[order_rows(csr_array(SYMMETRIC))]
    np.testing.assert_array_equal(shuffled[order_rows(csr_array(shuffled))], expected)
