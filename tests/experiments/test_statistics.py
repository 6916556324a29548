from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from coterie.errors import DataError
from coterie.experiments import Comparison, friedman
from coterie.experiments.records import Plan
from coterie.experiments.statistics import apply_holm_correction, find_nonsignificant_spans

RNG = np.random.default_rng(0)
SCORES = {
    name: RNG.random(12) * 0.3 + offset for name, offset in {"c": 0, "a": 0.6, "b": 0.05}.items()
}


def make_comparison(**scores):
    """Build a comparison from each algorithm's ARI by data set and seed. None is a timeout."""
    runs, records = [], {}
    for algorithm, by_dataset in scores.items():
        for dataset, by_seed in enumerate(by_dataset):
            for seed, ari in enumerate(by_seed if isinstance(by_seed, list) else [by_seed]):
                key = f"{algorithm}{dataset}-{seed}"
                names = {"dataset": dataset, "algorithm": algorithm, "family": algorithm}
                runs.append({"key": key, **names, "params": {}})
                finished = {"status": "ok", "scores": {"ari": ari}, "seconds": ari}
                records[key] = {"status": "timeout", "time_limit": 5} if ari is None else finished
    return Comparison(Plan({}, ["ari"], [], runs, {}), records)


def test_tied_scores_get_the_average_rank():
    ranking = make_comparison(a=[0.2, 0.5], b=[0.9, 0.5], c=[0.1, 0.1]).ranking()
    assert list(ranking["mean_rank"].items()) == [("b", 1.25), ("a", 1.75), ("c", 3)]


def test_lower_time_ranks_better():
    assert make_comparison(slow=[0.9], fast=[0.1]).ranking("seconds").index[0] == "fast"


def test_run_stopped_at_its_limit_ranks_last_by_time():
    ranking = make_comparison(stopped=[[0.1, None]], slow=[[0.9, 0.9]]).ranking("seconds")
    assert ranking["mean"].to_dict() == {"slow": 0.9, "stopped": pytest.approx(5)}
    assert ranking.index[-1] == "stopped"


def test_friedman_p_value_on_two_data_sets_is_exact():
    comparison = make_comparison(**{name: [index, index] for index, name in enumerate("abcde")})
    assert comparison.friedman() == pytest.approx((8, 1 / 120))


@pytest.mark.parametrize(("max_enumerated", "tolerance"), [(10**6, 1e-12), (0, 0.005)])
def test_friedman_p_value_with_ties_matches_all_permutations(
    monkeypatch, max_enumerated, tolerance
):
    monkeypatch.setattr(friedman, "MAX_ENUMERATED", max_enumerated)
    scores = np.array([[1, 2, 2, 4], [1, 3, 2, 4], [2, 1, 3, 3]])
    tables = np.array(list(product(*map(permutations, stats.rankdata(scores, axis=1)))))
    statistics = np.square(tables.sum(axis=1)).sum(axis=1)
    comparison = make_comparison(**dict(zip("abcd", scores.T, strict=True)))
    expected = np.mean(statistics >= statistics[0])
    assert comparison.friedman().pvalue == pytest.approx(expected, abs=tolerance)


def test_p_values_match_scipy():
    result = make_comparison(**SCORES)
    assert result.friedman() == pytest.approx(tuple(stats.friedmanchisquare(*SCORES.values())))
    pairs = result.pairwise()
    expected = [
        stats.wilcoxon(SCORES[a], SCORES[b]).pvalue
        for a, b in pairs[["first", "second"]].to_numpy()
    ]
    assert pairs["p"].tolist() == pytest.approx(expected)
    assert pairs.loc[0, ["first", "wins", "p_holm"]].tolist() == ["a", 12, 3 * 2 / 2**12]


@pytest.mark.parametrize("n_datasets", [3, 5, 8, 9, 13])
def test_p_value_with_tied_and_zero_differences_is_exact(n_datasets):
    differences = np.random.default_rng(n_datasets).integers(-2, 4, n_datasets) / 8
    pairs = make_comparison(a=0.5 + differences, b=[0.5] * n_datasets).pairwise()
    expected = stats.wilcoxon(differences[differences != 0], method="auto").pvalue
    assert pairs["p"].tolist() == pytest.approx([expected])


def test_intervals_span_about_two_standard_errors():
    low, high = make_comparison(**SCORES).ranking().loc["a", ["low", "high"]]
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(SCORES["a"], ddof=0), rel=0.1)


def test_repeated_seeds_do_not_change_p_values():
    repeated = {name: [[ari] * 5 for ari in scores] for name, scores in SCORES.items()}
    pd.testing.assert_frame_equal(
        make_comparison(**repeated).pairwise(), make_comparison(**SCORES).pairwise()
    )


def test_failed_run_scores_below_the_worst_run_and_zero():
    result = make_comparison(a=[0.0, -0.2, [0.8, 0.8], None], b=[None, None, [1.0, None], None])
    assert result.scores()["b"].tolist() == pytest.approx([0, -0.2, 0.5], abs=1e-6)
    assert result.ranking()[["mean_rank", "failed"]].to_numpy().tolist() == [[1, 1], [2, 4]]


def test_equal_algorithms_have_p_value_one():
    result = make_comparison(a=[0.5, 0.7], b=[0.5, 0.7], c=[0.5, 0.7])
    assert (result.friedman().pvalue, result.pairwise()["p_holm"].tolist()) == (1, [1, 1, 1])


def test_too_few_algorithms_or_datasets_are_reported():
    assert make_comparison(a=[0.5]).pairwise().empty
    with pytest.raises(DataError, match="needs 3 algorithms and 2 data sets"):
        make_comparison(a=[0.5, 0.1], b=[0.2, 0.3]).friedman()


def test_holm_correction_is_step_down_and_monotone():
    assert apply_holm_correction(np.array([0.04, 0.01, 0.03, 0.6])).tolist() == pytest.approx(
        [0.09, 0.04, 0.09, 0.6]
    )


def test_spans_contain_no_significant_pair():
    differing = pd.DataFrame({"first": ["a", "b", "d"], "second": ["c", "d", "e"], "p_holm": 0.01})
    assert find_nonsignificant_spans(differing, list("abcde"), 0.05) == [(0, 1), (1, 2), (2, 3)]
