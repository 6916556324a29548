"""`select_best`, the summary of an ablation, and the LaTeX table."""

from functools import partial

import numpy as np
import pytest

import coterie
from coterie.errors import DataError
from coterie.experiments import open_comparison
from tests.experiments.test_directory import FORMAT_1
from tests.experiments.test_statistics import make_comparison

compare = partial(coterie.compare, isolate=False)
# Three groups, of which the reference of "coarse" joins the first two.
POINTS = np.repeat([0.0, 10, 22], 6)[:, None] + np.linspace(0, 0.5, 18)[:, None]
DATASETS = {
    "fine": (POINTS, np.repeat([0, 1, 2], 6)),
    "coarse": (POINTS, np.repeat([0, 0, 1], 6)),
    "fine again": (POINTS, np.repeat([0, 1, 2], 6)),
}


@pytest.fixture(scope="module")
def comparison():
    return compare(["kmeans", "dbscan"], DATASETS, grid={"n_clusters": [-1, 2, 3]}, seeds=2)


@pytest.mark.parametrize(
    ("arguments", "expected_k", "note"),
    [
        ({"by": "ari"}, [3, 2, 3], "each data set, by ari, which uses the reference labels"),
        ({"by": "silhouette"}, [3, 3, 3], "by silhouette, an internal index"),
        ({"by": "ari", "per_dataset": False}, [3, 3, 3], "over all data sets"),
    ],
)
def test_select_best_keeps_one_setting_and_states_how(comparison, arguments, expected_k, note):
    best = comparison.select_best(**arguments)
    assert list(best.scores()) == ["kmeans", "dbscan"]
    settings = best.results.query("algorithm == 'kmeans'").groupby("seed")["setting"].agg(list)
    assert settings.tolist() == [[f"n_clusters={k}" for k in expected_k]] * 2
    assert set(best.ranking()["selected_by"]) == {arguments["by"]}
    assert note in best.to_latex()


def test_selection_uses_the_mean_over_the_seeds():
    def label_rows(X, is_erratic=False, random_state=0):
        labels = np.repeat([0, 1, 2], 6)
        return labels * random_state if is_erratic else np.minimum(labels, 1)

    grid = {"is_erratic": [True, False]}
    best = compare(label_rows, DATASETS["fine"], grid=grid, seeds=2).select_best()
    assert best.results["param_is_erratic"].tolist() == [False, False]


def test_selection_needs_a_score():
    with pytest.raises(DataError, match="No data set has a score for 'ari'"):
        compare("kmeans", POINTS).select_best("ari")


def test_format_1_directory_can_be_tuned():
    best = open_comparison(FORMAT_1).select_best("ari")
    assert list(best.scores()) == ["kmeans (true k)", "dbscan", "birch threshold=-1"]


def test_ablation_averages_each_value_over_the_other_parameters(tmp_path):
    grid = {"n_clusters": [1, 3], "linkage": ["single", "ward"]}
    comparison = compare("agglomerative", DATASETS["fine"], grid=grid)
    assert comparison.summarize_ablation().to_numpy().tolist() == [
        ["agglomerative", "n_clusters", "3", 1, 0, 1],
        ["agglomerative", "n_clusters", "1", 0, 1, 2],
        ["agglomerative", "linkage", "single", 0.5, 0, 1.5],
        ["agglomerative", "linkage", "ward", 0.5, 0, 1.5],
    ]
    comparison.report(tmp_path / "report.html")
    assert "Effect of each stage" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_latex_has_means_and_deviations_with_the_best_in_bold():
    comparison = make_comparison(a=[[0.8, 1.0], [-0.1, -0.1]], b=[[0.5, 0.5], [0.6, None]])
    lines = comparison.to_latex(digits=2).splitlines()
    assert lines[lines.index(r"\toprule") + 1 : -3] == [
        r"Data set & a & b \\",
        r"\midrule",
        r"0 & \textbf{0.90} $\pm$ 0.14 & 0.50 $\pm$ 0.00 \\",
        r"1 & $-$0.10 $\pm$ 0.00 & \textbf{0.25} $\pm$ 0.49\textsuperscript{\dag} \\",
        r"\midrule",
        r"Mean & \textbf{0.40} $\pm$ 0.71 & 0.37 $\pm$ 0.18 \\",
        r"Mean rank & \textbf{1.50} & \textbf{1.50} \\",
    ]


def test_latex_bolds_the_lowest_cost():
    assert r"0 & \textbf{0.100} & 0.900 \\" in make_comparison(a=[0.9], b=[0.1]).to_latex("seconds")


def test_latex_escapes_names():
    latex = compare({r"\input{x} 5% & a_b": "dbscan"}, {"[$1]\n#2~^": DATASETS["fine"]}).to_latex()
    assert r"& \textbackslash{}input\{x\} 5\% \& a\_b \\" in latex
    assert r"{[}\$1] \#2\textasciitilde{}\textasciicircum{} &" in latex


def test_ablation_omits_incompatible_stages():
    algorithm = {"name": "agglomeration", "graph": "complete", "n_clusters": 3}
    grid = {"merge": ["ward", "average"], "similarity": ["euclidean", "cityblock"]}
    comparison = coterie.compare(algorithm, "iris", grid=grid, isolate=False)
    (expected,) = comparison.results.query("param_merge == 'ward'")["ari"].dropna()
    ablation = comparison.summarize_ablation().set_index("value")
    assert ablation.loc["ward", "mean"] == pytest.approx(expected)
