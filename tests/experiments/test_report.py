import re

import pandas as pd
from matplotlib.figure import Figure

import coterie
from coterie.experiments.plots import plot_cost_against_size, plot_quality_against_time
from tests.experiments.doubles import Halves


def render_report(tmp_path, algorithms, datasets):
    coterie.compare(algorithms, datasets, isolate=False).report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def test_page_has_every_figure_and_escapes_names(tmp_path):
    algorithms = {"<script>": Halves(), "$\\nope$": "kmeans", "broken": Halves("raise_error")}
    page = render_report(tmp_path, algorithms, ["iris", "moons"])
    images = re.findall(r'<img alt="(.*?)".*? src="data:image/png;base64,', page)
    assert images[:4] == [
        "Critical-difference diagram",
        "Heat map of ari by data set and algorithm",
        "Quality against time",
        "Time and memory against size",
    ]
    assert [name.partition(":")[0] for name in images[4:]] == ["iris"] * 3 + ["moons"] * 3
    assert images[4] == "iris: true labels"
    assert "RuntimeError: &lt;b&gt;fit failed" in page
    assert "no difference can reach significance" in page
    assert not re.search(r'<script|<link|src="(?!data:)', page)


def test_two_algorithms_get_a_pairwise_test_instead_of_friedmans(tmp_path):
    page = render_report(tmp_path, [Halves(), "kmeans"], ["iris", "moons"])
    assert "Friedman" not in page
    assert "<details open>" in page


def test_time_axis_does_not_magnify_small_differences():
    ranking = pd.DataFrame({"median_seconds": [0.92, 0.95], "low": 0, "mean": 0.5, "high": 1})
    left, right = plot_quality_against_time(ranking, Figure().add_subplot()).get_xlim()
    assert left < 0.5 < 1.5 < right


def test_cost_is_plotted_as_a_median_for_each_size():
    results = pd.DataFrame({"algorithm": "a", "n_rows": [90, 10, 10, 10], "seconds": [7, 1, 2, 9]})
    (line,) = plot_cost_against_size(results, "seconds", Figure().add_subplot()).lines
    assert line.get_xydata().tolist() == [[10, 2], [90, 7]]


def test_page_reports_that_there_are_no_scores(tmp_path):
    page = render_report(tmp_path, [Halves("raise_error")], [[1.0], [2.0], [4.0]])
    assert "No data set has a score" in page
    assert "fit failed" in page
