"""The behavior that every algorithm inherits from `Clusterer`."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.data import DataKind
from coterie.errors import DataError
from coterie.tables import TableClusterer
from coterie.testing.samples import TRUE_LABELS, make_sample_data

TABLE = pd.DataFrame(make_sample_data(DataKind.NUMERIC), columns=["age", "spend", "visits"])
NUMERIC = ["subtractive", "uniforce", "uniforce-paper", "peaks", "forest", "agglomeration"]
ALL = [*NUMERIC, "auto", "auto-numeric", "fuzzy-c-means", "rock", "latent-class"]
every_algorithm = pytest.mark.parametrize("name", [*NUMERIC, "auto", "rock", "latent-class"])
YEARS = {"age": 2019, "spend": 2020, "visits": 2021, "note": 7}
FRAME_TYPES = {
    "pandas": (pd.DataFrame, ["age", "spend", "visits"]),
    "polars": (pl.from_pandas, ["age", "spend", "visits"]),
    "pyarrow": (pa.table, ["age", "spend", "visits"]),
    "integers": (lambda frame: frame.rename(columns=YEARS), ["2019", "2020", "2021"]),
    "multiindex": (
        lambda frame: pd.concat({"May": frame}, axis="columns"),
        ["May age", "May spend", "May visits"],
    ),
}
TABLE_CLUSTERER = pytest.param(TableClusterer("subtractive"), id="TableClusterer")
every_estimator = pytest.mark.parametrize(
    "estimator", [*(pytest.param(coterie.make(name), id=name) for name in ALL), TABLE_CLUSTERER]
)


@every_estimator
@pytest.mark.parametrize(("convert", "names"), FRAME_TYPES.values(), ids=FRAME_TYPES)
def test_predict_matches_columns_by_name(estimator, convert, names):
    model = clone(estimator).fit(convert(TABLE))
    assert list(model.schema_.roles) == names
    reordered = TABLE.assign(note="x")[["visits", "note", "age", "spend"]]
    assert np.array_equal(model.predict(convert(reordered)), model.predict(TABLE.to_numpy()))
    with pytest.raises(DataError, match=repr(names[1])):
        model.predict(convert(reordered.drop(columns="spend")))


@every_estimator
def test_default_column_labels_are_matched_after_reordering(estimator):
    frame = pd.DataFrame(TABLE.to_numpy())
    for training, new in [(frame, frame[[2, 0, 1]]), (frame[[2, 0, 1]], frame)]:
        model = clone(estimator).fit(training)
        assert np.array_equal(model.predict(new), model.predict(training))


@every_algorithm
def test_fit_ignores_identifiers_and_parses_formatted_numbers(name):
    table = TABLE.round(2)
    identifiers = np.random.default_rng(0).permutation(len(table)) * 1000
    raw = table.assign(CustomerID=identifiers, spend=table.spend.map("${:.2f}".format))
    model, expected = coterie.make(name).fit(raw), coterie.make(name).fit(table)
    assert np.array_equal(model.labels_, expected.labels_)
    assert np.array_equal(model.predict(raw), expected.predict(table))
    assert list(model.feature_names_in_) == list(table)
    assert "'CustomerID' (identifiers)" in model.notes_[0]


@every_algorithm
@pytest.mark.parametrize("rows", [np.ones((130, 3)) * 2.5, [[1.5, 2.5]]], ids=["same", "one"])
def test_identical_rows_are_one_cluster(name, rows):
    assert coterie.make(name).fit_predict(rows).tolist() == [0] * len(rows)


@every_algorithm
def test_a_constant_column_changes_nothing(name):
    labels = coterie.make(name).fit_predict(TABLE)
    assert (
        adjusted_rand_score(labels, coterie.make(name).fit_predict(TABLE.assign(year=2020))) > 0.95
    )


@every_algorithm
@pytest.mark.parametrize(
    "convert",
    [lambda t: t * 1e3 + 1e9, lambda t: t * 1e-12, lambda t: t.astype("float32")],
    ids=["timestamps", "tiny", "float32"],
)
def test_labels_are_invariant_to_units(name, convert):
    labels = coterie.make(name).fit_predict(TABLE)
    assert adjusted_rand_score(labels, coterie.make(name).fit_predict(convert(TABLE))) == 1


@every_algorithm
def test_a_sample_is_reported_and_the_other_rows_are_labeled(name):
    model = coterie.make(name, sample_size=150, n_clusters=3).fit(TABLE)
    assert len(set(model.sample_indices_)) == 150
    assert any("sample of 150 of the 180 rows" in note for note in model.notes_)
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) > 0.8


@every_algorithm
@pytest.mark.parametrize("empty", [[], np.empty((0, 3)), TABLE[:0]], ids=["list", "array", "table"])
def test_empty_data_is_rejected(name, empty):
    with pytest.raises(DataError, match="no rows"):
        coterie.make(name).fit(empty)


@pytest.mark.parametrize("name", NUMERIC)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TABLE.assign(spend=TABLE.spend.mask(TABLE.index == 4)), "Column 'spend' has NaN in row 4"),
        (TABLE.assign(age=np.inf).to_numpy(), "Column 0 has infinity"),
        (TABLE.assign(plan="basic"), "Column 'plan' is not numeric.*use 'rock' or 'auto'"),
        ([{1, 2}, {3}], "These rows are sets"),
    ],
)
def test_data_that_is_not_finite_numbers_is_rejected_with_the_cause(name, data, message):
    with pytest.raises(DataError, match=message):
        coterie.make(name).fit(data)


def test_a_failed_refit_leaves_the_estimator_unfitted():
    model = coterie.make("subtractive").fit(TABLE)
    with pytest.raises(DataError, match="n_clusters=5 is more than the number of rows"):
        model.set_params(n_clusters=5).fit(TABLE[:3])
    with pytest.raises(NotFittedError):
        model.predict(TABLE)


def test_a_subclass_with_keyword_arguments_can_be_cloned():
    class Custom(coterie.Clusterer):
        def __init__(self, n_clusters=2, **kwargs):
            self.n_clusters = n_clusters

    assert clone(Custom(3)).get_params() == {"n_clusters": 3}
