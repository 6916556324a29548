"""JSON, ARFF, NumPy and MATLAB files, workbooks, Parquet's pandas metadata, and non-tables."""

import gzip
import io
import json
import pickle
import tarfile
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy import sparse
from scipy.io import arff, savemat

from coterie.errors import DataError, TooLargeError
from coterie.io import limits
from coterie.tables import write_clusters
from tests.io.writers import MATRIX_WRITERS, TABLE_WRITERS, capture_bytes, write_arff

FRAME = pd.DataFrame({"plan": ["Café", "Pro"] * 3, "age": [34, 41, 29, 55, 38, 47], "spend": 0.25})
X = np.random.default_rng(0).normal(size=(6, 3)).round(3)
Y = np.array([0, 0, 1, 1, 2, 2])
RECORDS = FRAME.to_dict("records")
ARFF = """\
% A comment, with a comma
@RELATION 'the plants'

@ATTRIBUTE 'petal width' REAL
@attribute\tnote string
@attribute size{1, 2, 3}
@attribute seen date "yyyy-MM-dd"
@attribute Class {'Iris setosa', 'd\\'été'}
@DATA
0.2, plain, 1, 2024-01-31, ?
% between rows
?, 'a, b', 3, 2024-02-01, 'Iris setosa'

1.5, plain, 1, ?, 'd\\'été'
"""


def format_output(table):
    write_clusters(table, np.zeros(len(table.frame), int), file := io.StringIO())
    return file.getvalue().splitlines()


@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_every_table_format_has_the_same_cells(read, name):
    table = read(TABLE_WRITERS[name](FRAME))
    assert table.frame.to_dict("list") == FRAME.to_dict("list")
    assert format_output(table)[1].endswith("Café,34,0.25,0")


@pytest.mark.parametrize("name", MATRIX_WRITERS)
def test_every_matrix_format_has_the_same_cells(read, name):
    content = MATRIX_WRITERS[name](pd.DataFrame(X, columns=list("abc")))
    np.testing.assert_array_equal(read(content).frame, X)
    np.testing.assert_array_equal(read(gzip.compress(content)).frame, X)


@pytest.mark.parametrize("name", [*TABLE_WRITERS, *MATRIX_WRITERS])
def test_every_format_is_subject_to_the_cell_limit(read, monkeypatch, name):
    content = (TABLE_WRITERS | MATRIX_WRITERS)[name](pd.DataFrame(X, columns=list("abc")))
    monkeypatch.setattr(limits, "MAX_CELLS", X.size - 1)
    with pytest.raises(TooLargeError, match="cells"):
        read(content)


@pytest.mark.parametrize("name", ["json records", "json lines", "arff"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\n\n"])
def test_text_format_is_read_in_any_encoding_and_line_end(read, name, encoding, line_end):
    text = TABLE_WRITERS[name](FRAME).decode().replace("\\u00e9", "é").replace("\n", line_end)
    assert read(text.encode(encoding)).frame.to_dict("list") == FRAME.to_dict("list")


@pytest.mark.parametrize(
    "document",
    [
        {"count": 6, "results": RECORDS, "errors": [{"code": 1}]},
        {"status": "ok", "data": {"customers": RECORDS}},
        {"data": {"customers": RECORDS}},
        {f"c{index}": record for index, record in enumerate(RECORDS)},
        FRAME.to_dict("list"),
        [list(FRAME), *FRAME.to_numpy().tolist()],
    ],
)
def test_json_table_is_found_in_its_document(read, document):
    assert read(json.dumps(document, indent=1)).frame.to_dict("list") == FRAME.to_dict("list")


@pytest.mark.parametrize("name", ["json records", "json lines", "arff"])
@pytest.mark.parametrize("title", ["Café sales, May\n\n", "// Exported\n", "```json\n"])
def test_text_format_is_read_below_a_title(read, name, title):
    assert read(title.encode() + TABLE_WRITERS[name](FRAME)).frame.to_dict("list") == FRAME.to_dict(
        "list"
    )


def test_nested_json_members_become_columns(read):
    records = [{"size": {"w": 1.5, "h": None}, "v": [0.5, 2]}, {"size": {"h": 3}, "v": None}]
    expected = {"size.w": [1.5, None], "size.h": [None, 3], "v[0]": [0.5, None], "v[1]": [2, None]}
    frame = read(json.dumps(records)).frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected, dtype=float), check_dtype=False)


def test_json_arrays_of_unequal_length_are_baskets(read):
    assert read('["tea", "jam"]\n["jam"]\n').features == [{"tea", "jam"}, {"jam"}]


@pytest.mark.parametrize("name", ["json lines", "parquet"])
def test_long_identifier_is_written_unchanged_beside_a_null(read, name):
    frame = pd.DataFrame({"id": pd.array([2**60 + 1, None], object), "x": [1.5, 2.5]})
    assert format_output(read(TABLE_WRITERS[name](frame)))[1:] == [f"{2**60 + 1},1.5,0", ",2.5,0"]


def test_bracketed_csv_header_is_not_json(read):
    assert list(read("[x],[y]\n1.5,2\n3,4\n").frame) == ["[x]", "[y]"]


def test_arff_declarations_give_the_names_types_and_classes(read):
    table = read(ARFF)
    np.testing.assert_array_equal(table.frame["petal width"], [0.2, np.nan, 1.5])
    assert table.frame["note"].tolist() == ["plain", "a, b", "plain"]
    assert table.frame["size"].tolist() == ["1", "3", "1"]
    assert table.columns["seen"].reason == "dates"
    assert table.labels.dropna().tolist() == ["Iris setosa", "d'été"]


def test_arff_equals_scipy_and_its_last_nominal_attribute_is_the_class(read):
    content = write_arff(pd.DataFrame(X, columns=list("abc")).assign(kind=list("ppqqrr")))
    expected = pd.DataFrame(arff.loadarff(io.StringIO(content.decode()))[0])
    np.testing.assert_array_equal(read(content).frame, expected[list("abc")])
    assert read(content).labels.tolist() == expected["kind"].str.decode("ascii").tolist()
    assert "kind" in read(content, roles={"kind": "category"}).frame
    assert list(read(content, label="a").frame) == ["b", "c"]


@pytest.mark.parametrize(
    "content",
    [
        capture_bytes(np.savez, X=X, y=Y, weights=np.ones(6), other=np.ones((9, 9))),
        capture_bytes(np.savez, x_train=X.reshape(6, 3, 1), y_train=Y, y_test=Y[:2], x_test=X[:2]),
        capture_bytes(np.savez, data=X.astype(">f8"), labels=Y, names=np.array([{}], object)),
        capture_bytes(savemat, {"fea": X, "gnd": Y[:, None]}),
        capture_bytes(savemat, {"X": X.T, "Y": Y}),
        capture_bytes(savemat, {"set": {"X": sparse.csc_array(X), "y": Y.astype(str).astype("O")}}),
        json.dumps({"data": X.tolist(), "target": Y.tolist()}),
    ],
    ids=["npz", "images", "pickled member", "mat", "transposed", "struct", "json"],
)
def test_features_and_classes_are_found_among_named_arrays(read, content):
    table = read(content)
    np.testing.assert_array_equal(table.frame, X)
    assert table.labels.tolist() == list("001122")


def test_options_select_among_named_arrays(read):
    content = capture_bytes(np.savez, X=X, umap=X[:, :2], y=Y, batch=Y % 2, columns=list("abc"))
    assert list(read(content).frame) == list("abc")
    table = read(content, sheet="umap", label="batch")
    assert (table.frame.shape, table.labels.tolist()) == ((6, 2), list("001100"))


def test_vectors_without_a_matrix_are_columns(read):
    assert list(read(capture_bytes(np.savez, x=X[:, 0], y=X[:, 1])).frame) == ["x", "y"]


def test_parquet_index_is_ignored_and_period_is_written_as_text(read):
    months = pd.period_range("2020-01", periods=6, freq="M")
    frame = pd.DataFrame({"month": months, "x": X[:, 0]}, pd.Index(Y * 7, name="shop"))
    table = read(frame.to_parquet())
    assert list(table.frame) == ["x"]
    assert format_output(table)[:2] == ["shop,month,x,cluster", f"0,2020-01,{X[0, 0]},0"]


@pytest.mark.parametrize("name", ["parquet", "json lines", "csv"])
def test_column_of_vectors_is_expanded(read, name):
    content = TABLE_WRITERS[name](pd.DataFrame({"v": X.tolist(), "k": list("ababab")}))
    np.testing.assert_array_equal(read(content).frame[["v[0]", "v[1]", "v[2]"]], X)
    assert list(read(content, ignore="v").frame) == ["k"]
    assert format_output(read(content))[0] == "v,k,cluster"


def test_parquet_decimals_are_numbers(read):
    frame = pd.DataFrame({"price": [Decimal("1.250"), None, Decimal("3.000")]})
    np.testing.assert_array_equal(read(frame.to_parquet()).frame["price"], [1.25, np.nan, 3])


def test_merged_cells_have_the_merged_value(read):
    workbook = Workbook()
    rows = [["Sales in May"], ["region", "Sales", None], [None, "Q1", "Q2"]]
    for row in [*rows, ["North", 1, 2.5], [None, 3, 4.5], ["South", 5, 6.5], [None, 7, None]]:
        workbook.active.append([None, *row])
    for cells in ["B1:D1", "B2:B3", "C2:D2", "B4:B5", "B6:B7", "D6:D7"]:
        workbook.active.merge_cells(cells)
    assert read(capture_bytes(workbook.save)).frame.to_dict("list") == {
        "region": ["North", "North", "South", "South"],
        "Sales Q1": [1, 3, 5, 7],
        "Sales Q2": [2.5, 4.5, 6.5, 6.5],
    }


def test_reader_is_stopped_at_its_memory_limit(read, monkeypatch):
    with zipfile.ZipFile(io.BytesIO(TABLE_WRITERS["ods"](FRAME.assign(plan="p" * 5000)))) as source:
        members = {name: source.read(name) for name in source.namelist()}
    repeated_row = b'<table:table-row table:number-rows-repeated="20000">'
    members["content.xml"] = members["content.xml"].replace(b"<table:table-row>", repeated_row)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    monkeypatch.setattr(limits, "MIN_READER_BYTES", 2**26)
    with pytest.raises(TooLargeError, match="Reading the file takes more than"):
        read(file.getvalue())


def make_tar():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("table.csv"))
    return file.getvalue()


REJECTED_FILES = {
    "an HTML page": FRAME.to_html(),
    "seems to be an HTML": f"<!DOCTYPE html>\n<html>{FRAME.to_html()}</html>".encode("utf-16"),
    "an XML document": FRAME.to_xml(parser="etree"),
    "a PDF": "%PDF-1.7\n1 0 obj\n",
    "an image": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "a Python pickle": pickle.dumps(FRAME),
    "an Arrow or Feather": capture_bytes(FRAME.to_feather),
    "a tar": make_tar(),
    "a Git LFS pointer": "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n",
    "LIBSVM": "+1 1:0.5 3:2\n-1 2:0.25 3:1\n",
    "an SQL script": "-- Dump\nINSERT INTO t VALUES (1, 2);\nINSERT INTO t VALUES (3, 4);\n",
    "a Jupyter notebook": json.dumps({"cells": [{"cell_type": "code"}], "nbformat": 4}),
    "a JSON object with the keys 'name'": json.dumps({"name": "app", "scripts": {"a": "b"}}),
    "prose": "It is late, and the shop is shut.\nWe are told\nthat tea, jam, or bread is sold.\n",
    "source code": "import os\n\ndef add(a, b):\n    c = f(a, b, 1)\n    return c\n",
    "JSON, but is invalid.*line 2": '{"x": 1}\n{"x": }\n',
    "nested too deeply": "[" * 200_000,
    "ARFF file is sparse": "@relation r\n@attribute x real\n@data\n{0 1}\n",
    "declares 1 attributes": "@relation r\n@attribute x real\n@data\n1,2\n",
    "pickled Python objects": capture_bytes(np.save, np.array([[1, None]], object)),
    "Can't read the NumPy file": capture_bytes(np.save, X)[:-8],
    "complex128": capture_bytes(np.save, X + 1j),
    "version 7.3": b"MATLAB 7.3 MAT-file".ljust(126) + b"IM",
    "Can't read the mat file": capture_bytes(savemat, {"X": X})[:-8],
    "Can't read the workbook": b"\xd0\xcf\x11\xe0" + bytes(600),
}


@pytest.mark.parametrize("message", REJECTED_FILES)
def test_file_that_is_no_table_is_rejected_by_name(read, message):
    with pytest.raises(DataError, match=message):
        read(REJECTED_FILES[message])


@pytest.mark.parametrize(("convert", "expected_role"), [(str, "number"), (float, "category")])
def test_quoted_integers_are_codes_only_beside_unquoted_numbers(read, convert, expected_role):
    records = [{"spend": convert(index / 4), "visits": str(index % 3)} for index in range(12)]
    assert read(json.dumps(records)).roles == {"spend": "number", "visits": expected_role}


def test_wide_json_keeps_its_column_order_and_long_integers(read):
    records = [
        {"a": 1.5, "plan": "x", "b": None, "user_id": 2**60 + 1, "c": 3},
        {"a": 2.5, "plan": "y", "b": 4, "user_id": 2**60 + 2, "c": 7},
    ]
    table = read(json.dumps(records))
    assert table.frame.drop(columns="plan").sum().to_dict() == {"a": 4, "b": 4, "c": 10}
    assert next(iter(table.sheet.records()))[1] == ["1.5", "x", "", str(2**60 + 1), "3"]
