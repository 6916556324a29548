"""Workbooks, Parquet, compressed files, baskets, and size limits."""

import bz2
import datetime
import gzip
import io
import lzma
import zipfile
from compression import zstd

import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from coterie.errors import DataError, ParameterError, TooLargeError
from coterie.io import limits
from coterie.io.reading import read_matching_table
from coterie.tables import Format, Role, read_table

CSV = b"x,kind\n1.5,a\n2,b\n"
EXPECTED = {"x": [1.5, 2], "kind": ["a", "b"]}
BASKETS = "milk,bread\ntea\nMilk ,jam,bread\njam,tea,milk,bread\n"
EXPECTED_BASKETS = [
    {"milk", "bread"},
    {"tea"},
    {"milk", "jam", "bread"},
    {"jam", "tea", "milk", "bread"},
]


def make_zip(*contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return file.getvalue()


def make_workbook(**sheets):
    workbook, file = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress, make_zip]
)
def test_compressed_file_is_decompressed_unless_corrupt(read, compress):
    assert read(compress(CSV)).frame.to_dict("list") == EXPECTED
    with pytest.raises(DataError, match="Can't decompress"):
        read(compress(CSV)[:-9])


def test_archive_with_several_files_is_rejected(read):
    with pytest.raises(DataError, match="contains 2 files"):
        read(make_zip(CSV, CSV))


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV)))
    assert read_table("-").frame.to_dict("list") == EXPECTED


def test_missing_file_error_includes_path():
    with pytest.raises(DataError, match=r"nowhere\.csv: No such file"):
        read_table("nowhere.csv")


def test_workbook_skips_cover_sheet_title_and_total(read):
    day = datetime.date(2024, 1, 31)
    rows = [[], [None, "Sales"], [None, "x", "kind", "day"], [None, 1.234, "a", day]]
    rows += [[None, "#DIV/0!", "b", day], [None, 2, "a", day], [None, 3.234, "Total"]]
    table = read(make_workbook(Cover=[["Read me"]], Sales=rows))
    assert table.frame["x"].dropna().to_dict() == {4: 1.234, 6: 2}
    assert table.columns["day"].reason == "dates"
    assert "the sheet 'Sales'" in table.notes[0]


def test_workbook_cells_keep_their_types(read):
    rows = [["x", "flag", "code"], [1.234, True, "007"], ["NA", False, "12"], [2.5, True, "007"]]
    frame = read(make_workbook(May=rows), decimal=",").frame
    assert frame["x"].dropna().to_dict() == {2: 1.234, 4: 2.5}
    assert frame["flag"].tolist() == [True, False, True]
    assert frame["code"].tolist() == ["007", "12", "007"]


def test_workbook_rows_are_detected_as_baskets(read):
    rows = [[], *(line.split(",") for line in BASKETS.splitlines())]
    assert read(make_workbook(May=rows)).features == EXPECTED_BASKETS


def test_sheet_option_selects_sheet(read):
    workbook = make_workbook(May=[["x", "y"], [1, 2]], June=[["x", "y"], [3, 4]])
    assert read(workbook, sheet="june").frame["x"].tolist() == [3]
    with pytest.raises(DataError, match="no sheet 'July', only 'June'"):
        read(workbook, sheet="July")
    with pytest.raises(ParameterError, match="not a workbook"):
        read(CSV, sheet="June")


@pytest.mark.parametrize("cell", ["XFD1048576", "K1000000"])
def test_sparse_workbook_range_is_rejected_before_allocation(read, cell):
    workbook, file = Workbook(), io.BytesIO()
    workbook.active["A1"] = workbook.active[cell] = 1
    workbook.save(file)
    with pytest.raises(TooLargeError, match="Delete the cells outside"):
        read(file.getvalue())


def test_percentage_is_equal_in_workbook_and_csv_export(read):
    workbook = read(make_workbook(May=[["x", "discount"], [1, 0.12], [2, 0.075]]))
    export = read("x,discount\n1,12%\n2,7.5%\n")
    pd.testing.assert_frame_equal(export.frame, workbook.frame)
    assert export.notes == ["In 'discount', read '12%' as 0.12."]


def test_parquet_is_read_unless_corrupt(read):
    content = pd.DataFrame(EXPECTED, index=[10, 30]).to_parquet()
    assert read(content).frame.to_dict("list") == EXPECTED
    with pytest.raises(DataError, match="Parquet"):
        read(content[:-20])


def test_out_of_range_parquet_date_is_rejected(read):
    parquet.write_table(pa.table({"day": pa.array([2**31 - 1], pa.date32())}), file := io.BytesIO())
    with pytest.raises(DataError, match=r"year must be in 1\.\.9999, not 5881580"):
        read(file.getvalue())


@pytest.mark.parametrize(
    "content",
    [
        BASKETS,
        BASKETS.replace(",", ";"),
        f"# From the till\n{BASKETS}\n\n",
        f"Till report\n\n{BASKETS}",
        f"Groceries\n\n{BASKETS}",
        f"Items\n{BASKETS}",
        "milk,bread,,\ntea,,,\nmilk,jam,bread,\njam,tea,milk,bread\n",
        "id,items\n" + "".join(f'{n},"{line}"\n' for n, line in enumerate(BASKETS.split("\n")[:4])),
        *(
            "".join(f"{key}{n},{line}\n" for n, line in enumerate(BASKETS.splitlines(), 1))
            for key in ("", "T")
        ),
        pd.Series(BASKETS.splitlines()).str.split(",", expand=True).to_csv(),
        "Item(s),Item 1,Item 2,Item 3,Item 4\n"
        "2,milk,bread,,\n1,tea,,,\n3,milk,jam,bread,\n4,jam,tea,milk,bread\n",
        pd.DataFrame({"bought": EXPECTED_BASKETS}).to_csv(),
        "order,product\n"
        + "".join(f"{n},{i}\n" for n, items in enumerate(EXPECTED_BASKETS) for i in items),
        pd.DataFrame({"bought": [sorted(items) for items in EXPECTED_BASKETS]}).to_parquet(),
    ],
    ids=[
        "lines",
        "semicolons",
        "comments",
        "title",
        "title of one word",
        "heading",
        "padded",
        "list column",
        "row numbers",
        "keys",
        "pandas index",
        "item counts",
        "written sets",
        "long form",
        "parquet lists",
    ],
)
def test_basket_layouts_are_detected(read, content):
    assert read(content).features == EXPECTED_BASKETS


def test_disjoint_single_item_first_row_is_kept_with_note(read):
    table = read(f"caviar\n{BASKETS}")
    assert table.features == [{"caviar"}, *EXPECTED_BASKETS]
    assert "--baskets --header 1" in table.notes[0]
    assert read(f"caviar\n{BASKETS}", baskets=True, header=1).features == EXPECTED_BASKETS


def test_numbered_heading_row_is_skipped(read):
    assert (
        read(f"Item 1,Item 2,Item 3,Item 4\n{BASKETS}", baskets=True).features == EXPECTED_BASKETS
    )


def test_basket_title_with_comma_is_skipped(read):
    assert read(f"Till export, May 2026\n\n{BASKETS}", baskets=True).features == EXPECTED_BASKETS


def test_matching_table_skips_basket_heading(tmp_path):
    (path := tmp_path / "june.csv").write_text(f"items\n{BASKETS}")
    assert read_matching_table(path, {"items": "items"}, Format()).features == EXPECTED_BASKETS


def test_baskets_of_phrases_are_not_prose(read):
    assert len(read(BASKETS.replace("tea", "Tea of the Day: green")).features) == 4


def test_uppercase_first_basket_is_not_header(read):
    assert len(read("MILK,BREAD,JAM\nmilk\njam,bread\nbread\nmilk,jam\n").features) == 5


def test_long_ids_keep_precision_with_blank_row(read):
    table = read(f"order,product\n{10**17},tea\n{10**17},jam\n\n{10**17 + 1},tea\n")
    assert table.features == [{"tea", "jam"}, {"tea"}]


def test_numeric_items_can_be_space_separated(read):
    assert read("1 2\n3\n1 2 4\n2 3 4 5\n").features == [
        set("12"),
        set("3"),
        set("124"),
        set("2345"),
    ]


def test_blank_line_between_baskets_is_empty_basket(read):
    table = read("a,b\n\nb,c\n", baskets=True)
    assert table.features == [{"a", "b"}, set(), {"b", "c"}]
    assert "1 blank line" in table.notes[0]


def test_table_with_many_short_rows_is_not_baskets(read):
    assert read("a,b,c\nx,y,z\nx,y\nx\nx,y,z\n").frame.shape == (4, 3)


def test_long_form_groups_items_by_basket(read):
    content = 'who,what,price,class\nb,"tea, green",1,x\na,jam,2,y\nb,jam,2,x\n,tea,1,x\n'
    table = read(content, roles={"who": "basket", "what": "items"}, label="class")
    assert table.frame["what"].to_dict() == {"b": {"tea, green", "jam"}, "a": {"jam"}}
    assert table.labels.tolist() == ["x", "y"]
    assert table.columns["price"].role is Role.IGNORE
    assert "1 row with no value in 'who'" in table.notes[0]


def test_long_form_allows_line_item_columns(read):
    rows = "2024-01-31,jam,7,1\n2024-01-31,tea,7,2\n2024-02-01,jam,9,1\n"
    assert read("day,Product name,OrderID,qty\n" + rows).features == [{"jam", "tea"}, {"jam"}]
    table = read("day,product,order,rating\n" + rows)
    assert len(table.frame) == 3
    assert "--role order=basket --role product=items" in table.notes[0]
    assert read("product,order,qty\njam,7,1\ntea,8,2\n").notes == []


def test_groceries_data_is_read_as_baskets(shared_data):
    baskets = read_table(shared_data / "baskets" / "groceries.txt").features
    assert (len(baskets), len(set().union(*baskets))) == (9835, 169)


@pytest.mark.parametrize("compress", [gzip.compress, make_zip])
def test_decompression_bomb_is_rejected(read, monkeypatch, compress):
    monkeypatch.setattr(limits, "RATIO_EXEMPT_BYTES", 2**16)
    with pytest.raises(TooLargeError, match="decompression bomb"):
        read(compress(b"1,2\n" * 2**18))


@pytest.mark.parametrize("bomb_type", ["shared string", "false size"])
def test_workbook_bomb_is_rejected_before_parsing(read, monkeypatch, bomb_type):
    monkeypatch.setattr(limits, "RATIO_EXEMPT_BYTES", 2**16)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "")
        if bomb_type == "shared string":
            archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'a' * 20_000}</t></si></sst>")
            archive.writestr("xl/worksheets/sheet1.xml", '<c t="s"><v>0</v></c>' * 1000)
        else:
            archive.writestr("xl/worksheets/sheet1.xml", "<c><v>1</v></c>" * 2**18)
            archive.infolist()[-1].file_size = 100
    with pytest.raises(TooLargeError, match="decompression bomb"):
        read(file.getvalue())


@pytest.mark.parametrize(
    ("limit", "unit"),
    [
        ("MAX_BYTES", "bytes"),
        ("MAX_LINE_BYTES", "characters"),
        ("MAX_ROWS", "rows"),
        ("MAX_COLUMNS", "columns"),
        ("MAX_CELLS", "cells"),
    ],
)
def test_file_exceeding_limit_is_rejected(read, monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TooLargeError, match=f"more than 1 {unit}"):
        read(CSV)
