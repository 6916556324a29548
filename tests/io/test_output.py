import csv
import io

import numpy as np
import pandas as pd
import pytest

from coterie.errors import DataError, ParameterError
from coterie.tables import write_clusters


@pytest.fixture
def write_rows(tmp_path):
    """Return a function that labels a table 0, 1, ... and returns the output rows and notes."""

    def write_rows(table):
        notes = write_clusters(table, np.arange(len(table.frame)), tmp_path / "out.csv")
        with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file)), notes

    return write_rows


def test_cells_round_trip_unchanged(read, write_rows):
    rows = [
        ["id", " country", "spend", "plan"],
        ["007", "NA", "1.250,50", "basic "],
        ["008", "FR", "n/a", 'a "b";\nc'],
        ["009", "", "-3,0", "<script>\0é"],
    ]
    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows(rows)
    expected_rows = [
        [*row, label] for row, label in zip(rows, ["cluster", "0", "1", "2"], strict=True)
    ]
    assert write_rows(read(file.getvalue())) == (expected_rows, [])


def test_excluded_rows_are_written_with_empty_label(read, write_rows):
    rows, _ = write_rows(read("Title\n\nkind,x\n,kg\na,1\n\nb\na,3\nTotal,4\n"))
    assert [",".join(row) for row in rows] == [
        "kind,x,cluster",
        ",kg,",
        "a,1,0",
        "b,,1",
        "a,3,2",
        "Total,4,",
    ]


def test_formulas_are_escaped_with_apostrophe(read, write_rows):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1"]
    literals = ["-5", "+1.5e3", "-$30", "-", "a=b"]
    rows, notes = write_rows(
        read("=h,x\n" + "".join(f"{cell},1\n" for cell in formulas + literals))
    )
    assert [row[0] for row in rows] == [f"'{cell}" for cell in ["=h", *formulas]] + literals
    assert "6 cells" in notes[0]


def test_existing_cluster_column_is_preserved(read, write_rows):
    rows, notes = write_rows(read("x,Cluster,cluster_2\n1.5,a,b\n"))
    assert rows == [["x", "Cluster", "cluster_2", "cluster_3"], ["1.5", "a", "b", "0"]]
    assert "'cluster_3'" in notes[0]


def test_long_form_rows_get_basket_label(read, write_rows):
    rows, _ = write_rows(read("order,item\n7,tea\n8,jam\n7,jam\n"))
    assert [row[-1] for row in rows] == ["cluster", "0", "1", "0"]


def test_basket_line_is_written_as_one_cell(read, write_rows):
    rows, _ = write_rows(read("tea,Jam\njam\n", baskets=True))
    assert rows == [["items", "cluster"], ["tea,Jam", "0"], ["jam", "1"]]


def test_parquet_integers_keep_precision(read, write_rows):
    frame = pd.DataFrame({"id": pd.array([2**60 + 1, None]), "x": [0.1, 2.0]})
    assert write_rows(read(frame.to_parquet()))[0][1:] == [
        [str(2**60 + 1), "0.1", "0"],
        ["", "2", "1"],
    ]


def test_parquet_date_after_year_9999_is_written(read, write_rows):
    frame = pd.DataFrame({"x": [1.5], "day": np.array(["20000-01-01"], "datetime64[ms]")})
    assert "20000-01-01" in str(write_rows(read(frame.to_parquet())))


def test_suffix_selects_separator(read, tmp_path):
    table = read("x\n1.5\n")
    write_clusters(table, [0], tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == "x\tcluster\n1.5\t0\n"
    with pytest.raises(ParameterError, match=r"\.csv"):
        write_clusters(table, [0], tmp_path / "out.xlsx")


def test_label_count_mismatch_is_rejected(read, tmp_path):
    with pytest.raises(DataError, match="1 row"):
        write_clusters(read("x\n1.5\n"), [0, 1], tmp_path / "out.csv")
