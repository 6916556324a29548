"""A comparison's scores as a LaTeX table."""

from collections.abc import Iterable

import pandas as pd

from coterie.experiments import statistics
from coterie.experiments.records import COSTS

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # they would be arguments of "\\"
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
RANK_DIGITS = 2


def format_table(results: pd.DataFrame, metric: str, digits: int, notes: Iterable[str]) -> str:
    """Return a booktabs table of data sets by algorithms, with `notes` in its caption."""
    ranking = statistics.rank_algorithms(results, metric)
    means = statistics.compute_score_table(results, metric)[ranking.index]
    runs = results.assign(
        score=statistics.fill_failures(results, metric),
        failed=statistics.find_failures(results, metric),
    ).groupby(["algorithm", "dataset"])
    deviations, failures = runs["score"].std().unstack(), runs["failed"].any().unstack()
    sign = -1 if metric in COSTS else 1

    def format_row(name: object, cells: Iterable[str]) -> str:
        return " & ".join([escape_text(name), *cells]) + r" \\"

    rows = []
    for name in means.index:
        cells = _format_cells(means.T[name], deviations[name], sign, digits)
        marks = failures[name][cells.index].map({True: r"\textsuperscript{\dag}", False: ""})
        rows.append(format_row(name, cells + marks))
    caption = [
        f"Mean {metric} and its standard deviation, over the seeds in each row of a data set and "
        "over the data sets in the row of means. The best in each row is bold.",
        *notes,
    ]
    if failures.any(axis=None):
        caption.append("A dagger marks a run that failed or had no score, and counts as the worst.")
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape_text(' '.join(caption))}}}",
        rf"\begin{{tabular}}{{l{'r' * len(ranking)}}}",
        r"\toprule",
        format_row("Data set", map(escape_text, ranking.index)),
        r"\midrule",
        *rows,
        r"\midrule",
        format_row("Mean", _format_cells(means.mean(), means.std(), sign, digits)),
        format_row("Mean rank", _format_cells(ranking["mean_rank"], pd.Series(), -1, RANK_DIGITS)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escape_text(text: object) -> str:
    """Return LaTeX source that prints `text` literally, on one line."""
    return " ".join(str(text).split()).translate(ESCAPES)


def _format_cells(means: pd.Series, deviations: pd.Series, sign: int, digits: int) -> pd.Series:
    """Format each mean with any deviation. All that equal the best when rounded are bold."""
    rounded = means.round(digits)
    cells = {}
    for name, mean in rounded.items():
        text = f"{mean:z.{digits}f}".replace("-", "$-$")
        if sign * mean == (sign * rounded).max():
            text = rf"\textbf{{{text}}}"
        deviation = deviations.get(name)
        cells[name] = text if pd.isna(deviation) else rf"{text} $\pm$ {deviation:.{digits}f}"
    return pd.Series(cells)
