import itertools

import numpy as np
import pytest
from sklearn import metrics

import coterie
from coterie.compute import normalize_labels
from coterie.data import DataKind
from coterie.errors import ParameterError
from coterie.stages.stopping import (
    BestScore,
    Exhaustion,
    FunctionPeakRule,
    NClusters,
    Peak,
    Threshold,
    Verdict,
)
from coterie.testing.samples import TRUE_LABELS, make_sample_data
from coterie_subtractive import Chiu


@pytest.mark.parametrize(
    ("rule", "accepted", "stopped"),
    [
        (NClusters(3), Peak(0, 1, 2), Peak(1, 1, 3)),
        (Threshold(0.4), Peak(0.4, 0, 9), Peak(0.39, 9, 1)),
        (Exhaustion(), Peak(1e-9, 0, 9), Peak(0, 9, 1)),
        (FunctionPeakRule(lambda peak: np.greater(peak.distance, 1)), Peak(0, 2, 1), Peak(1, 1, 1)),
    ],
)
def test_a_rule_stops_just_past_its_limit(rule, accepted, stopped):
    assert (rule.judge(accepted), rule.judge(stopped)) == (Verdict.ACCEPT, Verdict.STOP)


def test_a_function_may_return_a_verdict_as_a_string():
    assert FunctionPeakRule(lambda peak: "skip").judge(Peak(1, 1, 1)) is Verdict.SKIP


@pytest.mark.parametrize("rule", [NClusters(3), Threshold(), Chiu(), Chiu(0.9, 0)], ids=repr)
def test_least_ratios_prunes_exactly_the_rejected_peaks(rule):
    ratios, distances = np.linspace(0.013, 0.993, 50), np.linspace(0, 2, 21)
    for peak in itertools.starmap(Peak, itertools.product(ratios, distances, [1, 3])):
        passes = peak.ratio >= rule.least_ratios(peak.distance, peak.n_centres)
        assert passes == (rule.judge(peak) is Verdict.ACCEPT)


MERGING_ENGINES = ["agglomeration", "forest"]
POINTS = make_sample_data(DataKind.NUMERIC)


@pytest.mark.parametrize("engine", MERGING_ENGINES)
def test_a_function_gets_aligned_rows_and_may_label_noise(engine):
    def exclude_first_cluster(history, rows):
        return np.where(rows[:, 0] > 6, -1, 10 - history.cut(3))

    points, true_labels = np.vstack([POINTS[:20], POINTS]), np.append(TRUE_LABELS[:20], TRUE_LABELS)
    model = coterie.make(engine, stop=exclude_first_cluster).fit(points)
    assert np.array_equal(model.labels_, true_labels - 1)
    assert np.array_equal(model.predict(points + 0.01), true_labels - 1)
    assert model.n_clusters_ == 2


@pytest.mark.parametrize("engine", MERGING_ENGINES)
def test_a_function_may_label_every_row_as_noise(engine):
    model = coterie.make(engine, stop=lambda history, rows: np.full(len(rows), -1)).fit(POINTS)
    assert model.n_clusters_ == 0
    assert set(model.predict(POINTS)) == {-1}


def test_an_optional_second_parameter_does_not_receive_the_rows():
    model = coterie.make("agglomeration", stop=lambda history, count=4: history.merges_for(count))
    assert model.fit(POINTS).n_clusters_ == 4


@pytest.mark.parametrize(
    ("result", "message"),
    [(10**6, "number of merges"), ([0, 1], "180 integer labels"), (POINTS[:, 0], "float64")],
    ids=["count", "shape", "dtype"],
)
def test_an_invalid_selection_raises(result, message):
    with pytest.raises(ParameterError, match=message):
        coterie.make("agglomeration", stop=lambda history, rows: result).fit(POINTS)


SCORES = {
    "silhouette": metrics.silhouette_score,
    "calinski-harabasz": metrics.calinski_harabasz_score,
    "neg-davies-bouldin": lambda rows, labels: -metrics.davies_bouldin_score(rows, labels),
}


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("as_function", [False, True])
def test_best_score_equals_a_search_over_the_cuts(name, as_function):
    points = np.random.default_rng(1).random((80, 2))
    stop = BestScore(SCORES[name] if as_function else name, max_clusters=12)
    model = coterie.make("agglomeration", stop=stop).fit(points)
    cuts = [model.merge_history_.cut(n_clusters) for n_clusters in range(2, 13)]
    assert np.array_equal(model.labels_, max(cuts, key=lambda cut: SCORES[name](points, cut)))
    assert f"Chose n_clusters={model.n_clusters_}" in model.notes_[-1]


@pytest.mark.parametrize("engine", [*MERGING_ENGINES, "divisive"])
def test_best_score_finds_the_clusters_with_every_engine(engine):
    labels = coterie.make(engine, stop="best-score").fit_predict(POINTS)
    if engine == "divisive":  # it numbers the clusters in the canonical order of the rows
        labels = normalize_labels(labels)
    assert np.array_equal(labels, TRUE_LABELS)


def test_best_score_is_bounded_by_sample_size_and_max_clusters():
    shapes = []

    def record_shape(rows, labels):
        shapes.append((len(rows), len(labels)))
        return 0.0

    stop = BestScore(record_shape, max_clusters=9, sample_size=40)
    model = coterie.make("forest", stop=stop).fit(POINTS)
    assert shapes == [(40, 40)] * 8
    assert model.n_clusters_ == 2  # the fewest clusters win a tie


@pytest.mark.parametrize("points", [[[0.0]], [[0.0], [1.0]], np.ones((9, 2))], ids=len)
def test_best_score_takes_data_on_which_no_score_is_defined(points):
    assert coterie.make("agglomeration", stop="best-score").fit(points).n_clusters_ in {1, 2}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"stop__score": "gap"}, "'silhouette'.*or a function"),
        ({"stop__min_clusters": 60}, "more than max_clusters=50"),
        ({"stop__score": "bic", "similarity": "jaccard"}, "bic needs numeric data"),
    ],
)
def test_best_score_rejects_invalid_parameters(params, message):
    with pytest.raises(ParameterError, match=message):
        coterie.make("agglomeration", stop="best-score", **params).fit(None)
