"""The experiment directory: its plan, the journal of finished runs, and the results table."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout

from coterie.errors import DataError, ParameterError
from coterie.experiments.candidates import format_settings
from coterie.experiments.comparison import Comparison
from coterie.experiments.journal import close_last_line, open_journal, read_journal
from coterie.experiments.records import Plan, Record
from coterie.io.atomic import write_atomically

FORMAT = "coterie-experiment"
FORMAT_VERSION = 2
PLAN, JOURNAL, RESULTS, REPORT = "experiment.json", "runs.jsonl", "results.csv", "report.html"
LOCK = ".lock"


def _migrate_from_format_1(plan: dict[str, Any], records: dict[str, Record]) -> None:
    """Add the noise policy that format 1 implied, and each run's family. Sizes stay unknown."""
    plan["noise"] = "cluster"
    for dataset in plan["datasets"]:
        dataset["features"] = None
    for run in plan["runs"]:
        settings = f" {format_settings(run['params'])}".rstrip()
        run["family"] = run["algorithm"].replace(settings, "")


# For each older format version, the function that updates the plan's JSON object and the records
# in place to the next version. It must be idempotent: an interrupted resume applies it again.
MIGRATIONS: dict[int, Callable[[dict[str, Any], dict[str, Record]], None]] = {
    1: _migrate_from_format_1
}


def open_comparison(folder: str | PathLike[str]) -> Comparison:
    """Load the finished runs of an experiment, without its data sets or plugins.

    Parameters
    ----------
    folder : str or Path
        The experiment directory, as passed to `compare`. It is not modified.

    Returns
    -------
    Comparison
    """
    plan, records, _ = _read_directory(Path(folder))
    return Comparison(plan, records)


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory`, and exclude other experiments from it until the block or process ends."""
    directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(directory / LOCK).acquire(blocking=False)
    except Timeout:
        raise ParameterError(
            f"Another experiment is running in {directory}. Wait for it, or use another directory."
        ) from None
    with lock:
        yield


def start_experiment(directory: Path, plan: Plan) -> dict[str, Record]:
    """Write `plan` to a new or existing experiment directory, and return the earlier records."""
    _reject_overwrite(directory, plan)
    records: dict[str, Record] = {}
    if (directory / PLAN).exists():
        _, records, version = _read_directory(directory)
        close_last_line(directory / JOURNAL)
        if version < FORMAT_VERSION:  # a key's latest record supersedes its older ones
            with open_journal(directory / JOURNAL) as append_record:
                for record in records.values():
                    append_record(record)
    with write_atomically(directory / PLAN) as temporary_path:
        stored = {"format": FORMAT, "format_version": FORMAT_VERSION, **plan._asdict()}
        lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in stored.items())
        temporary_path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    for stale_file in (RESULTS, REPORT):  # they describe the previous plan
        (directory / stale_file).unlink(missing_ok=True)
    return records


def _read_directory(directory: Path) -> tuple[Plan, dict[str, Record], int]:
    """Return the plan and the records in the current format, and the stored format version."""
    try:
        stored = json.loads((directory / PLAN).read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']!r}, not {FORMAT!r}")
        if (version := stored["format_version"]) <= FORMAT_VERSION:
            records = read_journal(directory / JOURNAL)
            for from_version in range(version, FORMAT_VERSION):
                MIGRATIONS[from_version](stored, records)
            return Plan(*(stored[name] for name in Plan._fields)), records, version
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(
            f"{directory} holds no readable experiment ({PLAN}: {error}). Use another directory."
        ) from None
    raise DataError(f"{directory} was written by a newer coterie. Upgrade coterie to open it.")


def _reject_overwrite(directory: Path, plan: Plan) -> None:
    """Raise a `ParameterError` if the experiment would overwrite a file that it didn't write."""
    if (directory / RESULTS).resolve() in {Path(data["file"]).resolve() for data in plan.datasets}:
        raise ParameterError(
            f"{directory / RESULTS} is among the data sets. Use another directory."
        )
    existing = [name for name in (JOURNAL, RESULTS, REPORT) if (directory / name).exists()]
    if existing and not (directory / PLAN).exists():
        raise ParameterError(
            f"{directory / existing[0]} is not from an experiment, and would be overwritten. "
            "Use another directory."
        )
