"""The worker program: it reads batches of runs from standard input, and writes their records."""

import faulthandler
import gc
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from functools import lru_cache
from queue import SimpleQueue
from typing import Any, BinaryIO


def main() -> None:
    """Process requests until the parent closes the pipe or exits."""
    requests, replies = _move_standard_streams()
    faulthandler.enable(all_threads=False)
    request_queue = SimpleQueue[Any]()
    threading.Thread(target=_read_requests, args=(requests, request_queue), daemon=True).start()
    for reply in _process_requests(request_queue):
        pickle.dump(reply, replies)
        replies.flush()


def _process_requests(request_queue: SimpleQueue[Any]) -> Iterator[object]:
    """Yield the record of each run when it finishes, and None after each batch."""
    # Imported after the streams are moved, because an import may write to standard output.
    from coterie.experiments.journal import open_journal
    from coterie.experiments.processes import BATCH_SECONDS
    from coterie.experiments.records import Status, make_failure_record
    from coterie.experiments.runs import Task, limit_to_one_thread, run
    from coterie.registry.plugin_serialization import install_plugins

    gc.freeze()  # excludes garbage collection of the libraries' objects from the runs' times
    load_job = lru_cache(maxsize=1)(pickle.loads)
    with limit_to_one_thread():
        while True:
            plugins, journal, new_dataset, orders = request_queue.get()
            install_plugins(plugins)
            if new_dataset:
                dataset = pickle.loads(new_dataset)
            deadline = time.monotonic() + 2 * BATCH_SECONDS
            with open_journal(journal) as append_record:
                for key, job, seed in orders:
                    try:
                        record = run(Task(key, load_job(job), seed, dataset))
                    except Exception as error:  # the job's classes can't be imported here
                        record = make_failure_record(key, error)
                    if record["status"] == Status.OK:
                        append_record(record)
                    yield record
                    if time.monotonic() > deadline:  # the parent redistributes the remaining runs
                        break
            yield None


def _move_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes to private descriptors, as an algorithm may print, read input or fork."""
    requests, replies = os.dup(sys.stdin.fileno()), os.dup(sys.stdout.fileno())
    null_device = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_device, sys.stdin.fileno())
    os.dup2(null_device, sys.stdout.fileno())
    if hasattr(os, "register_at_fork"):  # a forked child must not keep the pipe open after a crash
        os.register_at_fork(after_in_child=lambda: os.dup2(null_device, replies))
    return os.fdopen(requests, "rb"), os.fdopen(replies, "wb")


def _read_requests(requests: BinaryIO, request_queue: SimpleQueue[Any]) -> None:
    try:
        while True:
            request_queue.put(pickle.load(requests))
    finally:
        os._exit(0)  # the parent is gone, so abort any run in progress


if __name__ == "__main__":
    main()
