"""Inference of column roles, and conversion of cells."""

import numpy as np
import pandas as pd
import pytest

from coterie.errors import DataError, ParameterError
from coterie.tables import Role


def make_tsv(*cells, name="v"):
    """Return a file with `cells` in its first column, and a constant second column."""
    return f"{name}\tk\n" + "".join(f"{cell}\ta\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,250", "3.5"], [1250, 3.5]),
        (["1.250,5", "2.000"], [1250.5, 2000]),
        (["1,250", "1,250,000"], [1250, 1250000]),
        (["1,250", "0,5"], [1.25, 0.5]),
        (["1.250", "2.375"], [1.25, 2.375]),
        (["1\N{NO-BREAK SPACE}234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567", "1"], [1234567, 1]),
        (["12 %", "7.5%", "30"], [0.12, 0.075, 0.3]),
        (["$30", "-$4.50", "$-2", "($1,200.00)", "0.5"], [30, -4.5, -2, -1200, 0.5]),
        (["30,50 €", "4 €"], [30.5, 4]),
        (["۱۲۳", "\u200f-٤\u066b٢\u0665", "\u06f1\u066c۲۳۴", "४२"], [123, -4.25, 1234, 42]),
        (
            ["\N{MINUS SIGN}3", "\N{FULLWIDTH DIGIT FOUR}", "1e3", ".5", " 7 "],
            [-3, 4, 1000, 0.5, 7],
        ),
    ],
)
def test_formatted_numbers_are_parsed(read, cells, numbers):
    assert read(make_tsv(*cells)).frame["v"].tolist() == numbers


def test_a_minus_may_follow_its_number(read):
    assert read("x;y\n1.250,5-;1\n3,5;2\n").frame["x"].tolist() == [-1250.5, 3.5]


def test_an_ambiguous_number_is_resolved_by_the_file_or_the_user(read):
    with pytest.raises(DataError, match=r"'1,250' in column 'v' may mean 1250 or 1.25.*--decimal"):
        read(make_tsv("1,250", "980"))
    assert read(make_tsv("1,250", "980"), decimal=",").frame["v"].tolist() == [1.25, 980]
    assert read("v;w\n1.250;0,5\n980;2\n").frame["v"].tolist() == [1250, 980]
    table = read('v,w\n"1,250",1\n980,2\n')
    assert table.frame["v"].tolist() == [1250, 980]
    assert table.notes == ["In 'v', read '1,250' as 1250."]


@pytest.mark.parametrize("cells", [("$30", "€30"), ("12%", "0.12")])
def test_mixed_units_are_rejected(read, cells):
    with pytest.raises(DataError, match="mixes units"):
        read(make_tsv(*cells))


@pytest.mark.parametrize("marker", ["n/a", "#DIV/0!", "NA", "-", "", "?"])
def test_a_marker_in_a_numeric_column_is_a_missing_value(read, marker):
    table = read(make_tsv("1.5", marker, "4"))
    np.testing.assert_array_equal(table.frame["v"], [1.5, np.nan, 4])
    assert table.notes == []


@pytest.mark.parametrize("cell", ["about 3", "inf"])
def test_an_invalid_cell_in_a_numeric_column_is_missing_and_reported(read, cell):
    table = read(make_tsv("1.5", cell, "4"))
    np.testing.assert_array_equal(table.frame["v"], [1.5, np.nan, 4])
    assert f"{cell!r} in row 3" in table.notes[0]


def test_integers_mixed_with_a_word_are_categories(read):
    values = read(make_tsv(*["2", "3", "4", "5more"] * 10)).frame["v"]
    assert list(values.cat.categories) == ["2", "3", "4", "5more"]


@pytest.mark.parametrize(("name", "other"), [("v", "FR"), ("country", "France")])
def test_na_is_a_country(read, name, other):
    assert read(make_tsv("NA", other, "NA", name=name)).frame[name].tolist() == ["NA", other, "NA"]


def test_na_among_lowercase_categories_is_missing(read):
    assert read(make_tsv("male", "NA", "male")).frame["v"].isna().tolist() == [False, True, False]


def test_a_code_with_leading_zeros_stays_text(read):
    assert read(make_tsv("007", "7", "007")).frame["v"].tolist() == ["007", "7", "007"]


def test_spelling_variants_are_one_category(read):
    table = read(make_tsv("Basic", "basic ", "BASIC", "Pro", "Pro"))
    assert table.frame["v"].tolist() == ["Basic"] * 3 + ["Pro"] * 2
    assert "as 'Basic'" in table.notes[0]


def test_case_matters_in_a_code(read):
    assert read(make_tsv("AA", "Aa", "aa"), roles={"v": "code"}).frame["v"].nunique() == 3


def test_true_and_false_are_booleans(read):
    assert read(make_tsv("TRUE", "false", "True")).frame["v"].tolist() == [True, False, True]
    assert read(make_tsv("true", "", "false")).frame["v"].tolist() == [True, pd.NA, False]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("v", [f"{n:03}" for n in range(7, 37)], "nearly all different"),
        ("customerID", range(500, 800, 10), "identifiers"),
        ("Account no", [f"C-{n}" for n in range(30)] * 2, "identifiers"),
        ("v", range(1, 31), "row numbers"),
        ("Full name", [f"Ada {'B' * n}" for n in range(25)] * 3, "names or free text"),
        ("v", [f"called on day {n} about the late bill" for n in range(15)] * 2, "free text"),
        ("v", ["2024-01-31", "01/02/2024", "3 Mar 2024"], "dates"),
        ("start date", [45000, 45321], "dates"),
        ("Signed up", [45000, 45321], "dates"),
        ("cluster", [0, 1, 1], "an earlier result"),
        ("v", ["", "n/a"], "empty"),
    ],
)
def test_a_non_feature_column_is_ignored(read, name, cells, reason):
    table = read(make_tsv(*cells, name=name))
    assert table.columns[name] == (Role.IGNORE, reason)
    assert list(table.frame) == ["k"]


def test_an_id_that_groups_rows_is_a_category(read):
    assert read(make_tsv(3, 8, 3, 8, name="store_id")).frame["store_id"].tolist() == list("3838")


def test_every_role_can_be_overridden(read):
    roles = {"ID": "number", "size": "category", "day": "date"}
    table = read(
        "id,size,day,x,y\n1,2,1970-01-03,4,a\n5,6,,8,\n", roles=roles, ignore=["x"], label="y"
    )
    assert table.frame.iloc[0].to_dict() == {"id": 1, "size": "2", "day": 2}
    assert table.labels.cat.codes.tolist() == [0, -1]


@pytest.mark.parametrize(
    ("roles", "error", "message"),
    [
        ({"w": "number"}, DataError, "no column 'w', only 'v', 'k'"),
        ({"v": "numeral"}, ParameterError, "no role 'numeral'"),
        ({"v": "number"}, DataError, "'01/02/2024' in row 2"),
        ({"v": "date"}, DataError, "'01/02/2024' may start with the day.*--day-first"),
        ({"k": "ignore"}, DataError, r"No column is left.*'v' \(dates\)"),
        ({"k": "basket"}, ParameterError, "NAME=items"),
    ],
)
def test_an_invalid_role_raises_an_error_with_the_cause(read, roles, error, message):
    with pytest.raises(error, match=message):
        read(make_tsv("01/02/2024"), roles=roles)


@pytest.mark.parametrize(
    "cells",
    [
        ["31/01/2024", "1/2/2024"],
        ["31-01-2024", "01-02-2024"],
        ["01/31/24", "02/01/24"],
        ["31.01.2024 00:00", "01.02.2024 0:00"],
        ["1/31/2024 12:00 AM", "2/1/2024 12:00 AM"],
        ["31 Jan 2024", "February 1, 2024"],
        ["2024/01/31", "۲\u06f0۲۴-۲-\u06f1"],
    ],
)
def test_a_date_is_read_in_any_unambiguous_order(read, cells):
    days = read(make_tsv(*cells, "n/a"), roles={"v": "date"}).frame["v"]
    np.testing.assert_array_equal(days, [19753, 19754, np.nan])


def test_day_first_resolves_an_ambiguous_date(read):
    for day_first, days in [(True, 31), (False, 1)]:
        table = read(make_tsv("01/02/1970"), roles={"v": "date"}, day_first=day_first)
        assert table.frame["v"].tolist() == [days]


@pytest.mark.parametrize("cell", ["01/31/2024", "30/02/2024", "soon"])
def test_an_invalid_date_is_rejected_with_its_row(read, cell):
    with pytest.raises(DataError, match=f"'{cell}' in row 3"):
        read(make_tsv("31/01/2024", cell), roles={"v": "date"})


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 reads dates only up to 2262")
def test_a_date_may_exceed_the_nanosecond_range(read):
    table = read("until,n\n9999-12-31,1\n1970-01-02,2\n", roles={"until": "date"})
    assert table.frame["until"].tolist() == [2932896, 1]
