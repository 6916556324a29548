import csv
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import pandas as pd
import pytest

import coterie
from coterie.cli.progress import show_progress
from coterie.compute import report_progress

WINE = Path(__file__).parents[2] / "docs" / "examples" / "wine.csv"
KMEANS = ["-a", "kmeans", "-k", "2"]
CUSTOMERS = """\
Customers in May

id;name;country;spend;plan
001;Ada One;NA;10,5;Basic
002;Bo Two;NA;12;
003;=1+1;NA;11;Basic
004;Di Four;FR;1.250,5;Pro
005;Ed Five;FR;1.100;Pro
006;Flo Six;FR;1.190;PRO
Total;;;3.574;
"""


@pytest.fixture(autouse=True)
def customers(tmp_path):
    (tmp_path / "in.csv").write_text(CUSTOMERS)


def read_labels(path="out.csv"):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return [row["cluster"] for row in csv.DictReader(file)]


def test_summary_describes_table_algorithm_and_clusters(run):
    summary = run("cluster", "in.csv", *KMEANS, "--label", "country", "-o", "out.csv")
    for part in (
        "Read 6 rows",
        "number spend category plan label country",
        "ignored id (identifiers); name (names or free text)",
        "missing plan (1)",
        "Excluded row 10, a total",
        "Algorithm: kmeans",
        "n_clusters=2",
        "Standardized the numbers",
        "2 clusters",
        "3 50.0%",
        "ARI 1.000, NMI 1.000",
        "Escaped the formulas in 1 cell",
    ):
        assert part in summary
    assert read_labels() in ([*"000111", ""], [*"111000", ""])


def test_wine_is_clustered_with_defaults(run):
    summary = run("cluster", WINE, "--label", "class")
    assert "3 clusters" in summary
    assert re.search(r"what sets it apart.* proline", summary)
    assert float(re.search(r"ARI (\S+),", summary)[1]) > 0.75


def test_rock_reproduces_published_mushroom_clusters(run, shared_data):
    file = shared_data / "categorical" / "mushroom.csv"
    summary = run("cluster", file, "-a", "rock", "--set", "theta=0.8", "-k", 20, "--label", "class")
    assert "21 clusters" in summary
    assert "1,728 21.3%" in summary
    assert "Worth a look" in summary


def test_preparation_preserves_subtractive_clusters_on_wine(run):
    arguments = ["-a", "subtractive", "--set", "influence_radius=1.2", "--ignore", "class"]
    run("cluster", WINE, *arguments, "-o", "out.csv")
    assert pd.Series(read_labels()).value_counts().tolist() == [73, 54, 51]


def test_saved_recipe_reproduces_labels(run):
    run("cluster", WINE, "-a", "subtractive", "--save-recipe", "r.toml", "-o", "out.csv")
    run("cluster", WINE, "--recipe", "r.toml", "-o", "second.csv")
    assert isinstance(coterie.make("r.toml").influence_radius, float)
    assert read_labels() == read_labels("second.csv")


def test_saved_recipe_lists_extra_options(run):
    options = "--ignore alcohol --header 1 --scale minmax --no-indicators --clip 20.0"
    arguments = [*KMEANS, *options.split(), "--save-recipe", "r.toml", "-o", "out.csv"]
    assert f"pass the recipe with {options}" in run("cluster", WINE, *arguments)
    saved_options = Path("r.toml").read_text().splitlines()[0].partition(" with ")[2]
    run("cluster", WINE, "--recipe", "r.toml", *saved_options.split(), "-o", "second.csv")
    assert read_labels() == read_labels("second.csv")


def test_k_sets_the_components_of_a_mixture(run):
    summary = run(
        "cluster", WINE, "-a", "gaussian-mixture", "-k", 3, "--model", "m", "--label", "class"
    )
    assert "n_components=3" in summary
    assert "3 clusters" in run("predict", "m", WINE, "-o", "out.csv")


def test_algorithm_may_be_an_unregistered_class(run):
    arguments = "cluster", "in.csv", "-a", "sklearn.mixture:BayesianGaussianMixture", "-k", 2
    assert "Algorithm: BayesianGaussianMixture" in run(*arguments, "-o", "out.csv")
    labels = read_labels()
    assert labels[0] == labels[2] != labels[3] == labels[5]
    assert "no registered name" in run(*arguments, "--model", "m", fails=True)


def test_predict_reports_unseen_categories(run):
    run("cluster", "in.csv", *KMEANS, "--model", "m.coterie")
    Path("june.csv").write_text("country,spend,plan\nFR,12,BASIC\nFR,900,Max\n")
    summary = run("predict", "m.coterie", "june.csv", "-o", "out.csv")
    assert "New to the model in 'plan': 'Max'." in summary
    assert summary.count("New to") == 1


def test_plugin_stage_requires_plugin_option(run, fresh_registry):
    Path("mine.py").write_text(
        "import coterie\ncoterie.register('test', 'always', lambda a, b, rng: True)"
    )
    arguments = ["cluster", WINE, "-a", "uniforce-paper", "--set", "test=always"]
    assert "Unknown test 'always'" in run(*arguments, fails=True)
    assert "1 cluster " in run(*arguments, "--plugin", "mine.py")


def test_predict_reads_other_layout_from_stdin_in_subprocess(run):
    run("cluster", "in.csv", *KMEANS, "-o", "out.csv", "--model", "m")
    command = [sys.executable, "-m", "coterie", "predict", "m", "-", "-o", "-"]
    new_content = 'Plan,new,spend,country\npro,é,"$1,000.50",FR\nBASIC,,,NA\n'
    ascii_environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    process = subprocess.run(
        command, input=new_content.encode(), capture_output=True, check=True, env=ascii_environment
    )
    assert process.stdout.decode().splitlines()[1:] == [
        f'pro,é,"$1,000.50",FR,{read_labels()[3]}',
        f"BASIC,,,NA,{read_labels()[0]}",
    ]
    assert b"new (not in the model)" in process.stderr


def test_predict_reports_missing_column(run):
    run("cluster", "in.csv", *KMEANS, "--model", "m")
    Path("june.csv").write_text("country,plan\nFR,Pro\n")
    assert "no column 'spend'" in run("predict", "m", "june.csv", "-o", "out.csv", fails=True)


@pytest.mark.parametrize("new_content", ["x,y\nnew\n", "order,item\n1,x\n1,y\n2,new\n"])
def test_basket_model_accepts_line_and_long_form(run, new_content):
    Path("may.txt").write_text("a,b,c\na,b\nb,c\nx,y,z\nx,y\nx,z\n")
    Path("june.txt").write_text(new_content)
    rock = ["-a", "rock", "-k", 2, "--set", "theta=0.3"]
    assert "6 baskets" in run("cluster", "may.txt", *rock, "--model", "m")
    run("predict", "m", "june.txt", "-o", "out.csv")
    assert read_labels()[-2:] == ["1", "-1"]


def test_predict_accepts_model_saved_from_python(run):
    model = coterie.make("subtractive", n_clusters=3).fit(pd.read_csv(WINE)[["hue", "proline"]])
    coterie.save(model, "m")
    run("predict", "m", WINE, "-o", "out.csv")
    assert read_labels() == list(map(str, model.labels_))


def test_report_escapes_html_in_cells(run):
    Path("in.csv").write_text("x,kind\n" + "1.5,<script>\n9,plain\n" * 10)
    run("cluster", "in.csv", *KMEANS, "--report", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_summary_replaces_control_characters(run):
    Path("in.csv").write_text("x\x1b]0;title\x07\n1.5\n9\n")
    assert "\x1b" not in run("cluster", "in.csv", *KMEANS)


def test_interrupt_leaves_existing_outputs_unchanged(run, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    for name in ("out.csv", "m"):
        Path(name).write_text("old")
    monkeypatch.setattr("coterie.io.output._is_formula", raise_interrupt)
    run("cluster", "in.csv", *KMEANS, "-o", "out.csv", "--model", "m", fails=True)
    files = {path.name: path.read_text() for path in Path().iterdir()}
    assert files == {"in.csv": CUSTOMERS, "out.csv": "old", "m": "old"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "./in.csv"], "would overwrite the input"),
        (["--report", "link.csv"], "would overwrite the input"),
        (["-o", "out.csv", "--model", "out.csv"], "Two outputs"),
        (["-o", "."], "Can't write a file"),
        (["-o", "in.csv/out.csv"], "Can't write a file"),
        (["-o", "out.xlsx"], "in .csv or .tsv"),
        (["--model", "-"], "Only the labeled rows"),
        (["-a", "rok"], "Did you mean 'rock'"),
        (["-a", "rock", "--recipe", "r.toml"], "either -a or --recipe"),
        (["-a", "dbscan", "--model", "m"], "can't label new rows"),
        (["-a", "rock", "--set", "theta=2"], "theta must be"),
        (["--label", "kountry"], "no column 'kountry', only 'country'"),
        (["--role", "plan"], "COL=ROLE"),
        (["--scale", "z"], "scale must be"),
        (["-k", "7"], "more than the number of rows"),
    ],
)
def test_invalid_arguments_print_error_and_change_no_file(run, arguments, message):
    Path("link.csv").hardlink_to("in.csv")
    assert message in run("cluster", "in.csv", *arguments, fails=True)
    assert [path.read_text() for path in Path().iterdir()] == [CUSTOMERS] * 2


def test_compilation_notice_is_printed_once(capsys):
    with show_progress():
        numba.njit(lambda: 1)()
        numba.njit(lambda: 2)()
    assert capsys.readouterr().err.count("Compiling") == 1


def test_progress_bar_is_shown_on_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with show_progress():
        report_progress("Finding neighbours", 1, 4)
    assert re.search("Finding neighbours.*25%", terminal.getvalue())
