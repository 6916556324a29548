"""Local execution of runs. An executor yields their records in order of completion."""

import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import groupby
from pathlib import Path

from attrs import evolve

from coterie.experiments.datasets import Dataset
from coterie.experiments.processes import BATCH_SECONDS, Pool
from coterie.experiments.records import Record
from coterie.experiments.runs import Order, Task, limit_to_one_thread, run
from coterie.registry.plugin_serialization import pack_plugins

type RecordStream = Generator[Record]


def run_in_current_process(tasks: Sequence[Task]) -> RecordStream:
    """Execute `tasks` sequentially, with no protection from a hang or a crash."""
    with limit_to_one_thread():
        for dataset, group in groupby(tasks, lambda task: task.dataset):
            dataset_copy = evolve(dataset)  # its caches are released with it
            yield from (run(task._replace(dataset=dataset_copy)) for task in group)


def run_in_subprocesses(
    tasks: Sequence[Task], n_processes: int, journal: Path | None
) -> RecordStream:
    """Execute `tasks` in worker processes, in batches that take about `BATCH_SECONDS` each."""
    pending = deque((task.dataset, task.order) for task in tasks)
    running: dict[Future[list[Record]], tuple[Dataset, list[Order], float]] = {}
    pool, threads = Pool(pack_plugins(), journal), ThreadPoolExecutor(n_processes)
    batch_size = 1.0
    try:
        while pending or running:
            while pending and len(running) < n_processes:
                dataset, orders = _pop_batch(pending, min(batch_size, len(pending) / n_processes))
                future = threads.submit(pool.run, dataset, orders)
                running[future] = dataset, orders, time.monotonic()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                (dataset, orders, start_time), records = running.pop(future), future.result()
                pending.extendleft((dataset, order) for order in reversed(orders[len(records) :]))
                batch_size = len(records) * BATCH_SECONDS / max(time.monotonic() - start_time, 1e-3)
                yield from records
    finally:
        pool.close()
        threads.shutdown(cancel_futures=True)


def _pop_batch(
    pending: deque[tuple[Dataset, Order]], batch_size: float
) -> tuple[Dataset, list[Order]]:
    """Pop at least one and at most `batch_size` consecutive orders that share a data set."""
    dataset, first = pending.popleft()
    orders = [first]
    while len(orders) + 1 <= batch_size and pending and pending[0][0] is dataset:
        orders.append(pending.popleft()[1])
    return dataset, orders
