import json
from functools import partial

import pandas as pd
import pytest

from coterie import experiments
from coterie.cli.experiment_options import parse_grid


@pytest.fixture(autouse=True)
def disable_isolation(monkeypatch, tmp_path):
    monkeypatch.setattr(experiments, "compare", partial(experiments.compare, isolate=False))
    (tmp_path / "a.csv").write_text("x;kind\n1,5;p\n2,5;p\n8,5;q\n9,5;q\n")


@pytest.fixture
def compare(run):
    return lambda arguments, **options: run("compare", *arguments.split(), **options)


def test_compare_writes_results_and_report_and_prints_ranking(compare, tmp_path):
    arguments = "a.csv -a kmeans -a dbscan --true-k --set dbscan.min-samples=1 --label kind"
    output = compare(f"{arguments} --seeds 2 -o out")
    results = pd.read_csv("out/results.csv")
    assert results["ari"].tolist() == [1, 1, 0, 0]
    assert json.loads(results["recipe"].iloc[-1])["min_samples"] == 1
    assert "Ranking by ari" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert output.index("kmeans (true k)") < output.index("dbscan")


def test_top_two_algorithms_get_pairwise_test(compare, tmp_path):
    (tmp_path / "b.csv").write_text("x;kind\n1,250;p\n2,250;p\n8,250;q\n9,250;q\n")
    output = compare("a.csv b.csv -a kmeans -a dbscan --true-k --label kind --decimal ,")
    assert "The first against the second: 2 won, 0 tied, 0 lost; p = 0.5" in output


def test_resumed_experiment_prints_the_reused_runs_and_the_noise_policy(compare):
    arguments = "a.csv -a sklearn.cluster:MeanShift --noise nearest -o out"
    assert "1 run, 0 failed, 0 reused Noise policy: nearest" in compare(arguments)
    assert "2 runs, 0 failed, 1 reused" in compare(f"{arguments} --seeds 2")


def test_select_by_ranks_the_best_settings_and_latex_writes_their_table(compare, tmp_path):
    arguments = "a.csv -a gaussian-mixture --grid n_clusters=1,2 --label kind"
    assert "best setting on each data set, by nca" in compare(
        f"{arguments} --select-by nca --latex t.tex"
    )
    assert r"a & \textbf{1.000} \\" in (tmp_path / "t.tex").read_text()


def test_grid_of_two_parameters_is_summarized_by_parameter(compare):
    output = compare("a.csv -a dbscan --grid eps=0.1,2 --grid min_samples=1,2 --label kind")
    assert "dbscan eps 2 1.000 0.000 1.000" in output


def test_rank_by_takes_a_metric_of_the_experiment_files_plugin(compare, tmp_path, fresh_registry):
    (tmp_path / "mine.py").write_text("import coterie\ncoterie.register('metric', 'one', bool)")
    (tmp_path / "plan.toml").write_text(
        'plugins = ["mine.py"]\nalgorithms = "dbscan"\ndatasets = "a.csv"'
    )
    assert "mean_one" in compare("plan.toml --rank-by one")


def test_options_extend_experiment_file(compare, tmp_path):
    (tmp_path / "plan.toml").write_text('algorithms = ["kmeans"]\ndatasets = ["a.csv"]')
    assert "its own data sets" in compare("plan.toml --ignore kind", fails=True)
    output = compare("plan.toml --grid n_clusters=2,9 --rank-by calinski-harabasz")
    assert "2 runs, 1 failed kmeans n_clusters=9 on a: ValueError" in output
    assert "mean_calinski-harabasz" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv", "Specify the algorithms"),
        ("b.csv -a kmeans", "no file b.csv"),
        ("a.csv -a kmeans --label sort", "a: There is no column 'sort'"),
        ("a.csv -a kmeans -k 2 --true-k", "either -k or --true-k"),
        ("a.csv -a kmeans --grid tol=1:0:1", "from FIRST to LAST"),
        ("a.csv -a kmeans", "Every run failed"),
    ],
)
def test_invalid_arguments_print_error(compare, arguments, message):
    assert message in compare(arguments, fails=True)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.1:0.3:0.1", [0.1, 0.2, 0.3]),
        ("2:4", [2, 3, 4]),
        ("auto, .5,None", ["auto", 0.5, None]),
        ("[[1, 2], [3, 4]]", [[1, 2], [3, 4]]),
        ('{name="dip",alpha=0.1},"kde"', [{"name": "dip", "alpha": 0.1}, "kde"]),
    ],
)
def test_parse_grid_accepts_lists_and_ranges(text, values):
    assert parse_grid([], [f"a.b={text}"]) == {"a__b": values}
