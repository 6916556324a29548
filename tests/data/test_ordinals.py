"""The ordinal role: answer scales, ordered categoricals, and orders that the user gives."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import coterie
from coterie.cli.app import main
from coterie.errors import DataError, ParameterError
from coterie.tables import Role, TableClusterer

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
TIERS = ["bronze", "silver", "gold", "platinum"]


def make_csv(cells):
    return pd.DataFrame({"q": cells, "x": 0.5}).to_csv(index=False)


@pytest.mark.parametrize(
    "scale",
    [
        ", ".join(AGREEMENT),
        "strongly_disagree, somewhat_disagree, neither_agree_nor_disagree, somewhat_agree",
        "Disagree strongly, Disagree, Slightly disagree, Undecided, Slightly agree, Agree",
        "1 - Very dissatisfied, 2 - Dissatisfied, 3 - Neutral, 4 - Satisfied, 5 - Very satisfied",
        "Extremely unlikely, Unlikely, Neutral, Likely, Extremely likely",
        "Not at all important, Slightly important, Moderately important, Very important",
        "Never, Rarely, Sometimes, Often, Always",
        "Poor, Fair, Good, Very good, Excellent",
        "None, Mild, Moderate, Severe",
    ],
)
def test_standard_scale_is_ranked(read, scale):
    levels = scale.split(", ")
    table = read(make_csv(levels[::-1] * 2))
    assert table.columns["q"].role is Role.ORDINAL
    assert table.frame["q"].tolist() == list(range(len(levels), 0, -1)) * 2


def test_ranks_do_not_depend_on_the_answers_that_occur(read):
    table = read(make_csv(["AGREE", "Strongly agree", "Don't know", "", "agree "]))
    np.testing.assert_array_equal(table.frame["q"], [4, 5, np.nan, np.nan, 4])
    assert "4 = agree" in table.notes[0]
    assert "Don't know" in table.notes[1]


@pytest.mark.parametrize("cells", [["good", "bad"], ["low", "medium", "high", "custom"], TIERS])
def test_other_words_are_categories(read, cells):
    assert read(make_csv(cells * 3)).columns["q"].role is Role.CATEGORY


@pytest.mark.parametrize("levels", [TIERS, [30, 10, 20, 2]])
def test_ordered_dtype_is_ranked_in_fit_and_predict(levels):
    cells = levels * 5
    frame = pd.DataFrame({"tier": pd.Categorical(cells, levels, ordered=True)})
    for model in (coterie.make("fuzzy-c-means", n_clusters=2), TableClusterer("fuzzy-c-means")):
        features = getattr(model.fit(frame), "features", None) or model.select_features
        ranks = features(pd.DataFrame({"tier": cells}))
        assert ranks["tier"].tolist() == features(ranks)["tier"].tolist() == [1, 2, 3, 4] * 5


def test_polars_enum_is_ordinal():
    frame = pl.DataFrame({"tier": pl.Series(TIERS[::-1], dtype=pl.Enum(TIERS))})
    assert coterie.make("fuzzy-c-means", n_clusters=2).fit(frame).schema_.levels == {"tier": TIERS}


def test_order_from_the_command_line_is_saved_with_the_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "may.csv").write_text(make_csv(TIERS * 5))
    (tmp_path / "june.csv").write_text(make_csv(["Platinum", "silver"]))
    order = f"Q={','.join(TIERS)}"
    for arguments in (
        ["cluster", "may.csv", "-a", "kmeans", "-k", "4", "--order", order, "--model", "m"],
        ["predict", "m", "june.csv", "-o", "out.csv"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(arguments)
    assert coterie.load("m").schema_.levels == {"q": TIERS}
    _, silver, _, platinum = coterie.load("m").labels_[:4]
    assert pd.read_csv("out.csv")["cluster"].tolist() == [platinum, silver]


@pytest.mark.parametrize(
    ("role", "error", "message"),
    [
        ("ordinal", DataError, "order of 'bronze'.*--order 'q="),
        (["S", "M"], DataError, "has 'bronze'.* its order is 'S', 'M'"),
        (["gold", "gold"], ParameterError, "distinct values"),
    ],
)
def test_unknown_or_invalid_order_is_rejected(read, role, error, message):
    with pytest.raises(error, match=message):
        read(make_csv(TIERS), roles={"q": role})
