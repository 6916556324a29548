"""Detection and normalization of the forms of input."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from coterie.data import (
    Form,
    as_named_table,
    detect_form,
    factorize,
    find_measurements,
    match_columns,
    select_rows,
)
from coterie.errors import DataError
from coterie.tables import TableClusterer

MATRIX = np.array([[0, 1], [2, 3], [4, 5]])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([{"a"}, {"b"}], Form.BASKETS),
        (pl.Series([["a"], ["a", "b"]]), Form.BASKETS),
        (pa.chunked_array([[["a"], ["b"]]]), Form.BASKETS),
        (sparse.coo_array(MATRIX), Form.FLAGS),
        (pl.DataFrame({"a": [True, None], "b": [0, 1]}), Form.FLAGS),
        (pa.table({"a": [0, 1], "b": ["x", "y"]}), Form.TABLE),
        (MATRIX.tolist(), Form.TABLE),
    ],
)
def test_the_form_is_detected(data, expected):
    assert detect_form(data) is expected


@pytest.mark.parametrize(
    "data",
    [
        MATRIX,
        MATRIX.tolist(),
        sparse.coo_matrix(MATRIX),
        pd.DataFrame(MATRIX, index=[2, 1, 0]),
        pl.DataFrame(MATRIX),
        pl.LazyFrame(MATRIX),
        pa.table(list(MATRIX.T), names=["a", "b"]),
    ],
)
def test_rows_are_selected_by_index(data):
    rows = select_rows(data, np.array([2, 0]))
    assert np.array_equal(rows.toarray() if sparse.issparse(rows) else rows, [[4, 5], [0, 1]])


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table], ids=["polars", "pyarrow"])
def test_other_frames_are_converted_like_a_pandas_frame(convert):
    frame = pd.DataFrame(
        {
            "age": pd.array([30, None, 50, 60], "Int64"),
            "plan": pd.Categorical(["Pro", None, "Basic", "Pro"]),
            "city": ["Oslo", "Rome", None, "Oslo"],
            "vip": pd.array([True, False, None, True], "boolean"),
            "joined": [date(2024, 1, 1), None, date(2024, 1, 3), date(2024, 1, 4)],
            "tags": [["a", "b"], ["a"], [], ["c"]],
        }
    )
    model = TableClusterer({"name": "kmeans", "n_clusters": 2}, roles={"joined": "date"})
    expected = model.fit(frame).features(frame)
    pd.testing.assert_frame_equal(model.fit(convert(frame)).features(convert(frame)), expected)


def test_repeated_column_names_are_made_distinct():
    frame = pd.DataFrame([[1, 2, 3]], columns=["a", "a", "a_2"])
    assert list(as_named_table(frame)) == ["a", "a_3", "a_2"]


def test_a_column_is_not_matched_to_two_names():
    assert match_columns(pd.DataFrame({"AGE": [1]}), ["age"]).to_dict("list") == {"age": [1]}
    with pytest.raises(DataError, match="no column 'A'"):
        match_columns(pd.DataFrame({"a": [1], "b": [2]}), ["a", "A"])


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_codes_follow_first_occurrence_and_omit_missing_cells(dtype):
    codes, values = factorize(pd.Series(["z", "", "a", None, "z"], dtype=dtype))
    assert (codes.tolist(), values) == ([0, -1, 1, -1, 0], ["z", "a"])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*range(10), None], False),
        (range(11), True),
        ([0.5, 1.0, 1.5] * 2, False),
        ([0.5, 1.0, 1.5], True),
        ([2.5], False),
        (list("abcdefghijkl"), False),
    ],
)
def test_measurements_are_distinguished_from_codes(values, expected):
    table = pd.DataFrame({"values": values, "text": "a", "empty": np.nan})
    assert find_measurements(table).tolist() == [expected, False, False]
