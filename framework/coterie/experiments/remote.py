"""Execution of runs on a Dask cluster. This module requires the `dask` extra."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from uuid import uuid4

from distributed import Client, Future, KilledWorker, as_completed

from coterie.experiments.datasets import Dataset
from coterie.experiments.executors import RecordStream
from coterie.experiments.processes import Pool
from coterie.experiments.records import Record, Status
from coterie.experiments.runs import Order, Task
from coterie.registry.plugin_serialization import pack_plugins

_pools_by_session: dict[str, Pool] = {}


def run_on_dask(tasks: Sequence[Task], client: Client) -> RecordStream:
    """Execute `tasks` on a cluster, in subprocesses that isolate timeouts and crashes."""
    session = uuid4().hex
    with warnings.catch_warnings():
        # The scheduler can recompute submitted data; scattered data is lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        plugins = client.submit(bytes, pack_plugins(), pure=False)
        datasets = dict.fromkeys(task.dataset for task in tasks)
        dataset_futures = {
            dataset: client.submit(_store_dataset, dataset, pure=False) for dataset in datasets
        }
    futures = client.map(
        _run_in_dask_worker,
        [dataset_futures[task.dataset] for task in tasks],
        [task.order for task in tasks],
        plugins=plugins,
        session=session,
        pure=False,
    )
    keys = {future: task.key for future, task in zip(futures, tasks, strict=True)}
    try:
        for completed in as_completed(futures, loop=client.loop).batches():
            killed = [future for future in completed if _is_worker_killed(future)]
            for future in killed:
                cause = str(future.exception())
                yield {"key": keys[future], "status": Status.CRASHED, "error": cause}
            yield from client.gather([future for future in completed if future not in killed])
    finally:
        with suppress(OSError, RuntimeError):  # the cluster and its processes have stopped
            client.cancel(futures)
            client.run(_close_pool, session, on_error="ignore")


def _is_worker_killed(future: Future) -> bool:
    return future.status == "error" and isinstance(future.exception(), KilledWorker)


def _store_dataset(dataset: Dataset) -> Dataset:
    return dataset


def _run_in_dask_worker(dataset: Dataset, order: Order, plugins: bytes, session: str) -> Record:
    return _pools_by_session.setdefault(session, Pool(plugins)).run(dataset, [order])[0]


def _close_pool(session: str) -> None:
    # The closed pool stays registered, so that it rejects a canceled task that starts late.
    _pools_by_session.setdefault(session, Pool(b"")).close()
