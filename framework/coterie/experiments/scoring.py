"""The input of a metric, and the lookup of metrics by name."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen

from coterie.arrays import Data, Floats, Ints
from coterie.base.capabilities import get_capabilities
from coterie.errors import DataError, ParameterError
from coterie.experiments.datasets import Dataset
from coterie.experiments.records import COLUMNS
from coterie.metrics import Contingency
from coterie.registry.discovery import get_registry


@frozen(eq=False)
class Outcome:
    """A finished run. A metric takes an `Outcome` and returns a score for which higher is better.

    If the metric raises, the score is empty and the message is added to the run's notes.

    Attributes
    ----------
    model : estimator
        The algorithm, fitted on `features`.
    labels : int array
        Each row's cluster, or -1.
    scored_labels : int array
        `labels` under the experiment's noise policy. A row that is still -1 counts as alone.
    reference : int array or None
        Each row's reference class, or -1 where it has none.
    """

    model: Any
    labels: Ints
    scored_labels: Ints
    reference: Ints | None
    _dataset: Dataset = field(repr=False)

    @property
    def features(self) -> Data:
        """The prepared data that `model` was fitted on."""
        return self._dataset.prepare(get_capabilities(self.model)).features

    @property
    def n_features(self) -> int:
        """The number of columns or items in the data set."""
        return self._dataset.n_features

    @property
    def points(self) -> Floats:
        """The data as a matrix prepared for a numeric algorithm, the same in every run on it."""
        if self._dataset.is_precomputed:
            raise DataError("it needs features, and the data set is a matrix of distances")
        return self._dataset.points

    @property
    def sample(self) -> Ints:
        """The indices of at most 2,000 rows, the same in every run on this data."""
        return self._dataset.sample

    @property
    def distances(self) -> Floats:
        """The distance matrix of the rows in `sample`, under the data set's similarity."""
        return self._dataset.distances

    @cached_property
    def contingency(self) -> Contingency:
        """The table of reference classes by clusters, over the rows that have a class."""
        if self.reference is None:
            raise DataError("it needs reference labels")
        has_class = self.reference >= 0
        return Contingency.from_labels(self.reference[has_class], self.scored_labels[has_class])


def apply_noise_policy(labels: Ints, policy: str, dataset: Dataset) -> Ints:
    """Return `labels` with the noise rows reassigned as `NOISE_POLICIES` describes `policy`."""
    if policy == "singletons" or not (is_noise := labels < 0).any():
        return labels
    if policy == "cluster" or is_noise.all():
        return np.where(is_noise, labels.max(initial=-1) + 1, labels)
    donors = np.arange(len(labels))
    donors[is_noise] = dataset.find_nearest(donors[is_noise], donors[~is_noise])
    return labels[donors]


type Metric = Callable[[Outcome], float]
type MetricSpecs = Iterable[str | Metric] | Mapping[str, Metric] | str

DEFAULT_METRICS = ("ari", "ami", "nmi", "silhouette")


def find_metrics(extra: MetricSpecs) -> dict[str, Metric]:
    """Return the default metrics, those of plugins, and the `extra` names or functions."""
    entries = get_registry().get_entries("metric")
    plugin_metrics = [entry.name for entry in entries if entry.package != "coterie"]
    metrics = resolve_metrics([*DEFAULT_METRICS, *plugin_metrics]) | resolve_metrics(extra)
    if reserved := sorted(metrics.keys() & set(COLUMNS)):
        raise ParameterError(
            f"The results already use the name {reserved[0]!r}. Rename the metric."
        )
    return metrics


def resolve_metrics(specs: MetricSpecs) -> dict[str, Metric]:
    """Return the metrics of `specs`, keyed by their column names."""
    if isinstance(specs, Mapping):
        return dict(specs)
    return dict(
        (spec, get_registry().find(spec, "metric").factory)
        if isinstance(spec, str)
        else (spec.__name__, spec)
        for spec in ([specs] if isinstance(specs, str) else specs)
    )


def score(metric: Metric, outcome: Outcome) -> float | str:
    """Return the finite score of `outcome`, or else the reason why there is none."""
    try:
        value = float(metric(outcome))
    except DataError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return value if math.isfinite(value) else f"it is {value}"
