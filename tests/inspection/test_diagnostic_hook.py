import subprocess
import sys

import pytest

import coterie
from coterie.errors import ClusteringWarning
from coterie.inspection import Diagnostic, Finding, NeighborhoodParameter, ReportFigure
from coterie.report import write_report
from tests.inspection.models import fit_case, fit_without_warnings, make_customers

pytestmark = pytest.mark.usefixtures("fresh_registry")

PLUGIN_SOURCE = """
import pandas as pd

import coterie
from coterie.inspection import Diagnostic, Finding, ReportFigure


class AgeDiagnostic(Diagnostic):
    def is_applicable(self, clustering):
        return type(clustering.estimator).__name__ == "SplitByAge"

    def check(self, clustering):
        yield Finding("fixed-split", f"There are {clustering.n_clusters} <b>.", "Vary the age.")

    def list_figures(self, clustering):
        yield ReportFigure([lambda ax: ax.hist(clustering.data["age"])], "Ages", "All <i> ages")

    def list_tables(self, clustering):
        yield "Splits", pd.DataFrame({"threshold": [4242]})


@coterie.hookimpl
def coterie_diagnostics():
    return {"age": AgeDiagnostic}
"""


def render_report(directory, model, data):
    write_report(directory / "report.html", model, data)
    return (directory / "report.html").read_text("utf-8")


def make_diagnostic(**methods):
    return type("Custom", (Diagnostic,), methods)


def test_a_one_file_plugin_adds_escaped_findings_figures_and_tables(tmp_path):
    (tmp_path / "ages.py").write_text(PLUGIN_SOURCE)
    coterie.load_plugin(tmp_path / "ages.py")
    assert [finding.name for finding in coterie.diagnose(*fit_case("third party"))] == [
        "fixed-split"
    ]
    page = render_report(tmp_path, *fit_case("third party"))
    for text in ("There are 2 &lt;b&gt;.", 'alt="Ages"', "All &lt;i&gt; ages", "Splits", "4,242"):
        assert text in page
    assert coterie.diagnose(*fit_case("ward")) == []


def test_a_registered_function_receives_the_innermost_estimator():
    @coterie.register("diagnostic", "type")
    def check_type(clustering):
        return [Finding(type(clustering.estimator).__name__, "Problem.", "Next step.")]

    for case in ("pipeline", "table of k-means"):
        assert [finding.name for finding in coterie.diagnose(*fit_case(case))] == ["KMeans"]


def test_a_plugin_names_its_parameter_in_general_advice_and_can_supersede_a_finding():
    data = make_customers()
    model = fit_without_warnings("kmeans", data, n_clusters=79)
    parameter = NeighborhoodParameter("cutoff", 0.25, is_similarity=True)
    diagnostic = make_diagnostic(get_neighborhood_parameter=lambda *_: parameter)
    coterie.register("diagnostic", "custom", diagnostic)
    assert coterie.diagnose(model, data)[0].next_step == "Decrease cutoff from 0.25."

    finding = Finding("overfit", "Problem.", "Next step.")
    diagnostic = make_diagnostic(
        check=lambda *_: [finding], exclusive_findings=("overfit", "mostly-singletons")
    )
    coterie.register("diagnostic", "custom", diagnostic)
    assert coterie.diagnose(model, data) == [finding]


BROKEN_DIAGNOSTICS = {
    "import": "no_such_module:Diagnostic",
    "check": lambda clustering: 1 / 0,
    "result type": lambda clustering: ["text"],
    "plot": make_diagnostic(list_figures=lambda *_: [ReportFigure([lambda ax: 1 / 0], "Broken")]),
    "table": make_diagnostic(list_tables=lambda *_: [("Broken", 5)]),
    "threshold": make_diagnostic(
        get_neighborhood_parameter=lambda *_: NeighborhoodParameter("x", "auto", is_similarity=True)
    ),
}


@pytest.mark.parametrize("case", BROKEN_DIAGNOSTICS)
def test_a_broken_diagnostic_warns_and_the_report_is_complete(case, tmp_path):
    coterie.register("diagnostic", "broken", BROKEN_DIAGNOSTICS[case])
    with pytest.warns(ClusteringWarning, match="Skipped the diagnostic 'broken'"):
        page = render_report(tmp_path, *fit_case("rock"))
    assert 'alt="The dendrogram"' in page
    assert "Broken" not in page


def test_diagnostics_are_imported_on_first_use_and_without_matplotlib():
    code = """
import sys, coterie
from coterie.registry.discovery import get_registry
registry = get_registry()
modules = set(sys.modules)
assert len(registry.get_entries("diagnostic")) >= 7
assert set(sys.modules) == modules and "coterie.inspection" not in modules
coterie.diagnose(coterie.make("kmeans", n_clusters=2).fit([[0], [1]]), [[0], [1]])
assert "coterie_rock.diagnostics" in sys.modules and "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
