from pathlib import Path

import pandas as pd
import pytest

WINE = str(Path(__file__).parents[2] / "docs" / "examples" / "wine.csv")
SWEEP = ["sweep", WINE, "-a", "subtractive", "--label", "class"]


def test_sweep_selects_value_and_writes_table_and_plot(run):
    arguments = "--grid influence_radius=0.65,1,1.2,1.3 --k-range 2:8 -o t.csv --plot p.png"
    output = run(*SWEEP, *arguments.split())
    assert output.endswith("Chosen by silhouette: influence_radius=1.2 Wrote t.csv, p.png")
    assert pd.read_csv("t.csv")["chosen"].tolist() == [False, False, True, False]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "at least two values"),
        ("--grid influence_radius=1,1.2 -o -", "Pass a file path"),
        ("--grid influence_radius=1,1.2 --k-range few", "LOW:HIGH"),
        ("--grid influence_radius=1,1.2 --k-range 7:8", "k was [4, 3]"),
    ],
)
def test_invalid_arguments_print_error(run, arguments, message):
    assert message in run(*SWEEP, *arguments.split(), fails=True)
