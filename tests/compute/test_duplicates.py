import numpy as np
import pytest
from scipy.sparse import csr_array

from coterie.compute import find_first_occurrences


@pytest.mark.parametrize("container", [np.asarray, csr_array])
@pytest.mark.parametrize("first_column_scale", [1, 1e30], ids=["no-collisions", "collisions"])
@pytest.mark.parametrize("n_rows", [0, 1, 5, 200])
def test_first_occurrences_match_a_linear_search(container, first_column_scale, n_rows):
    rows = np.random.default_rng(n_rows).integers(-1, 2, (n_rows, 4)).astype(float)
    rows[:, 0] *= first_column_scale
    expected = [rows.tolist().index(row) for row in rows.tolist()]
    assert find_first_occurrences(container(rows)).tolist() == expected


def test_signed_zeros_are_equal_and_nans_are_not():
    rows = np.array([[0.0, 1], [np.nan, 1], [-0.0, 1], [np.nan, 1]])
    assert find_first_occurrences(rows).tolist() == [0, 1, 0, 3]
