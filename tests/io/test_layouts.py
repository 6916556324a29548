"""Layout variants of a file yield the reference table, or an error that states the cause."""

import re
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from coterie.errors import DataError, ParameterError

REFERENCE = """\
age,spend,plan
34,1250.5,Café
41,80.25,Pro
29,3010.75,Café
55,15.5,Pro
38,2200,Café
47,999.99,Pro
"""
HEADER, ROWS = REFERENCE.split("\n", 1)
EXPECTED = {
    "age": [34, 41, 29, 55, 38, 47],
    "spend": [1250.5, 80.25, 3010.75, 15.5, 2200, 999.99],
    "plan": ["Café", "Pro"] * 3,
}
SEMICOLONS = REFERENCE.replace(",", ";")

VARIANTS = {
    "reference": REFERENCE,
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', REFERENCE),
    "tabs": REFERENCE.replace(",", "\t"),
    "pipes": REFERENCE.replace(",", "|"),
    "spaces after commas": REFERENCE.replace(",", ", "),
    "every cell quoted": re.sub(r"[^,\n]+", r'"\g<0>"', REFERENCE),
    "BOM": REFERENCE.encode("utf-8-sig"),
    "UTF-16": REFERENCE.encode("utf-16"),
    "cp1252": REFERENCE.encode("cp1252"),
    "CRLF": REFERENCE.replace("\n", "\r\n"),
    "CR": REFERENCE.replace("\n", "\r"),
    "no last line end": REFERENCE.rstrip(),
    "title": "Sales report\n\n\n" + REFERENCE,
    "title with a comma": "Sales report, May\n" + REFERENCE,
    "title from a spreadsheet": "Sales report,,\n,,\n" + REFERENCE,
    "export details": "# Source: till\nRows,6\n" + REFERENCE,
    "group names": "Numbers,,Words\n" + REFERENCE,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "code fence": f"```csv\n{REFERENCE}```\n",
    "blank rows": REFERENCE.replace("Pro\n", "Pro\n\n  \n,,\n"),
    "trailing separators": REFERENCE.replace("\n", ",\n"),
    "trailing separators on rows only": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "one trailing separator": REFERENCE.replace("15.5,Pro", "15.5,Pro,"),
    "comments": "#made by hand, in May\n" * 120 + REFERENCE.replace("55,", '# a "b, c, d\n#e\n55,'),
    "commented header": "# Sales\n# " + REFERENCE,
    "doubled tabs": REFERENCE.replace(",", "\t").replace("\tPro", "\t\tPro", 1),
    "doubled tab in the header": REFERENCE.replace(",", "\t").replace("\t", "\t\t", 1),
    "spaces": REFERENCE.replace(",", "  "),
    "spaces and a tab": re.sub(",(.*),", r" \1\t", REFERENCE),
    "spaces and decimal commas": REFERENCE.replace(",", " ").replace(".", ","),
    "R's write.table": pd.DataFrame(EXPECTED)
    .rename(str)
    .to_csv(sep=" ", quoting=2, index_label=False),
    "R's unquoted write.table": pd.DataFrame(EXPECTED).to_csv(sep="\t", index_label=False),
    "spaces around names": " age , spend,plan \n" + ROWS,
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_variant_equals_reference_table(read, content):
    assert read(content).frame.to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (REFERENCE + "244,7556.99,Total\n", "row 8, a total"),
        (REFERENCE + "Total,7556.99,\n", "row 8, a total"),
        (REFERENCE + "244,7556.99,\n", "row 8, a total"),
        (REFERENCE + "\nSource: the till\n", "row 9, a footnote"),
        (f"{HEADER}\nyears,EUR,\n{ROWS}", "row 2, which contains units"),
        (REFERENCE.replace("55,", f"{HEADER}\n55,"), "repeat of the header, from row 5"),
    ],
)
def test_non_data_row_is_excluded_with_note(read, content, note):
    table = read(content)
    assert table.frame.to_dict("list") == EXPECTED
    assert list(table.frame["plan"].cat.categories) == ["Café", "Pro"]
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    "content", ["firm,size\nShell,3\nTotal,4\nShell,5\nTotal,6\n", "a,b\n1,1\n2,2\n3,3\n6,6\n"]
)
def test_last_row_resembling_total_is_kept(read, content):
    assert len(read(content).frame) == 4


@pytest.mark.parametrize(
    "total", ["Total (6 towns),$210,", "Total,$210,6 towns", "All towns,$210,21", ",$210,"]
)
def test_currency_total_is_excluded(read, total):
    rows = "".join(f"{town},${n}0,{n}\n" for n, town in enumerate("ABCABC", 1))
    table = read(f"town,spend,orders\n{rows}{total}\n")
    assert table.frame["spend"].max() == 60
    assert "row 8, a total" in table.notes[0]


@pytest.mark.parametrize("label", ["Total", "Subtotal:", "North total"])
@pytest.mark.parametrize("footer", ["", "Grand total;21,5\n"])
def test_subtotals_are_excluded_with_note(read, label, footer):
    table = read(f"town;spend\nA;1\nB;2,5\n{label};3,5\nA;8\nB;10\n{label};18\n{footer}")
    assert table.frame.to_dict("list") == {"town": list("ABAB"), "spend": [1, 2.5, 8, 10]}
    assert "subtotals, in rows 4, 7" in table.notes[0]


def test_first_row_of_missing_values_is_data(read):
    assert read("x,y\nn/a,NA\n1,2\n3,4\n").frame.isna().sum().tolist() == [1, 1]


def test_non_utf8_encoding_is_reported(read):
    assert read(REFERENCE).notes == []
    assert "cp1252" in read(REFERENCE.encode("cp1252")).notes[0]


@pytest.mark.parametrize("word", ["€30", "½", "雇恳寡蕾", "Туде", "73 ℃", "Zoë"])
def test_utf8_is_not_misdetected(read, word):
    assert read(f"kind,n\n{word},1\nplain,2\n", label="kind").labels.iloc[0] == word


@pytest.mark.parametrize("word", ["€", "Fläche (m²)", "São", "Øst", "“q”"])
def test_single_late_non_ascii_character_selects_cp1252(read, word):
    content = "kind,n\n" + "plain,2\n" * 2000 + f"{word},1\n"
    assert read(content.encode("cp1252"), label="kind").labels.iloc[-1] == word


def test_encoding_option_overrides_detection(read):
    content = "\n".join(["город,n", "Москва,1"]).encode("cp1251")
    assert read(content, encoding="cp1251").frame["город"].tolist() == ["Москва"]
    with pytest.raises(DataError, match="as utf-8"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("rows", ["12.5\n1300\n7\n", "12,5\n1300\n7\n", "12,5\n1300,0\n7,0\n"])
def test_single_column_is_not_split(read, rows):
    assert read("spend\n" + rows).frame.to_dict("list") == {"spend": [12.5, 1300, 7]}


@pytest.mark.parametrize(
    "content", ["1,2\n3,4\n5.5,6\n", "1 2\n3  4\n 5.5 6\n", "1;2\n3;4\n5,5;6\n"]
)
def test_numeric_first_row_is_data(read, content):
    assert read(content).frame.to_numpy().tolist() == [[1, 2], [3, 4], [5.5, 6]]


@pytest.mark.parametrize("content", ["5.1,setosa\n4.9,setosa\n7,other\n", "a,x\na,x\nb,y\n"])
def test_first_row_with_recurring_values_is_data(read, content):
    assert read(content).frame.shape == (3, 2)


@pytest.mark.parametrize("names", [["2023", "2024"], ["0", "1"]])
def test_years_and_indices_are_column_names(read, names):
    assert list(read(",".join(names) + "\n1.5,2.5\n3.5,4.5\n").frame) == names


def test_numpy_savetxt_header_is_detected(read):
    assert read("# x y\n1.5 2\n3 4\n").frame.to_dict("list") == {"x": [1.5, 3], "y": [2, 4]}


def test_hash_sign_in_a_cell_is_not_a_comment(read):
    table = read('# of visits,tag\n#N/A,#a\n1,"x\n# y"\n# note\n2,#a\n', roles={"tag": "category"})
    assert list(table.frame) == ["# of visits", "tag"]
    assert table.frame["tag"].tolist() == ["#a", "x # y", "#a"]


def test_doubled_tab_for_a_blank_cell_is_kept(read):
    assert read("a\tb\tc\n1.5\t\t3\n4\t5\t6\n").frame["c"].tolist() == [3, 6]


@pytest.mark.parametrize(
    "header",
    ["plan,Sales,Sales\n,Q1,Q2", "plan,Sales,\n,Q1,Q2", ",Sales,Sales\nplan,Q1,Q2"],
)
def test_two_header_rows_name_the_columns(read, header):
    table = read(f"Report\n\n{header}\na,1.5,2\na,3,4\nb,5,6\n")
    assert list(table.frame) == ["plan", "Sales Q1", "Sales Q2"]
    assert len(table.frame) == 3


def test_group_names_distinguish_repeated_names(read):
    table = read("Sales,,Costs,\n2023,2024,2023,2024\n1.5,2,3,4\n5,6,7,8\n")
    assert list(table.frame) == ["Sales 2023", "Sales 2024", "Costs 2023", "Costs 2024"]


def test_header_option_overrides_detection(read):
    assert list(read("7,8\n1,2\n3,4\n", header=1).frame) == ["7", "8"]
    assert read("a,b\nc,d\n", header=0).frame.shape == (2, 2)
    with pytest.raises(ParameterError, match="Row 9"):
        read(REFERENCE, header=9)


def test_duplicate_and_blank_names_are_made_unique(read):
    assert list(read(",x,x\n7,1,2\n9,3,5\n").columns) == ["Unnamed: 0", "x", "x_2"]
    assert list(read("x,x,x_2,x\n7,1,2,4\n9,3,5,6\n").columns) == ["x", "x_3", "x_2", "x_4"]


def test_short_row_is_padded_with_missing_values(read):
    frame = read(REFERENCE.replace("55,15.5,Pro", "55")).frame
    assert frame.loc[5].isna().tolist() == [False, True, True]
    assert frame["spend"].dtype == float


@pytest.mark.parametrize("line", [2, 5, 700])
def test_extra_cell_error_includes_line_number(read, line):
    lines = ["x,y"] + ["1.5,2"] * 700
    lines[line - 1] += ",3"
    with pytest.raises(DataError, match=f"Line {line} has 3 cells"):
        read("\n".join(lines))


@pytest.mark.parametrize("last", ["7,c", '7,"c"'])
def test_unclosed_quote_is_rejected(read, last):
    with pytest.raises(DataError, match="Line 3 has a quotation mark"):
        read(f'n,kind\n1,a\n5,"b\n6,a\n{last}\n')


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "empty"), (",,\n,,\n", "no values"), ("a,b\n", "no rows"), (b"\0" * 99, "not text")],
)
def test_file_without_table_is_rejected(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_body_with_only_byte_order_mark_has_no_rows(read):
    with pytest.raises(DataError, match="no rows"):
        read("007\r\ufeff\r\ufeff", header=2)


@pytest.mark.parametrize("cell", ["NA", "", "about 3"])
def test_wide_table_equals_its_values(read, cell):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2000)).round(3)).add_prefix("g")
    frame.insert(7, "kind", ["a, b", "007"] * 15)
    frame.iloc[-1, -1] = np.nan
    table = read(frame.to_csv(index=False, na_rep=cell) + "\n").frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(table.astype({"kind": str}), frame)


def test_column_types_are_consistent_across_chunks(read):
    """The file is large enough for pandas to parse it in chunks, with separate type inference."""
    row_count = 300_000
    frame = pd.DataFrame(
        {"x": "1.123456789", "y": "2.123456789", "kind": ["a", "007"] * (row_count // 2)}
    )
    frame.loc[row_count - 1, "x"] = "#DIV/0!"
    table = read("Title\n" + frame.to_csv(index=False))
    assert table.frame["x"].isna().to_numpy().nonzero()[0].tolist() == [row_count - 1]
    assert list(table.frame["kind"].cat.categories) == ["007", "a"]


@pytest.mark.parametrize(
    ("last_row", "expected_columns"), [("1.5,2,a", [None]), ("1.5,unknown,a", [None, ["1"]])]
)
def test_body_is_parsed_once_and_only_mistyped_columns_again(
    read, monkeypatch, last_row, expected_columns
):
    monkeypatch.setattr(pd, "read_csv", read_csv := Mock(wraps=pd.read_csv))
    assert len(read("Title\nx,y,kind\n" + "1.5,2,a\n" * 200 + last_row).frame) == 201
    assert [call.kwargs.get("usecols") for call in read_csv.call_args_list] == expected_columns


@pytest.mark.parametrize("first_row", ["", "1.5", "1.5,,,,"])
def test_mistyped_column_is_parsed_again_with_short_rows(read, first_row):
    table = read(f"x,kind,unused\n{first_row}\n" + "1.5\n" * 300_000 + "2.5,late\n", header=1)
    assert table.sheet.cells["kind"].loc[300_002:].to_dict() == {300_002: "", 300_003: "late"}
