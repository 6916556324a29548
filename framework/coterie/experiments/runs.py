"""One run: fit an estimator to a data set, measure the fit, and score the labels."""

import json
import pickle
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from attrs import evolve, field, frozen
from threadpoolctl import threadpool_limits

from coterie.arrays import Data, Ints
from coterie.base.capabilities import Capabilities, get_capabilities
from coterie.compute import count_clusters, using_threads
from coterie.errors import ParameterError
from coterie.experiments.candidates import list_true_k_params
from coterie.experiments.datasets import Dataset
from coterie.experiments.estimators import make_seeder
from coterie.experiments.fingerprints import describe
from coterie.experiments.profiling import MemoryWatch, Stopwatch
from coterie.experiments.records import NOISE_POLICIES, Record, Status, make_failure_record
from coterie.experiments.scoring import Metric, Outcome, apply_noise_policy, score
from coterie.parameters import OneOf
from coterie.recipes import recipe
from coterie.tables.fitting import fit_labels

# Each metric's value, or the reason why it has none.
type Scores = dict[str, float | str]
# The serialized form of a run: its key, its pickled job and its seed.
type Order = tuple[str, bytes, int]


@frozen(eq=False)
class Job:
    """The settings that runs share across seeds. `blind_metric` gets no reference labels."""

    estimator: Any
    metrics: Mapping[str, Metric]
    blind_metric: str | None
    time_limit: float | None
    noise: str = field(validator=OneOf(*NOISE_POLICIES))

    @cached_property
    def pickled(self) -> bytes:
        """The job, serialized for a worker process."""
        try:
            return bytes(cloudpickle.dumps(self))
        except (pickle.PicklingError, TypeError) as error:
            raise ParameterError(
                f"{self.estimator!r} or a metric can't be sent to another process ({error}). "
                "Pass isolate=False to run it in this one."
            ) from error

    @cached_property
    def capabilities(self) -> Capabilities:
        """The capabilities of the estimator."""
        return get_capabilities(self.estimator)

    @cached_property
    def true_k_params(self) -> list[str]:
        """The parameters of the estimator that take the number of reference classes."""
        return list_true_k_params(self.estimator)

    @cached_property
    def make_seeded(self) -> Callable[[int], Any]:
        """A function that returns an unfitted estimator with a given seed."""
        return make_seeder(self.estimator)


class Task(NamedTuple):
    """A pending run."""

    key: str
    job: Job
    seed: int
    dataset: Dataset

    @property
    def order(self) -> Order:
        """The serialized run, without its data set."""
        return self.key, self.job.pickled, self.seed


class Fit(NamedTuple):
    """A fitted model, its labels, and the time and memory of the fit."""

    model: Any
    labels: Ints
    seconds: float
    compile_seconds: float
    added_bytes: int


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Limit every library to one thread, so that times and rounding don't depend on the load."""
    with threadpool_limits(1), using_threads(1):
        yield


def run(task: Task) -> Record:
    """Execute `task` and return its record. The process exits if the time limit is exceeded."""
    key, job, _, dataset = task
    try:
        with (
            warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught,
            Stopwatch(job.time_limit).running() as watch,
        ):
            features, preparation_notes = dataset.prepare(job.capabilities)
            fit, scores = _select_best_scores(list(_fit_and_score(task, features, watch)))
    except (Exception, SystemExit) as error:
        return make_failure_record(key, error)
    messages = (str(w.message) for w in caught if w.category is not FutureWarning)
    notes = [*preparation_notes, *dict.fromkeys(messages)]
    notes += [f"No {name}: {reason}." for name, reason in scores.items() if isinstance(reason, str)]
    return {
        "key": key,
        "status": Status.OK.value,
        "k": count_clusters(fit.labels),
        "unclustered": int(np.count_nonzero(fit.labels < 0)) / len(fit.labels),
        "n_fitted": _count_fitted_rows(fit),
        "scores": {name: value for name, value in scores.items() if not isinstance(value, str)},
        "seconds": fit.seconds,
        "peak_mb": (dataset.n_bytes + fit.added_bytes) / 1e6,
        "notes": " ".join(notes),
        "recipe": format_recipe(fit.model),
        "labels": fit.labels[dataset.sample].tolist(),
    }


def format_recipe(model: Any) -> str:
    """Return the recipe of `model` as JSON, or a description if it has unregistered parts."""
    try:
        return json.dumps(recipe(model), default=describe)
    except ValueError:
        return json.dumps(describe(model))


def _fit_and_score(task: Task, features: Data, watch: Stopwatch) -> Iterator[tuple[Fit, Scores]]:
    """Yield the scores against each reference labeling, with a fit for each true k if needed."""
    _, job, seed, dataset = task
    groups: Mapping[int, Sequence[Ints | None]] = dataset.references_by_k
    if not job.true_k_params:
        groups = {0: [*dataset.references] or [None]}
    for k, references in groups.items():
        params = dict.fromkeys(job.true_k_params, k)
        fit = _measure_fit(job.make_seeded(seed).set_params(**params), features, watch)
        if fit.compile_seconds > fit.seconds:  # measure again without the compiler's memory
            fit = _measure_fit(job.make_seeded(seed).set_params(**params), features, watch)
        scored_labels = apply_noise_policy(fit.labels, job.noise, dataset)
        for reference in references:
            outcome = Outcome(fit.model, fit.labels, scored_labels, reference, dataset)
            yield fit, _compute_scores(job, outcome)


def _select_best_scores(results: list[tuple[Fit, Scores]]) -> tuple[Fit, Scores]:
    """Return the fit with the highest ARI, and each metric's highest value in `results`."""

    def get_sort_key(value: float | str) -> float:
        return -np.inf if isinstance(value, str) else value

    fit, scores = max(results, key=lambda result: get_sort_key(result[1]["ari"]))
    return fit, {name: max((s[name] for _, s in results), key=get_sort_key) for name in scores}


def _count_fitted_rows(fit: Fit) -> int:
    """Return the size of the sample that the model was fitted on, or else the number of rows."""
    model = fit.model[-1] if hasattr(fit.model, "named_steps") else fit.model
    indices = getattr(model, "sample_indices_", None)
    return len(fit.labels if indices is None else indices)


def _measure_fit(model: Any, features: Data, watch: Stopwatch) -> Fit:
    features = features.copy()  # an estimator may modify its input
    with MemoryWatch() as memory:
        start_time, paused_before = watch.read()
        labels = fit_labels(model, features)
        end_time, paused = watch.read()
    return Fit(model, labels, end_time - start_time, paused - paused_before, memory.bytes)


def _compute_scores(job: Job, outcome: Outcome) -> Scores:
    blind_outcome = evolve(outcome, reference=None)
    return {
        name: score(metric, blind_outcome if name == job.blind_metric else outcome)
        for name, metric in job.metrics.items()
    }
