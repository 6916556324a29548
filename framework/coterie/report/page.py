"""The rendering of HTML pages and of their embedded figures."""

import math
import re
import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from numbers import Integral, Real
from os import PathLike

import jinja2
from markupsafe import Markup
from matplotlib import rcParams, style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from coterie.io.atomic import write_atomically

CSS_DPI = 96
FIGURE_DPI = 144  # sharp on high-density screens, at about half the file size of 192
FALLBACK_FONT = re.compile(  # those of Linux, then of Windows, then of macOS
    r"Noto Sans (CJK (JP|SC)|JP|KR|SC|TC|Bengali|Devanagari|Tamil|Telugu|Thai)|Lohit Devanagari"
    r"|WenQuanYi (Micro|Zen) Hei|Droid Sans Fallback"
    r"|Microsoft YaHei|Malgun Gothic|Nirmala UI|Leelawadee UI"
    r"|Arial Unicode MS|Hiragino Sans|Kohinoor Devanagari"
)
FIGURE_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # "$5 to $10" is a user's text, not a formula
}


@contextmanager
def apply_figure_style() -> Iterator[None]:
    """Apply the report's matplotlib style within the block, which keeps only the user's fonts."""
    fonts = {"font.family": _list_font_families()}
    with style.context([FIGURE_STYLE, fonts], after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's tables have the text
        yield


def _list_font_families() -> list[str]:
    """Return the user's fonts, then the installed ones for scripts that the default font lacks."""
    installed = {font.name for font in fontManager.ttflist}
    settings = {str(key): value for key, value in rcParams.find_all("^font").items()}
    preferred = [*settings.get(f"font.{family}", [family]) for family in settings["font.family"]]
    fallbacks = sorted(filter(FALLBACK_FONT.fullmatch, installed))
    return list(
        dict.fromkeys(
            [*(name for name in preferred if name in installed), "DejaVu Sans", *fallbacks]
        )
    )


def embed_figure(figure: Figure, description: str) -> Markup:
    """Return an image element that contains `figure`, with `description` as its alt text."""
    png = BytesIO()
    figure.savefig(png, format="png", dpi=FIGURE_DPI, metadata={"Software": None})
    return Markup('<img alt="{}" width="{}" src="data:image/png;base64,{}">').format(
        description, round(figure.get_figwidth() * CSS_DPI), b64encode(png.getvalue()).decode()
    )


def format_number(value: object) -> str:
    """Format a table cell with three decimals, or three significant digits if it is tiny."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return "" if value is None else str(value)
    magnitude = abs(float(value))
    if math.isnan(magnitude):
        return ""
    if isinstance(value, Integral) or magnitude >= 1000:
        return f"{value:,.0f}"
    return f"{value:.2e}" if 0 < magnitude < 0.001 else f"{value:.3f}"


def write_page(path: str | PathLike[str], template: str, **values: object) -> None:
    """Render a template of ``report/templates``, escaping all text, and write it atomically."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("coterie.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = format_number
    page = environment.get_template(template).render(values)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(page, encoding="utf-8")
