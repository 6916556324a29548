from matplotlib import rc_context, rcParams
from matplotlib.font_manager import FontEntry, fontManager

from coterie.report.page import apply_figure_style


def test_figures_use_the_users_font_and_then_installed_fonts_for_other_scripts(monkeypatch):
    installed = [*fontManager.ttflist, FontEntry(name="Noto Sans Devanagari")]
    monkeypatch.setattr(fontManager, "ttflist", installed)
    with rc_context({"font.sans-serif": ["Not installed", "STIXGeneral"]}), apply_figure_style():
        assert rcParams["font.family"][:2] == ["STIXGeneral", "DejaVu Sans"]
        assert "Noto Sans Devanagari" in rcParams["font.family"]
