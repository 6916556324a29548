import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

import coterie
from coterie.report import plot_clusters, write_report
from coterie.tables import TableClusterer, read_table
from tests.inspection.models import (
    TRUE_LABELS,
    fit_case,
    fit_without_warnings,
    load_example,
    make_customers,
    make_mixed_table,
)


class Page(HTMLParser):
    """A report's text, its tags and the URLs in them."""

    def __init__(self, path):
        super().__init__()
        self.text_parts, self.tags, self.urls, self.images = [], set(), [], []
        self.feed(path.read_text("utf-8"))
        self.text = " ".join("".join(self.text_parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.urls += [value for name, value in attrs if name in ("src", "href")]
        self.images += [value for name, value in attrs if name == "alt"]

    def handle_data(self, data):
        self.text_parts.append(data)


@pytest.fixture
def write_page(tmp_path):
    def write(model, data, **options):
        write_report(tmp_path / "report.html", model, data, **options)
        return Page(tmp_path / "report.html")

    return write


@pytest.mark.parametrize(
    ("case", "figure"),
    [
        ("subtractive", "The rows, shaded by their potential"),
        ("uniforce", "The forest over its groups"),
        ("rock on flags", "The dendrogram"),
        ("third party", "The rows, by cluster"),
    ],
)
def test_the_page_is_self_contained_and_has_traits_and_plots(case, figure, write_page):
    model, data = fit_case(case)
    page = write_page(model, data)
    assert "2 clusters in 80 rows" in page.text
    for trait in coterie.explain(model, data).traits.itertuples():
        assert f"{trait.phrase} ({trait.figures})" in page.text
    assert figure in page.images
    assert all(address.startswith(("#", "data:image/png")) for address in page.urls)


def test_user_text_is_escaped(write_page, tmp_path):
    script = "<script>alert(1)</script>"
    table = (
        make_mixed_table()
        .rename(columns={"age": script})
        .assign(plan=np.where(TRUE_LABELS, script, "{{ 7*7 }}"))
    )
    table.assign(**{"<u>": table["plan"], "<s>": 1}).to_csv(tmp_path / "a.csv", index=False)
    table = read_table(tmp_path / "a.csv", label="<u>", ignore=["<s>"])
    model = TableClusterer({"name": "kmeans", "n_clusters": 2}).fit(table)
    page = write_page(model, table, title=script, notes=[script])
    assert not page.tags & {"script", "u", "s"}
    for text in (f"plan = {script}", "plan = {{ 7*7 }}", "Against <u>", "Did not cluster on <s>"):
        assert text in page.text


def test_a_polars_frame_keeps_its_column_names(write_page):
    frame = pl.DataFrame(make_mixed_table().to_dict("list"))
    assert "plan = Pro" in write_page(coterie.make("auto", n_clusters=2).fit(frame), frame).text


def test_columns_may_have_several_levels(write_page):
    table = pd.concat({"May": make_customers()}, axis="columns")
    assert "high May age" in write_page(coterie.make("auto").fit(table), table).text


def test_a_p_value_below_the_table_shows_as_a_bound(write_page):
    table = pd.concat([make_customers()] * 4)
    assert "< 0.0001" in write_page(coterie.make("uniforce-paper").fit(table), table).text


def test_the_page_reports_findings_and_omitted_clusters(write_page):
    wine, _ = load_example("wine")
    model = fit_without_warnings("dbscan", wine, eps=12, min_samples=1)
    page = write_page(model, wine)
    assert coterie.diagnose(model, wine)[0].next_step in page.text
    n_shown = page.text.count("is typical")
    assert 1 < n_shown <= 24
    assert f"Not shown: {model.labels_.max() + 1 - n_shown} smaller clusters" in page.text


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("uniforce", np.ones((130, 3)), "there is only one"),
        ("rock", [{"tea"}], "no silhouette"),
        ("rock", [{item} for item in range(200)], "no silhouette"),
        ("dbscan", pd.DataFrame({"x": [1.0, 5, 9], "y": 2}), "there is none"),
    ],
)
def test_a_page_without_a_silhouette_states_the_reason(name, data, reason, write_page):
    assert reason in write_page(fit_without_warnings(name, data), data).text


def test_a_failed_write_preserves_the_existing_file(tmp_path):
    model, data = fit_case("ward")
    (tmp_path / "report.html").write_text("old")
    with pytest.raises(UnicodeEncodeError):
        write_report(tmp_path / "report.html", model, data, title="\ud800")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_page_has_no_training_row_and_no_identifier(write_page):
    table = make_mixed_table().round(4)
    table.loc[100, ["age", "visits", "score"]] = 777.25, 888.25, 999.25
    table["contact"] = [f"user{index % 20}@example.com" for index in range(80)]
    table.index = pd.Index(range(123456700, 123456780))
    model = TableClusterer({"name": "kmeans", "n_clusters": 3}).fit(table)
    page = write_page(model, table, labels=np.append(2, TRUE_LABELS[1:]))
    assert not re.search(r"@example|1234567|777|888|999", page.text.partition("Overview")[2])
    assert not any(str(cell) in page.text for cell in table["visits"])
    assert re.search(r"The row at index \d+ is typical", page.text)
    medians = table[TRUE_LABELS == 1].median(numeric_only=True)
    assert f"Medians and modes age{medians['age']:.3g} visits" in page.text
    assert "planPro most havepaid" in page.text


@pytest.mark.parametrize(
    ("name", "template", "n_values"),
    [
        ("owner", "user{}@example.com", 80),
        ("cluster", "user{}@example.com", 8),
        ("id", "9876543{}", 8),
    ],
)
def test_reference_classes_that_are_identifiers_are_not_shown(
    name, template, n_values, read, write_page
):
    values = [template.format(index % n_values) for index in range(80)]
    table = read(make_mixed_table().assign(**{name: values}).to_csv(index=False), label=name)
    page = write_page(TableClusterer({"name": "kmeans", "n_clusters": 3}).fit(table), table)
    assert not any(value in page.text for value in values)
    assert ("class 8" in page.text) == (n_values == 8)


def test_the_page_opens_with_separation_and_stability(write_page):
    text = write_page(*fit_case("k-means")).text.partition("Overview")[0]
    assert re.search(r"well separated: .* They are stable: .* ARI of 1.00", text)
    assert "imposed" not in text


def test_the_page_says_that_a_split_was_imposed(write_page):
    points = np.random.default_rng(0).normal(size=(300, 3))
    text = write_page(coterie.make("kmeans", n_clusters=4).fit(points), points).text
    assert 0 < text.find("The split into 4 clusters was imposed") < text.find("4 clusters in 300")


def test_coordinates_have_enough_digits_and_the_axes_of_a_map():
    latitudes = np.repeat([40.56, 40.6, 40.64, 40.74], [20, 20, 20, 80])
    table = pd.DataFrame({"Latitude": latitudes, "pickup_lon": latitudes - 114.6})
    model = coterie.make("kmeans", n_clusters=4).fit(table)
    traits = coterie.explain(model, table).traits.query("feature == 'Latitude'")
    assert traits["figures"].nunique() == 4
    ax = plot_clusters(model, table, Figure().add_subplot())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("pickup_lon", "Latitude")
    assert ax.get_aspect() == pytest.approx(1.32, abs=0.01)


def test_the_comparison_is_shaded_by_effect_size(write_page, tmp_path):
    ages = np.tile(np.linspace(10, 86, 40), 2) + 5 * TRUE_LABELS
    table = pd.DataFrame({"age": ages, "spend": np.where(TRUE_LABELS, 587, 14)})
    page = write_page(coterie.make("kmeans", n_clusters=2).fit(table), table)
    assert "clusteroverall" in page.text
    assert "age 50.5" in page.text
    shades = re.findall(r"/ ([\d.]+)\)\">(\d+)<", (tmp_path / "report.html").read_text("utf-8"))
    opacities = {text: float(opacity) for opacity, text in shades}
    assert opacities["48"] == opacities["53"] < opacities["14"] / 4
