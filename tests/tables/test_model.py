import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import DBSCAN, KMeans

import coterie
from coterie.errors import DataError
from coterie.tables import Preparation, TableClusterer

KMEANS = {"name": "kmeans", "n_clusters": 2}
ROCK = {"name": "rock", "n_clusters": 2, "theta": 0.3}
CUSTOMERS = pd.DataFrame(
    {
        "id": [f"C{number}" for number in range(8)],
        "spend": ["$10", "$12", "n/a", "$11", "$900", "$1,000.50", "$950", "$990"],
        "plan": ["Basic", "basic", "Basic", "Basic", "Pro", "Pro", "PRO", "Pro"],
        "city": ["Oslo"] * 4 + ["Rome"] * 4,
    }
)
BASKETS = [{"a", "b", "c"}, {"a", "b"}, {"a", "c"}, {"x", "y", "z"}, {"x", "y"}, {"x", "z"}]
SEQUENCES = [stem * 4 + end for stem in ("ACGGT", "TTCAA") for end in "ACG"]


def is_split_in_halves(labels):
    first, second = np.split(labels, 2)
    return len({*first}) == len({*second}) == 1 and first[0] != second[0]


@pytest.mark.parametrize("algorithm", [KMEANS, ROCK], ids=["kmeans", "rock"])
@pytest.mark.parametrize("data", [CUSTOMERS, BASKETS, SEQUENCES], ids=["table", "baskets", "dna"])
def test_any_data_works_with_any_algorithm_and_a_saved_model_agrees(algorithm, data, tmp_path):
    model = TableClusterer(algorithm).fit(data)
    assert is_split_in_halves(model.labels_)
    coterie.save(model, tmp_path / "model")
    np.testing.assert_array_equal(coterie.load(tmp_path / "model").predict(data), model.labels_)


def test_new_rows_are_matched_by_name_and_spelling():
    model = TableClusterer(ROCK).fit(CUSTOMERS)
    new = pd.DataFrame(
        {"City": ["ROME", "oslo ", "Bern"], "plan": ["pro", "BASIC", "Max"], "spend": None, "x": 1}
    )
    assert model.predict(new).tolist() == [model.labels_[-1], model.labels_[0], -1]
    with pytest.raises(DataError, match="no column 'plan'"):
        model.predict(new.drop(columns="plan"))


def test_a_category_that_looks_like_a_number_in_new_rows_still_matches():
    model = TableClusterer(KMEANS).fit(pd.DataFrame({"doors": ["2", "2", "5more", "5more"]}))
    assert model.prepare(pd.DataFrame({"doors": [2.0]})).to_numpy().tolist() == [[1, 0]]


def test_new_rows_may_have_missing_cells_where_the_training_rows_had_none():
    model = TableClusterer(KMEANS).fit(
        np.array([[0.0, 1], [1, 0], [2, 2], [50, 51], [51, 52], [52, 50]])
    )
    assert model.predict([[np.nan, 1], [50, np.nan]]).tolist() == model.labels_[2:4].tolist()


def test_a_model_of_long_form_takes_baskets_too():
    long = pd.DataFrame(
        [(n, item) for n, items in enumerate(BASKETS) for item in items], columns=["n", "what"]
    )
    model = TableClusterer(ROCK, roles={"n": "basket", "what": "items"}).fit(long)
    assert is_split_in_halves(model.labels_)
    assert model.predict(long).tolist() == model.predict(BASKETS).tolist() == model.labels_.tolist()


def test_a_new_file_takes_the_models_roles_instead_of_the_inferred_ones(read):
    model = TableClusterer(KMEANS, roles={"city": "code"}).fit(CUSTOMERS)
    june = read("spend,plan,city\n" + "".join(f"999,Pro,{city}\n" for city in "ABCDEF"))
    assert "city" not in june.frame
    assert model.features(june)["city"].tolist() == list("ABCDEF")


def test_the_notes_list_the_steps():
    notes = " ".join(TableClusterer(KMEANS).fit(CUSTOMERS).notes_)
    assert "Filled 1 missing number" in notes
    assert "Standardized" in notes


def test_nested_parameters_can_be_searched():
    model = TableClusterer(KMeans(2), preparation=Preparation())
    model = clone(model).set_params(algorithm__n_clusters=3, preparation__scale="minmax")
    assert model.fit(CUSTOMERS).n_clusters_ == 3
    assert model.prepare(CUSTOMERS)["spend"].max() == 1


def test_fitted_attributes_of_the_algorithm_are_exposed():
    model = TableClusterer(KMEANS)
    assert not hasattr(model, "cluster_centers_")
    assert model.fit(CUSTOMERS).cluster_centers_ is model.algorithm_.cluster_centers_
    assert not hasattr(model, "feature_names_in_")
    assert not hasattr(model, "transform")


def test_it_predicts_only_if_its_algorithm_does():
    assert not hasattr(TableClusterer(DBSCAN()), "predict")


def test_an_array_may_have_a_column_that_is_ignored():
    rows = np.array([[np.nan, 0], [np.nan, 1], [np.nan, 50], [np.nan, 51]])
    model = TableClusterer(KMEANS).fit(rows)
    assert is_split_in_halves(model.predict(rows))
    with pytest.raises(DataError, match="X has 4 features"):
        model.predict(np.hstack([rows, rows]))


def test_columns_may_have_several_levels():
    frame = CUSTOMERS.set_axis(pd.MultiIndex.from_product([["May", "June"], ["a", "b"]]), axis=1)
    assert is_split_in_halves(TableClusterer(KMEANS).fit(frame).predict(frame))
