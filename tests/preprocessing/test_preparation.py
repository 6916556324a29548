import numpy as np
import pandas as pd
import pytest
from sklearn import impute, preprocessing
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from coterie.errors import DataError, ParameterError
from coterie.tables import (
    CategoriesToItems,
    ConstantFilter,
    Indicators,
    ItemFilter,
    Kmers,
    MedianImputer,
    MixtureImputer,
    PercentileClipper,
    Preparation,
    Scaler,
)

FRAME = pd.DataFrame({"x": [1, np.nan, 3, 8], "plan": ["a", "b", None, "a"]}, index=[5, 6, 7, 8])


class RenamedScaler(Scaler):
    """scikit-learn's checks take any class called Scaler for one of its own."""


@pytest.mark.parametrize("step", [MedianImputer(), PercentileClipper(), RenamedScaler()], ids=str)
def test_numeric_steps_pass_scikit_learns_checks(step):
    check_estimator(step, on_skip=None)


@pytest.mark.parametrize(
    ("step", "peer"),
    [
        (MedianImputer(), impute.SimpleImputer(strategy="median")),
        (Scaler("standard"), preprocessing.StandardScaler()),
        (Scaler("minmax"), preprocessing.MinMaxScaler()),
        (Scaler("robust"), preprocessing.RobustScaler()),
    ],
    ids=str,
)
def test_numeric_steps_equal_scikit_learns_on_arrays(step, peer):
    rng = np.random.default_rng(0)
    train, new = np.where(rng.random((2, 30, 3)) < 0.1, np.nan, rng.gamma(2, 5, (2, 30, 3)))
    np.testing.assert_allclose(step.fit(train).transform(new), peer.fit(train).transform(new))


def test_numeric_steps_use_the_fitted_statistics_and_keep_the_other_columns():
    steps = make_pipeline(MedianImputer(), PercentileClipper(0, 100), Scaler("minmax")).fit(FRAME)
    new = pd.DataFrame({"extra": 0, "plan": ["z", "a"], "x": [None, 99]}, index=["p", "q"])
    expected = pd.DataFrame({"x": [2 / 7, 1], "plan": ["z", "a"]}, index=["p", "q"])
    pd.testing.assert_frame_equal(steps.transform(new), expected)
    with pytest.raises(DataError, match="'x'"):
        steps.transform(new.drop(columns="x"))


@pytest.mark.parametrize("method", ["standard", "minmax", "robust"])
def test_constant_and_empty_columns_become_zero(method):
    steps = make_pipeline(PercentileClipper(), MedianImputer(), Scaler(method))
    np.testing.assert_allclose(steps.fit_transform([[0.1, np.nan]] * 130), 0, atol=1e-12)


def test_robust_scaling_uses_the_standard_deviation_if_the_interquartile_range_is_zero():
    values = np.array([[0.0]] * 9 + [[50]])
    np.testing.assert_allclose(Scaler("robust").fit_transform(values), values / values.std())


@pytest.mark.parametrize("step", [MedianImputer(), PercentileClipper(), Scaler()], ids=str)
def test_numeric_steps_pass_through_a_table_without_numbers(step):
    pd.testing.assert_frame_equal(step.fit_transform(FRAME[["plan"]]), FRAME[["plan"]])


def test_categories_become_items_and_unseen_ones_match_nothing():
    step = CategoriesToItems().fit(FRAME[["plan"]])
    assert step.transform(FRAME) == [{"plan=a"}, {"plan=b"}, set(), {"plan=a"}]
    assert step.transform(pd.DataFrame({"plan": ["z"]})) == [{"plan=(unseen)"}]


def test_kmers_ignore_case_and_gaps():
    assert Kmers(3).fit_transform(["ac-gt", "AC", None]) == [{"ACG", "CGT"}, set(), set()]


def test_unrelated_sequences_share_few_kmers_of_the_automatic_length():
    rng = np.random.default_rng(0)
    for length in (60, 3000):
        first, second = Kmers().fit_transform(
            ["".join(rng.choice(list("ACGT"), length)) for _ in "ab"]
        )
        assert len(first & second) < 0.1 * len(first)


def test_sequences_join_the_other_columns_as_items():
    frame = pd.DataFrame({"dna": ["ACG", "TT"], "host": ["cat", "dog"]})
    steps = make_pipeline(Kmers(2, ["dna"]), CategoriesToItems())
    assert steps.fit_transform(frame) == [{"dna=AC", "dna=CG", "host=cat"}, {"dna=TT", "host=dog"}]


def test_rare_and_universal_items_are_dropped_from_new_rows_too():
    step = ItemFilter(0.3, 0.9).fit([{"bag", "tea"}, {"bag", "tea"}, {"bag", "jam"}, {"bag"}])
    assert step.transform([{"bag", "jam", "tea", "new"}]) == [{"tea", "new"}]


def test_a_near_constant_column_is_dropped():
    frame = pd.DataFrame({"nearly": [0] * 99 + [1], "x": range(100)})
    assert list(ConstantFilter().fit_transform(frame)) == ["x"]


def test_an_unseen_category_has_no_indicator():
    indicators = Indicators().fit(FRAME).transform(pd.DataFrame({"plan": ["z", "b"], "x": 1}))
    assert indicators.to_dict("list") == {"x": [1, 1], "plan=a": [0, 0], "plan=b": [0, 1]}


@pytest.mark.parametrize(
    ("preparation", "steps"),
    [
        (Preparation("numeric"), [Scaler, Indicators, MixtureImputer]),
        (
            Preparation("numeric", scale="none", clip=1),
            [PercentileClipper, Indicators, MixtureImputer],
        ),
        (Preparation("numeric", impute=False, scale="none"), [Indicators]),
        (Preparation("mixed", impute=True), [MixtureImputer]),
        (Preparation("mixed", impute="median"), [MedianImputer]),
        (Preparation("mixed"), []),
        (Preparation("mixed", scale="minmax", drop_common=0.9), [Scaler, ConstantFilter]),
        (Preparation("sets"), []),
        (Preparation("sets", drop_rare=0.3), [CategoriesToItems, ItemFilter]),
        (Preparation("mixed", sequences=["plan"]), [Kmers, CategoriesToItems]),
    ],
    ids=str,
)
def test_only_the_required_steps_are_selected(preparation, steps):
    assert list(map(type, preparation.fit(FRAME).steps_)) == steps


def test_columns_with_similar_spreads_are_not_scaled():
    coordinates = pd.DataFrame(
        np.random.default_rng(0).normal(0, [1, 3], (50, 2)), columns=["x", "y"]
    )
    pd.testing.assert_frame_equal(Preparation().fit_transform(coordinates), coordinates)


@pytest.mark.parametrize(
    ("step", "data", "message"),
    [
        (PercentileClipper(60, 40), FRAME, "lower=60"),
        (Scaler("zscore"), FRAME, "'standard' or"),
        (Kmers(0), ["ACGT"], "k must be"),
        (ItemFilter(max_share=0.5), [{"bag"}], "none would be left"),
        (ConstantFilter(0.1), FRAME, "none would be left"),
        (Preparation(clip=50), FRAME, "clip must be"),
        (Preparation(drop_rare=0.1), FRAME, "takes items"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_invalid_parameter_is_rejected(step, data, message):
    with pytest.raises(ParameterError, match=message):
        step.fit(data)


def test_a_few_categories_beside_numbers_are_dropped_by_default():
    frame = pd.DataFrame({"x": [1.0, 2.0, 3.0], "y": [2.0, 1.0, 3.0], "plan": ["a", "b", "a"]})
    preparation = Preparation().fit(frame)
    assert list(preparation.transform(frame)) == ["x", "y"]
    assert "Dropped 'plan'" in preparation.notes_[0]
    assert list(Preparation(indicators=True).fit_transform(frame)) == ["x", "y", "plan=a", "plan=b"]


def test_indicators_reject_a_table_of_missing_cells():
    with pytest.raises(DataError, match="Every cell is blank in 'plan'"):
        Indicators().fit(pd.DataFrame({"plan": [frozenset()] * 2}))
