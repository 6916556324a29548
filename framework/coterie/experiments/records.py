"""The stored form of an experiment and its runs. A change here needs a directory migration."""

from enum import StrEnum
from typing import Any, NamedTuple

# A line of the journal: columns of the results table, and also the run's "key", its "scores"
# by metric, the "labels" of the sampled rows, and, if it failed, its "time_limit".
type Record = dict[str, Any]

# In the results table, the grid's parameters follow RUN_COLUMNS, and the metrics COUNT_COLUMNS.
RUN_COLUMNS = ("dataset", "algorithm", "seed", "true_k")
SIZE_COLUMNS = ("k", "unclustered")
COUNT_COLUMNS = ("n_rows", "n_features", "n_fitted")  # a metric of the same name replaces one
COSTS = ("seconds", "peak_mb")  # the columns in which lower is better
TEXT_COLUMNS = ("status", "error", "notes", "recipe")
COLUMNS = (*RUN_COLUMNS, *SIZE_COLUMNS, *COSTS, *TEXT_COLUMNS)

NOISE_POLICIES = {
    "singletons": "each row labeled -1 is scored as a cluster of its own",
    "cluster": "the rows labeled -1 are scored as one cluster",
    "nearest": "each row labeled -1 is scored in the cluster of the nearest clustered row",
}


class Plan(NamedTuple):
    """The definition of an experiment, as JSON values."""

    packages: dict[str, str]
    metrics: list[str]
    datasets: list[dict[str, Any]]
    runs: list[dict[str, Any]]
    """For each run, its "key", its `RUN_COLUMNS`, the grid's "params", and its "family": the
    algorithm's name without those parameters."""
    pictures: dict[str, dict[str, Any]]
    """For each data set, the "x", "y" and "reference" class of each sampled row."""
    noise: str = "singletons"
    """A key of `NOISE_POLICIES`."""


class Status(StrEnum):
    """The outcome of a run."""

    OK = "ok"
    ERROR = "error"
    TIMEOUT = "timeout"
    CRASHED = "crashed"


def describe_noise_policy(policy: str) -> str:
    """Return a sentence that names and defines `policy`."""
    return f"Noise policy: {policy} ({NOISE_POLICIES[policy]})."


def make_failure_record(key: str, error: BaseException) -> Record:
    """Return the record of the run `key`, which raised `error`."""
    return {"key": key, "status": Status.ERROR, "error": f"{type(error).__name__}: {error}"}
