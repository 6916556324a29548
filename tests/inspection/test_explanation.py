import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError
from sklearn.metrics import silhouette_samples, silhouette_score

import coterie
from coterie.data import mark_typed
from coterie.inspection.formatting import format_pair, format_value
from coterie.messages import format_percentage
from coterie.tables import TableClusterer, read_table
from tests.inspection.models import (
    CASES,
    TRUE_LABELS,
    fit_case,
    load_example,
    make_customers,
    make_mixed_table,
)


def explain_labels(table, labels):
    """Explain `labels` through a model that accepts any table."""
    model = coterie.make("peaks", similarity="gower", n_clusters=1).fit(mark_typed(table))
    return coterie.explain(model, table, labels=labels)


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_model_is_explained(case):
    result = coterie.explain(*fit_case(case))
    clusters = result.clusters
    assert clusters["size"].tolist() == [40, 40]
    assert clusters["nearest"].tolist() == clusters.index[::-1].tolist()
    is_tight = clusters["within"] < clusters["between"]
    assert (is_tight == result.measure.endswith("distance")).all()
    assert result.silhouette > 0.3
    assert all(clusters["headline"])
    assert len(result.typical_rows) == len(result.profiles) == 2


@pytest.mark.parametrize(
    ("case", "measure"),
    [
        ("rock", "Jaccard similarity"),
        ("peaks on a table", "Gower similarity"),
        ("dbscan", "Manhattan distance"),
        ("peaks with a function", "Custom distance"),
    ],
)
def test_the_measure_names_the_model_similarity(case, measure):
    assert coterie.explain(*fit_case(case)).measure == measure


@pytest.mark.parametrize("case", ["subtractive", "auto", "pipeline", "table of k-means"])
def test_profiles_use_the_original_names_and_units(case):
    model, data = fit_case(case)
    result = coterie.explain(model, data)
    expected = data.groupby(model.predict(data))[["age", "visits"]].median()
    assert result.profiles[["age", "visits"]].to_numpy() == pytest.approx(expected.to_numpy())
    for cluster, row in result.clusters["typical_row"].items():
        assert result.typical_rows.loc[cluster, "age"] == data.loc[row, "age"]


@pytest.mark.parametrize("make_frame", [pl.DataFrame, pa.table])
@pytest.mark.parametrize("name", ["auto", "peaks", "kmeans"])
def test_any_data_frame_is_explained_under_its_column_names(name, make_frame):
    table = make_customers().reset_index(drop=True)
    columns = table.to_dict("list")
    model = coterie.make(name, n_clusters=2).fit(make_frame(columns))
    result = coterie.explain(model, make_frame(dict(reversed(columns.items()))))
    assert result.measurements == ["age", "visits", "score"]
    pd.testing.assert_frame_equal(result.clusters, coterie.explain(model, table).clusters)
    assert coterie.diagnose(model, make_frame(columns)) == []


@pytest.mark.parametrize("name", ["auto", "peaks"])
def test_ignored_columns_are_omitted_and_dates_stay_dates(name):
    days = pd.to_datetime([f"{year}-03-{day:02}" for year in (2019, 2024) for day in range(1, 10)])
    model = coterie.make(name, n_clusters=2).fit(table := pd.DataFrame({"joined": days}))
    result = coterie.explain(model, table)
    assert "early joined (2019-03-05 vs 2024-03-05)" in result.clusters["headline"].tolist()
    assert result.silhouette > 0.9
    table = make_customers().assign(CustomerID=range(1000, 1080))
    result = coterie.explain(coterie.make(name, n_clusters=2).fit(table), table)
    assert list(result.profiles) == ["age", "visits", "score"]
    assert result.clusters["typical_row"].isin(table.index).all()


def test_dates_and_row_numbers_of_a_file_are_preserved(tmp_path):
    days = [f"{year}-03-{day:02}" for year in (2019, 2024) for day in range(1, 10)]
    (tmp_path / "a.csv").write_text("joined,spend\n" + "".join(f"{day},$5\n" for day in days))
    table = read_table(tmp_path / "a.csv", roles={"joined": "date", "spend": "number"})
    result = coterie.explain(TableClusterer({"name": "peaks", "n_clusters": 2}).fit(table), table)
    assert set(zip(result.clusters["headline"], result.clusters["typical_row"], strict=True)) == {
        ("early joined (2019-03-05 vs 2024-03-05)", 6),
        ("late joined (2024-03-05 vs 2019-03-05)", 15),
    }


def test_cohesion_and_typical_rows_match_their_definitions():
    points = np.random.default_rng(1).normal(size=(60, 3))
    model = coterie.make("kmeans", n_clusters=4).fit(points)
    labels = np.append(model.labels_[:-1], 4)
    result, distances = coterie.explain(model, points, labels=labels), cdist(points, points)
    assert result.silhouette == pytest.approx(silhouette_score(points, labels))
    for cluster in range(4):
        mask, row = labels == cluster, result.clusters.loc[cluster]
        inner = distances[mask][:, mask]
        assert row["within"] == pytest.approx(inner.sum() / (mask.sum() * (mask.sum() - 1)))
        assert row["between"] == pytest.approx(distances[mask][:, ~mask].mean())
        assert row["silhouette"] == pytest.approx(silhouette_samples(points, labels)[mask].mean())
        assert row["typical_row"] == np.flatnonzero(mask)[inner.sum(axis=1).argmin()]


def test_cohesion_matches_reference_values():
    genes, _ = load_example("genes")
    result = coterie.explain(coterie.make("rock", theta=0.15, n_clusters=2).fit(genes), genes)
    assert result.clusters["within"].tolist() == pytest.approx([0.5101, 0.5346], abs=5e-5)
    assert result.clusters["between"].tolist() == pytest.approx([0.1169] * 2, abs=5e-5)
    wine, _ = load_example("wine")
    model = coterie.make("subtractive", influence_radius=1.2).fit(wine)
    assert coterie.explain(model, wine).silhouette == pytest.approx(0.280, abs=5e-4)


@pytest.mark.parametrize(
    ("labels", "reason"),
    [([0] * 4, "only one"), ([-1] * 4, "there is none"), ([0, 1, 2, 3], "every cluster has one")],
)
def test_an_undefined_silhouette_is_none_with_a_note(labels, reason):
    result = explain_labels(pd.DataFrame({"x": [1.0, 2, 4, 8]}), labels)
    assert result.silhouette is None
    assert result.clusters["silhouette"].isna().all()
    assert reason in result.notes[0]


@pytest.mark.parametrize("n_rows", [1, 2, 130])
def test_identical_rows_have_no_traits(n_rows):
    points = np.ones((n_rows, 2)) * 7
    result = coterie.explain(coterie.make("subtractive").fit(points), points)
    assert result.clusters["size"].tolist() == [n_rows]
    assert result.traits.empty
    assert result.profiles.loc[0].tolist() == [7, 7]


def test_traits_distinguish_low_middling_and_high_and_ignore_noise():
    labels = np.repeat([0, 1, 2], 50)
    noise = np.random.default_rng(0).normal(size=150)
    table = pd.DataFrame({"spend": labels * 100 + np.tile(np.arange(50.0), 3), "noise": noise})
    assert explain_labels(table, labels).clusters["headline"].tolist() == [
        "low spend (24.5 vs 174)",
        "middling spend (105 to 144)",
        "high spend (224 vs 74.5)",
    ]


def test_a_categorical_column_has_one_trait_and_an_absent_flag_is_reported():
    result = explain_labels(make_mixed_table()[["plan", "paid"]], TRUE_LABELS)
    assert result.clusters["headline"].tolist() == [
        "plan = Basic (100% vs 0%), never paid (0% vs 100%)",
        "plan = Pro (100% vs 0%), paid (100% vs 0%)",
    ]


def test_missing_cells_can_be_a_trait():
    table = pd.DataFrame({"income": np.where(TRUE_LABELS, np.nan, np.arange(80)), "one": 5})
    assert (
        explain_labels(table, TRUE_LABELS).clusters["headline"][1] == "income missing (100% vs 0%)"
    )


def test_a_mostly_missing_row_is_not_the_medoid():
    table = pd.DataFrame({"plan": ["a"] * 4, "x": [np.nan, 0, 5, 10], "y": [np.nan, 9, 5, 0]})
    assert explain_labels(table, [0] * 4).clusters["typical_row"].tolist() == [2]


def test_the_sample_includes_a_rare_cluster_and_sizes_are_exact():
    labels = np.repeat([0, 1, 2], [50_000, 9_990, 10])
    points = np.random.default_rng(0).normal(labels[:, None] * [10, 0], 1)
    model = coterie.make("kmeans", n_clusters=3).fit(points[::500])
    result = coterie.explain(model, points, labels=labels)
    assert result.clusters["size"].tolist() == [50_000, 9_990, 10]
    assert result.profiles["x0"].tolist() == pytest.approx([0, 10, 20], abs=0.7)
    assert result.clusters["within"][0] == pytest.approx(np.sqrt(np.pi), rel=0.05)
    assert result.clusters["between"][2] == pytest.approx(18.4, rel=0.05)
    assert result.traits.query("cluster == 2")["outside"].iloc[0] == pytest.approx(0.25, abs=0.05)
    assert "sample" in result.notes[0]


def test_only_the_largest_clusters_are_described():
    labels = np.append(np.arange(300), [299] * 20)
    result = explain_labels(pd.DataFrame({"x": labels * 1.5}), labels)
    assert result.clusters["size"].sum() == 320
    assert len(result.typical_rows) == 200
    assert result.clusters["headline"][299].startswith("high x")
    assert "200 largest" in result.notes[0]


@pytest.mark.parametrize("n_rows", [80, 30])
def test_shuffled_or_new_rows_are_predicted(n_rows):
    model, data = fit_case("subtractive")
    other = data.sample(n_rows, random_state=0)[["score", "visits", "age"]].assign(extra=1)
    result = coterie.explain(model, other)
    assert sorted(result.profiles["age"]) == pytest.approx([25, 60], abs=2)
    assert "extra" not in result.profiles


def test_training_rows_keep_their_labels_if_predict_favors_small_clusters():
    rng = np.random.default_rng(0)
    kinds = np.arange(4000) % 8
    sales = [set(row) for row in (40 * kinds[:, None] + rng.integers(40, size=(4000, 8))).tolist()]
    model = coterie.make("rock", theta=0.4, assign="similarity").fit(sales)
    assert np.mean(model.predict(sales) == model.labels_) < 0.3
    result = coterie.explain(model, sales)
    assert result.clusters["size"].tolist() == np.bincount(model.labels_).tolist()
    shuffled = [sales[row] for row in rng.permutation(4000)]
    assert coterie.explain(model, shuffled).clusters["size"].max() < 100


def test_invalid_input_raises_with_the_next_step():
    model, data = fit_case("ward")
    with pytest.raises(ValueError, match=r"data has 30 rows\. Pass the training data"):
        coterie.explain(model, data[:30])
    with pytest.raises(ValueError, match="each of the 80 rows"):
        coterie.explain(model, data, labels=[0, 1])
    with pytest.raises(NotFittedError):
        coterie.explain(coterie.make("subtractive"), make_customers())


def test_formatting_keeps_significant_digits():
    assert [format_value(value) for value in (2024.0, 82_345.6, 0.012345, 1e-12, np.nan)] == [
        *["2024", "82,346", "0.0123", "1e-12", ""]
    ]
    assert format_pair(59.9132, 59.9148) == ("59.913", "59.915")
    assert [format_percentage(fraction) for fraction in (0, 0.001, 0.999, 1)] == [
        "0%",
        "<1%",
        ">99%",
        "100%",
    ]
