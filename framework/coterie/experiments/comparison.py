"""The results of an experiment, with rankings and significance tests."""

from collections.abc import Mapping
from os import PathLike
from typing import NamedTuple

import pandas as pd

from coterie.errors import ParameterError
from coterie.experiments import latex, statistics, tuning
from coterie.experiments.friedman import Friedman, run_friedman_test
from coterie.experiments.records import (
    COSTS,
    COUNT_COLUMNS,
    RUN_COLUMNS,
    SIZE_COLUMNS,
    TEXT_COLUMNS,
    Plan,
    Record,
    Status,
    describe_noise_policy,
)
from coterie.messages import format_unknown_name
from coterie.metrics import EXTERNAL_METRICS, INTERNAL_METRICS
from coterie.parameters import COUNT, FLAG
lazy from coterie.experiments.report import write_report


class Selection(NamedTuple):
    """The arguments of `Comparison.select_best`."""

    metric: str
    per_dataset: bool

    def describe(self) -> str:
        """Return a sentence that states how the settings were chosen."""
        scope = "on each data set" if self.per_dataset else "over all data sets"
        sentence = f"Each algorithm has its best setting {scope}, by {self.metric}"
        if self.metric in EXTERNAL_METRICS:
            return f"{sentence}, which uses the reference labels."
        if self.metric in INTERNAL_METRICS:
            return f"{sentence}, an internal index."
        return f"{sentence}."


class Comparison:
    """The result of `coterie.compare`.

    The statistical unit is the data set. A `metric` is any column of scores, "seconds" or
    "peak_mb"; by default "ari", or "silhouette" where there are no reference labels.

    Attributes
    ----------
    results : DataFrame
        A row for each finished run.
    datasets : DataFrame
        Each data set's size, checksums, similarity and preprocessing.
    packages : dict
        The package versions that the runs used.
    noise : {"singletons", "cluster", "nearest"}
        How the rows labeled -1 were scored.
    n_reused : int
        The number of runs that `compare` found finished in its directory.
    """

    def __init__(
        self,
        plan: Plan,
        records: Mapping[str, Record],
        *,
        n_reused: int = 0,
        selection: Selection | None = None,
    ) -> None:
        self.plan, self.n_reused = plan, n_reused
        self._records, self._selection = records, selection
        self._runs = runs = [run for run in plan.runs if run["key"] in records]
        sizes = {
            dataset["name"]: {"n_rows": dataset["rows"], "n_features": dataset["features"]}
            for dataset in plan.datasets
        }
        finished = [records[run["key"]] | sizes.get(run["dataset"], {}) for run in runs]
        for record in finished:
            if record["status"] == Status.TIMEOUT:
                record["seconds"] = record.get("time_limit")  # a lower bound
        params = list(dict.fromkeys(name for run in plan.runs for name in run["params"]))
        scores = [record.get("scores", {}) for record in finished]
        counts = [name for name in COUNT_COLUMNS if name not in plan.metrics]
        column_groups = [
            pd.DataFrame(runs, columns=RUN_COLUMNS),
            pd.DataFrame([run["params"] for run in runs], columns=params).add_prefix("param_"),
            pd.DataFrame(finished, columns=SIZE_COLUMNS, dtype=float).astype({"k": "Int64"}),
            pd.DataFrame(finished, columns=counts, dtype=float).astype("Int64"),
            pd.DataFrame(scores, columns=plan.metrics, dtype=float),
            pd.DataFrame(finished, columns=COSTS, dtype=float),
            pd.DataFrame(finished, columns=TEXT_COLUMNS, dtype=object).fillna("").astype(str),
        ]
        self.results = pd.concat(column_groups, axis="columns")
        if selection:
            self.results["setting"] = [run["setting"] for run in runs]
            self.results["selected_by"] = selection.metric
        self.sample_labels: list[list[int] | None] = [record.get("labels") for record in finished]
        self.datasets = pd.DataFrame(plan.datasets)
        self.packages, self.noise = plan.packages, plan.noise

    @property
    def notes(self) -> list[str]:
        """The conditions that a reader of the scores must know."""
        notes = [describe_noise_policy(self.noise)]
        if self.results["true_k"].any():
            notes.append("Algorithms marked (true k) were told the number of reference classes.")
        return [*notes, self._selection.describe()] if self._selection else notes

    def __repr__(self) -> str:
        n_failed = (self.results["status"] != Status.OK).sum()
        return f"<Comparison of {len(self.results)} runs, of which {n_failed} failed>"

    def choose_metric(self, metric: str | None = None) -> str:
        """Validate `metric`, or choose the default.

        Parameters
        ----------
        metric : str, optional
            A column of scores, "seconds" or "peak_mb".

        Returns
        -------
        str
            `metric` if it is given; else "ari", or "silhouette" if no run has reference labels.
        """
        if metric is None:
            return "ari" if self.results["ari"].notna().any() else "silhouette"
        if metric not in (known := [*self.plan.metrics, *COSTS]):
            raise ParameterError(format_unknown_name("metric", metric, known))
        return metric

    def scores(self, metric: str | None = None) -> pd.DataFrame:
        """Return each algorithm's mean score over the seeds, for each data set.

        A run that failed, or has no score, counts as just worse than the worst run on that data
        set, and no better than 0.

        Parameters
        ----------
        metric : str, optional
            A column of scores or costs; see `choose_metric` for the default.

        Returns
        -------
        DataFrame
            A row per data set and a column per algorithm.
        """
        return statistics.compute_score_table(self.results, self.choose_metric(metric))

    def ranking(self, metric: str | None = None) -> pd.DataFrame:
        """Rank the algorithms by their mean rank over the data sets.

        Parameters
        ----------
        metric : str, optional
            A column of scores or costs; see `choose_metric` for the default.

        Returns
        -------
        DataFrame
            A row per algorithm, best first, with ``mean_rank``, the ``mean`` score, its 95%
            bootstrap interval (``low``, ``high``), ``median_seconds`` and the count ``failed``.
            After `select_best`, ``selected_by`` names the metric that chose the settings.
        """
        ranking = statistics.rank_algorithms(self.results, self.choose_metric(metric))
        return ranking.assign(selected_by=self._selection.metric) if self._selection else ranking

    def friedman(self, metric: str | None = None) -> Friedman:
        """Run Friedman's test, which needs at least 3 algorithms and 2 data sets.

        Parameters
        ----------
        metric : str, optional
            A column of scores or costs; see `choose_metric` for the default.

        Returns
        -------
        Friedman
            The ``statistic`` and the ``pvalue`` of the hypothesis that all algorithms rank alike.
            For up to 10 data sets, the p-value is that of the permutation test.
        """
        return run_friedman_test(self.scores(metric))

    def pairwise(self, metric: str | None = None) -> pd.DataFrame:
        """Run Wilcoxon's signed-rank test on each pair of algorithms.

        Parameters
        ----------
        metric : str, optional
            A column of scores or costs; see `choose_metric` for the default.

        Returns
        -------
        DataFrame
            A row per pair, with the better-ranked algorithm as ``first``: its ``wins``, ``ties``
            and ``losses``, the mean ``difference`` with its 95% interval (``low``, ``high``), and
            the p-value before (``p``) and after (``p_holm``) Holm's correction.
        """
        scores = self.scores(metric)[self.ranking(metric).index]
        return statistics.compare_pairs(scores, self.choose_metric(metric))

    def select_best(self, by: str | None = None, *, per_dataset: bool = True) -> Comparison:
        """Keep each algorithm's best point of the grid, by its mean score over the seeds.

        Parameters
        ----------
        by : str, optional
            A column of scores or costs; see `choose_metric` for the default. An internal index
            shows what a user can reach, and a score against the reference is an upper bound.
        per_dataset : bool, default True
            If False, keep the one point that has the best mean over all data sets.

        Returns
        -------
        Comparison
            It has one entry for each algorithm. Its `results` have the columns ``setting`` and
            ``selected_by``, and its tables state how the settings were chosen.
        """
        FLAG.check("per_dataset", per_dataset)
        selection = Selection(self.choose_metric(by), per_dataset)
        statistics.compute_score_table(self.results, selection.metric)  # raises if none is scored
        runs = tuning.select_best_runs(self._runs, self.results, *selection)
        return Comparison(self.plan._replace(runs=runs), self._records, selection=selection)

    def summarize_ablation(self, metric: str | None = None) -> pd.DataFrame:
        """Summarize the grid by stage or parameter, averaging over the values of the others.

        Parameters
        ----------
        metric : str, optional
            A column of scores or costs; see `choose_metric` for the default.

        Returns
        -------
        DataFrame
            A row for each ``algorithm``, ``parameter`` and ``value``, best first, with the ``mean``
            score, its ``loss`` against the best value, and its ``mean_rank`` among the values.
        """
        return tuning.summarize_ablation(self._runs, self.results, self.choose_metric(metric))

    def to_latex(self, metric: str | None = None, *, digits: int = 3) -> str:
        """Format the scores as a LaTeX table, which needs the booktabs package.

        Parameters
        ----------
        metric : str, optional
            A column of scores or costs; see `choose_metric` for the default.
        digits : int, default 3
            The number of decimals.

        Returns
        -------
        str
            A row per data set with each algorithm's mean and standard deviation over the seeds,
            and the best in bold. The caption states the `notes`, and all names are escaped.
        """
        COUNT.check("digits", digits)
        return latex.format_table(self.results, self.choose_metric(metric), digits, self.notes)

    def report(self, path: str | PathLike[str], metric: str | None = None) -> None:
        """Write the ranking, the tests and the figures as a self-contained HTML file.

        Parameters
        ----------
        path : str or Path
            The file to write.
        metric : str, optional
            The column to rank by; see `choose_metric` for the default.
        """
        runs = self.results.assign(sample_labels=pd.Series(self.sample_labels, dtype=object))
        ablation = self.summarize_ablation(metric)
        write_report(path, self.plan, runs, self.choose_metric(metric), self.notes, ablation)
