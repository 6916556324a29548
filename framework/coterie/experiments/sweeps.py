"""`sweep`: parameter selection without reference labels."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import pandas as pd
from attrs import evolve, field, frozen
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes

from coterie.base.capabilities import get_capabilities
from coterie.errors import DataError, ParameterError
from coterie.experiments.candidates import Candidate, list_true_k_params, make_candidates
from coterie.experiments.datasets import Dataset, RawData
from coterie.experiments.estimators import adapt_to_distances, make_estimator, make_seeder
from coterie.experiments.planning import make_plan
from coterie.experiments.records import RUN_COLUMNS, Status, describe_noise_policy
from coterie.experiments.runner import Runner
from coterie.experiments.runs import Job
from coterie.experiments.scoring import Metric, find_metrics, resolve_metrics
from coterie.experiments.sources import load_dataset
from coterie.parameters import COUNT, NONE, is_auto
from coterie.tables import TableClusterer
lazy from coterie.experiments.plots import plot_sweep

MAX_QUOTED_MESSAGES = 3  # of the runs' errors and notes, when no value can be chosen


@frozen(eq=False)
class Sweep:
    """The result of `coterie.sweep`.

    Attributes
    ----------
    table : DataFrame
        A row for each point of the grid: its parameters, k, the scores, and whether it was chosen.
    score : str
        The column that the choice maximizes.
    k_range : (int, int or None)
        The minimum and maximum number of clusters of the choice.
    noise : str
        How the rows labeled -1 were scored.
    """

    table: pd.DataFrame = field(repr=False)
    score: str
    k_range: tuple[int, int | None]
    noise: str
    _candidates: list[Candidate] = field(repr=False)
    _dataset: Dataset = field(repr=False)
    _raw_data: RawData = field(repr=False)

    @property
    def parameters(self) -> list[str]:
        """The columns of the parameters that vary."""
        return list(self.table.columns[: len(self._candidates[0].point)])

    @property
    def best_params(self) -> dict[str, Any]:
        """The chosen parameter values; the first in the grid if scores are tied."""
        return self._best.point

    @cached_property
    def best_model(self) -> TableClusterer:
        """The chosen model. It takes raw rows, and has its algorithm's fitted attributes."""
        estimator = self._best.estimator
        return self._raw_data.fit_model(make_seeder(estimator)(_get_seed(estimator)))

    @property
    def notes(self) -> list[str]:
        """How the data was read and prepared for the successful runs, and any noise was scored."""
        notes = list(self._dataset.notes)
        for candidate in compress(self._candidates, self.table["status"] == Status.OK):
            notes += self._dataset.prepare(get_capabilities(candidate.estimator)).notes
        if self.table["unclustered"].any():
            notes.append(describe_noise_policy(self.noise))
        return list(dict.fromkeys(notes))

    def plot(self, axes: Iterable[Axes] | None = None) -> list[Axes]:
        """Plot k and the score against the first parameter.

        Parameters
        ----------
        axes : two Axes, optional
            By default, those of a new pyplot figure.

        Returns
        -------
        list of Axes
        """
        if axes is None:
            axes = pyplot.subplots(2, sharex=True, layout="constrained")[1]
        return plot_sweep(self, list(axes))

    @property
    def _best(self) -> Candidate:
        if not self.table["chosen"].any():
            min_k, max_k = self.k_range
            messages = (self.table["error"] + self.table["notes"]).unique()[:MAX_QUOTED_MESSAGES]
            reasons = "".join(f" {message}" for message in messages if message)
            raise DataError(
                f"No value has a {self.score} with {min_k} to {max_k or 'any number of'} clusters; "
                f"k was {self.table['k'].dropna().tolist()}. Try other values.{reasons}"
            )
        return self._candidates[self.table["chosen"].argmax()]


def sweep(
    algorithm: Any,
    data: Any,
    grid: Mapping[str, Any],
    *,
    score: str | Metric = "silhouette",
    k_range: tuple[int, int | None] = (2, None),
    label: str | None = None,
    preprocess: Any = "auto",
    noise: str = "singletons",
    **options: Any,
) -> Sweep:
    """Fit an algorithm at each point of a grid, and choose the best without reference labels.

    Parameters
    ----------
    algorithm, data, label
        One algorithm and one data set, as `compare` takes them. Any reference labels are scored
        against in the table, and hidden from `score`.
    grid : dict of lists
        The values of each parameter.
    score : str or function, default "silhouette"
        A metric that needs no reference labels, such as "calinski-harabasz".
    k_range : (int, int or None), default (2, None)
        The minimum and maximum number of clusters that may be chosen.
    preprocess : name, transformer or list of them, default "auto"
        As in `compare`. With "auto", an algorithm that applies a fixed scaling itself is scored
        under that scaling, so on the distances that it used.
    noise : {"singletons", "cluster", "nearest"}, default "singletons"
        How the rows labeled -1 are scored, as in `compare`.
    **options
        `compare`'s ``isolate``, ``time_limit``, ``n_jobs``, ``client`` and ``folder``. Runs are
        made in this process unless one of the first four is given.

    Returns
    -------
    Sweep

    Examples
    --------
    >>> sweep("kmeans", "moons", {"n_clusters": [1, 2, 3]}).best_params
    {'n_clusters': 2}
    """
    min_k, max_k = k_range
    COUNT.check("The minimum of k_range", min_k)
    (COUNT | NONE).check("The maximum of k_range", max_k)
    estimator = make_estimator(algorithm)
    candidates = make_candidates([estimator], grid)
    if not candidates[0].point:
        raise ParameterError("A sweep needs at least two values of a parameter.")
    if any(list_true_k_params(candidate.estimator) for candidate in candidates):
        raise ParameterError(
            "A sweep chooses without reference labels, so it can't use the true k."
        )
    (name,) = resolve_metrics([score])
    runner = Runner(**{"isolate": bool(options.keys() & {"time_limit", "n_jobs"}), **options})
    job = Job(None, find_metrics([score]), name, runner.effective_time_limit, noise)
    dataset, raw_data = load_dataset(data, label=label, preprocess=preprocess)
    if dataset.is_precomputed:  # `best_model` must take the distances too
        candidates = [c._replace(estimator=adapt_to_distances(c.estimator)) for c in candidates]
    fixed_scaling = get_capabilities(estimator).fixed_scaling
    if fixed_scaling and is_auto(dataset.preparation.preprocess):
        dataset = evolve(dataset, scoring_scale=fixed_scaling)
    results = runner.run(*make_plan(candidates, [dataset], [_get_seed(estimator)], job)).results

    scores = results[name].where(results["k"].astype(float).between(min_k, max_k or float("inf")))
    chosen = results.index == (scores.idxmax() if scores.notna().any() else -1)
    names = {f"param_{param}": param for param in candidates[0].point if param not in results}
    table = results.drop(columns=list(RUN_COLUMNS)).rename(columns=names).assign(chosen=chosen)
    return Sweep(table, name, k_range, noise, candidates, dataset, raw_data)


def _get_seed(estimator: Any) -> int:
    """Return the integer ``random_state`` of `estimator`, or else 0."""
    seed = getattr(estimator, "random_state", 0)
    return seed if isinstance(seed, int) else 0
