import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import coterie
from coterie import report
from coterie.report.scatter import get_cluster_colors
from tests.inspection.models import CASES, fit_case, make_baskets, make_customers


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_model_is_drawn_with_separated_clusters(case, ax):
    model, data = fit_case(case)
    assert report.plot_clusters(model, data, ax) is ax
    (markers,) = ax.collections
    colors = markers.get_facecolors()
    is_first = (colors == colors[0]).all(axis=1)
    first, second = sorted(
        (markers.get_offsets()[mask, 0] for mask in (is_first, ~is_first)), key=min
    )
    assert len(first) == pytest.approx(len(second), abs=1)  # an incomplete row may be omitted
    assert first.max() < second.min()
    assert len(ax.texts) == 2


def test_two_columns_keep_their_names_and_units(ax):
    table = make_customers()[["age", "visits"]].rename(columns={"age": r"$\age$"})
    report.plot_clusters(coterie.make("subtractive").fit(table), table, ax)
    ax.figure.draw_without_rendering()
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"$\age$", "visits")
    assert sorted(ax.collections[0].get_offsets().tolist()) == sorted(table.values.tolist())


@pytest.mark.parametrize("after", [0, None])
def test_the_plotted_potential_matches_the_model(after, ax):
    model, _ = fit_case("subtractive")
    report.plot_potential(model, ax, after=after)
    exact = model.initial_potentials_ if after == 0 else model.final_potentials_
    drawn = ax.collections[0].get_array()
    assert drawn.max() == pytest.approx(exact.max() / model.center_potentials_[0])
    assert len(ax.collections[1].get_offsets()) == (0 if after == 0 else 2)


def test_the_forest_has_a_line_for_each_edge_that_joined(ax):
    model, data = fit_case("uniforce")
    report.plot_forest(model, data, ax)
    drawn = {collection.get_label(): collection for collection in ax.collections}
    assert len(drawn["joined"].get_segments()) == model.forest_.joined.sum()
    assert len(drawn["group"].get_offsets()) == len(model.group_centers_)


def test_a_pair_test_shows_its_histogram_and_a_bound_as_a_bound(ax):
    model = coterie.make("uniforce-paper").fit(pd.concat([make_customers()] * 4))
    report.plot_pair_test(model, ax)
    assert ax.get_title() == "Rejected, p < 0.0001"
    strongest = model.forest_.scores.argmin()
    assert ax.patches[0].get_data().values.tolist() == model.forest_.histograms[strongest].tolist()


def test_the_dendrogram_uses_the_cluster_colors(ax):
    report.plot_dendrogram(fit_case("uniforce")[0], ax)
    drawn = np.vstack([lines.get_colors() for lines in ax.collections])
    expected = get_cluster_colors([-1, 0, 1])
    assert np.unique(drawn, axis=0) == pytest.approx(np.unique(expected, axis=0), abs=0.01)


def test_the_dendrogram_omits_rows_that_never_merged(ax):
    rows = make_baskets() + [{number} for number in range(50)]
    report.plot_dendrogram(coterie.make("rock", theta=0.5).fit(rows), ax)
    assert sum(int(label.get_text()) for label in ax.get_xticklabels()) == 80


def test_similarities_fall_on_either_side_of_theta(ax):
    report.plot_similarities(*fit_case("rock"), ax)
    assert ax.lines[0].get_xdata()[0] == 0.5
    between, within = (patch.get_data() for patch in ax.patches)
    assert between.values[0] == pytest.approx(100)
    assert within.values[within.edges[:-1] >= 0.5].sum() == pytest.approx(100)


@pytest.mark.parametrize(
    "plot", [report.plot_potential, report.plot_pair_test, report.plot_dendrogram]
)
def test_an_engine_plot_rejects_other_models(plot, ax):
    with pytest.raises(ValueError, match=r"KMeans has no .* algorithms such as"):
        plot(fit_case("pipeline")[0], ax)
