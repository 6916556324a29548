from collections import Counter

import numpy as np
import pytest

import coterie
from tests.inspection.models import fit_case, load_example, make_baskets, make_flags


@pytest.mark.parametrize("basket", [{0, 1, 3}, np.array([0, 1, 3]), [1, 1, 0, 1] + [0] * 11])
def test_recommendations_match_reference_values(basket):
    table, _ = load_example("baskets")
    rows = table.to_numpy()
    model = coterie.make("rock", theta=0.3, n_clusters=3).fit(rows)
    result = coterie.recommend(model, rows, basket, n=2)
    assert result[["cluster", "item", "share"]].values.tolist() == [[0, 2, 0.8], [0, 4, 0.7]]
    assert result["lift"].tolist() == pytest.approx(
        [0.8 / rows[:, 2].mean(), 0.7 / rows[:, 4].mean()]
    )


def test_each_basket_gets_related_missing_items_with_their_cluster_frequencies():
    rng = np.random.default_rng(0)
    rows = [set(rng.integers(0, 12, rng.integers(1, 9)).tolist()) for _ in range(60)]
    model = coterie.make("peaks", similarity="jaccard", n_clusters=4).fit(rows)
    result = coterie.recommend(model, rows, n=12)
    for index, label in enumerate(model.labels_):
        members = [rows[row] for row in np.flatnonzero(model.labels_ == label)]
        counts = Counter(item for member in members for item in member - rows[index])
        related = {*row - rows[index] for row in rows if row & rows[index]} | set(counts)
        expected = {item: counts[item] / len(members) for item in related if label >= 0}
        assert dict(result.loc[result["basket"] == index, ["item", "share"]].values) == expected


def test_an_item_bought_with_the_basket_outranks_the_best_seller():
    rows = [{"milk", f"other{index % 50}"} for index in range(500)] + [{"printer", "ink"}] * 60
    model = coterie.make("auto", n_clusters=1).fit(rows)
    assert coterie.recommend(model, rows, {"printer"}, n=2)["item"].tolist() == ["ink", "milk"]


@pytest.mark.parametrize("case", ["rock", "rock on flags", "auto on baskets", "table of baskets"])
@pytest.mark.parametrize("form", [set, list])
def test_one_basket_or_several_in_any_form(case, form):
    model, data = fit_case(case)
    one = coterie.recommend(model, data, form(["tea", "jam", "bun", "milk", "soap"]))
    assert one["item"].tolist() == ["egg"]
    several = coterie.recommend(model, data, [form(["soap"]), form(["ale"])], n=9)
    assert several["basket"].tolist() == [1] * 4
    assert set(several["item"]) == {"nuts", "pie", "rum", "ice"}


@pytest.mark.parametrize("name", ["kmeans", "agglomerative"])
def test_scikit_learn_clusterers_recommend_from_flags(name):
    model = coterie.make(name, n_clusters=2).fit(make_flags())
    assert coterie.recommend(model, make_flags(), {"ale", "nuts", "pie", "rum"})[
        "item"
    ].tolist() == ["ice"]
    reordered = make_flags().iloc[:1, ::-1]
    missing_items = {"tea", "jam", "bun", "milk", "egg"} - make_baskets()[0]
    assert set(coterie.recommend(model, make_flags(), reordered)["item"]) == missing_items


def test_an_unassigned_basket_has_no_recommendations():
    for basket in ({"soap"}, set()):
        result = coterie.recommend(*fit_case("rock"), basket)
        assert result.empty
        assert list(result) == ["basket", "cluster", "item", "share", "lift"]


def test_numeric_data_is_rejected():
    with pytest.raises(ValueError, match="needs baskets"):
        coterie.recommend(*fit_case("subtractive"))
