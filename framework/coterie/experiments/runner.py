"""Executing the runs of an experiment that its directory has no result for."""

from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import joblib
from attrs import field, frozen

from coterie.base.clusterer import SHARED_RULES
from coterie.compute import report_progress
from coterie.experiments import executors
from coterie.experiments.comparison import Comparison
from coterie.experiments.directory import (
    JOURNAL,
    RESULTS,
    lock_directory,
    start_experiment,
)
from coterie.experiments.journal import open_journal
from coterie.experiments.records import Plan, Record, Status
from coterie.experiments.runs import Task, format_recipe
from coterie.io.output import write_frame
from coterie.parameters import FLAG, NONE, POSITIVE
lazy from coterie.experiments.remote import run_on_dask

if TYPE_CHECKING:
    from distributed import Client

TIME_LIMIT = 600.0  # seconds; long enough for any interactive use on a laptop


@frozen
class Runner:
    """The execution settings of an experiment. `compare` documents them."""

    time_limit: float | None = field(default=TIME_LIMIT, validator=POSITIVE | NONE)
    directory: str | PathLike[str] | None = field(default=None, alias="folder")
    n_jobs: int | None = field(default=None, validator=SHARED_RULES["n_jobs"])
    client: Client | None = None
    isolate: bool = field(default=True, validator=FLAG)

    @property
    def effective_time_limit(self) -> float | None:
        """The time limit, or None for runs in this process, where it can't be enforced."""
        return self.time_limit if self.isolate or self.client is not None else None

    def run(self, plan: Plan, tasks: dict[str, Task]) -> Comparison:
        """Execute the `tasks` that have no reusable record, and return the results of all."""
        records: dict[str, Record] = {}
        if self.directory is None:
            self._run_pending(records, tasks, None)
            return Comparison(plan, records)
        with lock_directory(directory := Path(self.directory).absolute()):
            previous = start_experiment(directory, plan)
            records = {key: previous[key] for key in tasks if self._is_reusable(previous.get(key))}
            n_reused = sum(run["key"] in records for run in plan.runs)
            try:
                self._run_pending(records, tasks, directory / JOURNAL)
            finally:
                comparison = Comparison(plan, records, n_reused=n_reused)
                write_frame(comparison.results, directory / RESULTS)
        return comparison

    def _run_pending(
        self, records: dict[str, Record], tasks: dict[str, Task], journal: Path | None
    ) -> None:
        pending = [task for key, task in tasks.items() if key not in records]
        workers_write_journal = self.isolate and self.client is None
        with (
            open_journal(journal) as append_record,
            closing(self._execute(pending, journal)) as stream,
        ):
            report_progress("runs", len(records), len(tasks))
            for record in stream:
                key, job, seed, _ = tasks[record["key"]]
                if has_failed := record["status"] != Status.OK:
                    recipe = format_recipe(job.make_seeded(seed))
                    record |= {"recipe": recipe, "time_limit": self.time_limit}
                if has_failed or not workers_write_journal:
                    append_record(record)
                records[key] = record
                report_progress("runs", len(records), len(tasks))

    def _is_reusable(self, record: Record | None) -> bool:
        """Return whether `record` is final. Errors and crashes may be transient, so are retried."""
        if record and record["status"] == Status.TIMEOUT:
            return self.time_limit is not None and self.time_limit <= record["time_limit"]
        return record is not None and record["status"] == Status.OK

    def _execute(self, tasks: Sequence[Task], journal: Path | None) -> executors.RecordStream:
        if self.client is not None:
            return run_on_dask(tasks, self.client)
        if not self.isolate:
            return executors.run_in_current_process(tasks)
        n_processes = joblib.effective_n_jobs(self.n_jobs or -1)
        return executors.run_in_subprocesses(tasks, n_processes, journal)
