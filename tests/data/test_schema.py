"""The roles and spellings that a direct fit on a data frame infers and applies to new data."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import pairwise_distances

import coterie
from coterie.data import Schema
from coterie.errors import DataError
from coterie.tables import TableClusterer

IS_PRO = np.arange(60) >= 30
CUSTOMERS = pd.DataFrame(
    {
        "id": np.where(IS_PRO, 5000, 1000) + np.arange(60) * 7,
        "plan": np.where(IS_PRO, "Pro", "Basic"),
        "city": np.where(IS_PRO, "Rome", "Oslo"),
        "vip": IS_PRO,
    }
)


def test_a_direct_fit_infers_the_roles_of_the_command_line(read):
    frame = CUSTOMERS.assign(row=range(60), joined="2024-01-31", spend="$1,200.50", cluster=1)
    roles = coterie.make("latent-class").fit(frame).schema_.roles
    assert roles == read(frame.to_csv(index=False)).roles
    assert list(roles) == ["plan", "city", "vip", "spend"]


def test_a_saved_model_spells_new_categories_as_in_the_training_data(tmp_path):
    coterie.save(coterie.make("auto").fit(CUSTOMERS), tmp_path / "model")
    model = coterie.load(tmp_path / "model")
    new = pd.DataFrame({"City": ["ROME ", None, None], "plan": [None, "basic", None]})
    labels = model.predict(new.assign(vip=[np.nan, np.nan, 1]))
    assert labels.tolist() == model.labels_[[-1, 0, -1]].tolist()


def test_an_array_may_have_all_columns_or_only_the_features():
    model = coterie.make("auto").fit(CUSTOMERS)
    for frame in (CUSTOMERS, CUSTOMERS.drop(columns="id")):
        assert np.array_equal(model.predict(frame.to_numpy()), model.labels_)
    with pytest.raises(DataError, match="X has 2 features"):
        model.predict(CUSTOMERS.to_numpy()[:, :2])


@pytest.mark.parametrize("algorithm", ["auto", "rock", "subtractive"])
def test_a_role_set_by_the_user_reaches_the_inner_estimator(algorithm, read):
    frame, roles = CUSTOMERS[["id"]], {"id": "number"}
    model = TableClusterer(algorithm, roles=roles).fit(frame)
    assert list(model.algorithm_.feature_names_in_) == ["id"]
    table = read(frame.to_csv(index=False), roles=roles)
    assert list(coterie.make(algorithm).fit(table.features).feature_names_in_) == ["id"]


def test_arrays_and_precomputed_distances_get_no_inference():
    points = np.column_stack([np.arange(60.0), IS_PRO * 100])
    assert coterie.make("auto").fit(points).model_.n_features_in_ == 2
    distances = pd.DataFrame(pairwise_distances(points[:, :1]))  # column 0 counts the rows
    model = coterie.make("agglomeration", similarity="precomputed", n_clusters=2).fit(distances)
    assert model.n_features_in_ == 60


@pytest.mark.parametrize("dtype", ["category", "str"])
def test_codes_with_a_categorical_dtype_are_categories(dtype):
    frame = pd.DataFrame({"region": [1, 2, 3] * 4}).astype(dtype)
    assert Schema.fit_transform(frame)[0].roles == {"region": "category"}


def test_a_flag_with_the_name_of_an_identifier_is_an_item():
    flags = pd.DataFrame({"zip": [1, 0] * 6, "phone": [0, 1] * 6})
    assert coterie.make("rock").fit(flags).encoder_.items == ["zip", "phone"]


def test_a_single_column_of_lists_is_baskets():
    frame = pd.DataFrame({"id": CUSTOMERS.id, "items": np.where(IS_PRO, "a,b,c", "x,y")})
    model = coterie.make("auto").fit(frame)
    assert model.predict([{"a"}, {"y"}]).tolist() == model.labels_[[-1, 0]].tolist()
    assert model.n_clusters_ == 2


def test_columns_of_items_are_not_inferred_when_rows_are_read_as_baskets():
    frame = pd.DataFrame({"first": list("abcdefgh"), "second": list("bcdefgha")})
    assert coterie.make("rock", read_as="baskets").fit(frame).encoder_.items == list("abcdefgh")


def test_numeric_columns_are_not_extracted_or_copied(monkeypatch):
    matrix = np.random.default_rng(0).random((20, 500), np.float32)
    extracted, get_item = [], pd.DataFrame.__getitem__

    def record_key(frame, key):
        extracted.append(key)
        return get_item(frame, key)

    monkeypatch.setattr(pd.DataFrame, "__getitem__", record_key)
    _, features, _ = Schema.fit_transform(pd.DataFrame(matrix, copy=False).add_prefix("gene"))
    assert len(extracted) < 5
    assert np.shares_memory(features.to_numpy(), matrix)


def test_a_float_array_is_not_copied_and_does_not_import_pandas():
    program = """
import sys, numpy as np, coterie

class Probe(coterie.Clusterer):
    n_clusters = random_state = n_jobs = None

    def find_clusters(self, context):
        assert context.rows is X
        return np.zeros(len(X), int)

X = np.ones((5, 2))
assert Probe().fit(X).encode(X) is X
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_durations_and_dates_are_counted_in_days():
    dates = pd.DataFrame({"day": pd.to_datetime(["1970-01-02", "1970-01-04"])})
    for frame in (dates, dates - pd.Timestamp(0)):
        assert Schema.fit_transform(frame)[1]["day"].tolist() == [1, 3]
