"""The analysis of a grid: each algorithm's best setting, and the effect of each parameter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from coterie.errors import ParameterError
from coterie.experiments.candidates import format_settings, format_value
from coterie.experiments.records import COSTS
from coterie.experiments.statistics import TIE_DECIMALS, fill_failures

type Run = dict[str, Any]  # an element of `Plan.runs`

ABLATION_COLUMNS = ["algorithm", "parameter", "value", "mean", "loss", "mean_rank"]


def select_best_runs(
    runs: Sequence[Run], results: pd.DataFrame, metric: str, per_dataset: bool
) -> list[Run]:
    """Return the `runs` of each family's best setting, renamed to the family. Ties go to the first.

    `results` has a row for each of `runs`.
    """
    scores = results[["dataset", "algorithm"]].assign(
        family=[run["family"] for run in runs],
        score=fill_failures(results, metric) * (-1 if metric in COSTS else 1),
    )
    scope = ["dataset", "family"] if per_dataset else ["family"]
    means = scores.groupby([*scope, "algorithm"])["score"].transform("mean").round(TIE_DECIMALS)
    groups = scores.assign(score=means.fillna(-np.inf)).groupby(scope)
    best_names = scores["algorithm"].to_numpy()[groups["score"].transform("idxmax")]
    return [
        run | {"algorithm": run["family"], "setting": format_settings(run["params"])}
        for run, best_name in zip(runs, best_names, strict=True)
        if run["algorithm"] == best_name
    ]


def summarize_ablation(runs: Sequence[Run], results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return the mean score of each value of each parameter, averaged over all other parameters.

    A combination that the algorithm refuses, such as two incompatible stages, is omitted, because a
    penalty would count against each of its values.
    """
    is_refused = results["error"].str.startswith(ParameterError.__name__)
    run_scores = fill_failures(results, metric).mask(is_refused)
    scores = pd.DataFrame(
        [
            (run["family"], parameter, format_value(value), run["dataset"], score)
            for run, score in zip(runs, run_scores, strict=True)
            for parameter, value in run["params"].items()
        ],
        columns=["algorithm", "parameter", "value", "dataset", "score"],
    )
    rows, is_cost = [], metric in COSTS
    for names, group in scores.groupby(["algorithm", "parameter"], sort=False):
        table = group.pivot_table("score", "dataset", "value", sort=False).round(TIE_DECIMALS)
        if table.shape[1] > 1 and len(table := table.dropna()):
            means = table.mean().sort_values(ascending=is_cost, kind="stable")
            ranks = table.rank(axis="columns", ascending=is_cost).mean()
            losses = (means - means.iloc[0]).abs()
            rows += [
                (*names, value, means[value], losses[value], ranks[value]) for value in means.index
            ]
    return pd.DataFrame(rows, columns=ABLATION_COLUMNS)
