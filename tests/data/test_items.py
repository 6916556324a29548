import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import coterie
from coterie.data import ItemEncoder, MixedEncoder
from coterie.errors import DataError
from coterie.stages.similarities import Jaccard

FLAGS = np.array([[1, 0, 1], [0, 0, 0], [0, 1, 1]])


def encode_as_sets(data, **options):
    encoder, rows = ItemEncoder.fit_encode(data, **options)
    assert rows.has_canonical_format
    assert (rows.data == 1).all()
    assert (encoder.encode(data) != rows).nnz == 0
    return [{encoder.items[item] for item in items} for items in rows.tolil().rows]


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        lambda cells: cells.astype(bool),
        lambda cells: np.where(cells, 1, np.nan),
        lambda cells: sparse.csc_matrix(3 * cells),
        sparse.coo_array,
        pd.DataFrame,
        lambda cells: pd.DataFrame(cells).astype("boolean").where(cells > 0),
        lambda cells: [[True if cell else None for cell in row] for row in cells],
    ],
)
def test_the_items_of_flags_are_the_true_columns(form):
    assert encode_as_sets(form(FLAGS)) == [{0, 2}, set(), {1, 2}]


@pytest.mark.parametrize("container", [list, tuple, pd.Series])
def test_sets_and_ragged_lists_are_baskets(container):
    baskets = container([["b", "a", "b"], [], {"c", 7}, (None, "", "a")])
    assert encode_as_sets(baskets) == [{"a", "b"}, set(), {"c", 7}, {"a"}]
    assert ItemEncoder.fit_encode(baskets)[0].items == [7, "a", "b", "c"]


@pytest.mark.parametrize("form", [list, np.array, pd.DataFrame])
def test_a_table_has_an_item_for_each_value_of_each_column(form):
    table = form([["a", "a"], ["a", ""], ["b", "y"]])
    assert encode_as_sets(table) == [{"x0=a", "x1=a"}, {"x0=a"}, {"x0=b", "x1=y"}]
    assert ItemEncoder.fit_encode(table)[0].item_columns.tolist() == [0, 0, 1, 1]


def test_missing_cells_have_no_item():
    table = pd.DataFrame({"a": ["p", None, ""], "n": [np.nan, 3, 4], "x": [0.5, np.nan, np.nan]})
    assert encode_as_sets(table)[1:] == [{"n=3"}, {"n=4"}]


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e9, 1), (0, 1e-12)])
def test_measurements_are_binned(shift, scale):
    column = np.array([[1.01], [1.02], [9.0], [9.1], [5.0]]) * scale + shift
    assert ItemEncoder.fit_encode(column)[1].indices.tolist() == [0, 0, 4, 4, 2]


def test_many_distinct_integers_are_binned_despite_outliers():
    _, rows = ItemEncoder.fit_encode(np.append(np.arange(100), 10**9)[:, None])
    assert rows.sum(axis=0).min() >= 18


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (-1e9, 100)])
def test_skewed_values_are_spread_over_the_bins(shift, scale):
    spend = np.random.default_rng(0).lognormal(3, 1.5, (1000, 1)) * scale + shift
    assert ItemEncoder.fit_encode(spend)[1].sum(axis=0).max() < 300


def test_read_as_overrides_the_detected_form():
    assert encode_as_sets([["a", "b"], ["b", "a"]], read_as="baskets") == [{"a", "b"}] * 2
    assert encode_as_sets([[0], [1]], read_as="table") == [{"x0=0"}, {"x0=1"}]
    assert encode_as_sets([[0, 5], [2, 0]], read_as="flags") == [{1}, {0}]


@pytest.mark.parametrize(
    ("data", "new", "expected"),
    [
        ([{"a", "b"}], [["a", "y"], ["y", "z"]], [1 / 3, 0]),
        ([["a", "b"]], [["a", "y"], ["y", "z"], ["a", None]], [1 / 3, 0, 1 / 2]),
        (pd.DataFrame({"a": [1], "b": [1]}), [{"a", "y"}, {0, 1}], [1 / 3, 1]),
        ([{"a", "b"}], pd.DataFrame({"y": [1, 0], "a": [1, 1]}), [1 / 3, 1 / 2]),
    ],
)
def test_unseen_items_count_in_a_new_row_and_match_nothing(data, new, expected):
    encoder, rows = ItemEncoder.fit_encode(data)
    assert Jaccard().similarities(encoder.encode(new), rows)[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("data", "read_as", "message"),
    [
        ([{"a"}, "bc"], "auto", "Row 1 is 'bc'"),
        ([[["a"]], []], "auto", "An item must be"),
        ([], "baskets", "no baskets"),
        ([["a"]], "flags", "Flags must be"),
        ([[0.5], [np.inf]], "auto", "infinity"),
    ],
)
def test_invalid_data_is_rejected_with_the_cause(data, read_as, message):
    with pytest.raises(DataError, match=message):
        ItemEncoder.fit_encode(data, read_as)


DAYS = pd.Series(pd.to_datetime(["2020-01-01", None, "2020-03-01", "2021-01-01"]))


@pytest.mark.parametrize(
    ("column", "arrow_type"),
    [
        (DAYS, "timestamp[ns]"),
        (DAYS, "date32"),
        (DAYS - DAYS[0], "duration[ns]"),
        (pd.Series([True, None, False, True], dtype="boolean"), "bool"),
    ],
)
def test_columns_backed_by_arrow_are_read_like_any_others(column, arrow_type):
    expected = column.to_frame()
    arrow = expected.astype(f"{arrow_type}[pyarrow]")
    assert encode_as_sets(arrow) == encode_as_sets(expected)
    np.testing.assert_array_equal(
        MixedEncoder.fit_encode(arrow)[1], MixedEncoder.fit_encode(expected)[1]
    )


@pytest.mark.parametrize("algorithm", ["auto", "rock"])
def test_equally_long_lists_that_may_be_baskets_are_rejected(algorithm):
    rng = np.random.default_rng(0)
    baskets = [rng.choice(list("abcdefgh"), 3, replace=False).tolist() for _ in range(40)]
    with pytest.raises(DataError, match="could be baskets"):
        coterie.make(algorithm).fit(baskets)
    votes = rng.choice(["yes", "no", "absent"], (40, 3)).tolist()
    assert coterie.make(algorithm).fit(votes).n_features_in_ == 3
