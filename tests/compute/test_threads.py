import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.array
import pytest
from joblib import Parallel, delayed
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_info, threadpool_limits

import coterie
from coterie.compute import (
    map_chunks,
    map_items,
    using_threads,
    watching_progress,
)

POINTS = make_blobs(3000, 10, centers=4, random_state=0)[0]
NAMES = ["auto", "subtractive", "uniforce", "rock"]


def fit_labels(name, n_jobs=None):
    return coterie.make(name, n_jobs=n_jobs).fit_predict(POINTS).tolist()


def test_chunks_cover_the_range_in_order_even_when_nested():
    spans = map_chunks(lambda a, b: map_chunks(lambda c, d: (a + c, a + d), b - a, 2), 7, 4)
    assert spans == [[(0, 2), (2, 4)], [(4, 6), (6, 7)]]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_n_jobs_sets_the_number_of_threads(n_jobs):
    barrier = threading.Barrier(n_jobs, timeout=60)

    def wait_for_threads(_):
        barrier.wait()
        return threading.get_ident()

    with using_threads(n_jobs):
        assert len(set(map_items(wait_for_threads, range(8)))) == n_jobs


def test_an_interrupt_cancels_pending_items():
    started = []

    def raise_interrupt(item):
        started.append(item)
        raise KeyboardInterrupt

    with using_threads(2), pytest.raises(KeyboardInterrupt):
        map_items(raise_interrupt, range(1000))
    assert len(started) <= 2


def test_an_interrupt_wrapped_by_numba_is_unwrapped():
    wrapped = SystemError()
    wrapped.__cause__ = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt), using_threads(1):
        raise wrapped
    with pytest.raises(SystemError), using_threads(1):
        raise SystemError


def test_progress_is_reported_to_the_callback():
    reports = []
    with using_threads(1), watching_progress(lambda *report: reports.append(report)):
        map_items(abs, [1, 2], "Working")
    assert reports == [("Working", 1, 2), ("Working", 2, 2)]


def test_concurrent_fits_match_serial_fits_and_restore_blas_limits():
    serial = [fit_labels(name, n_jobs=1) for name in NAMES]
    before = threadpool_info()
    assert Parallel(2, prefer="threads")(delayed(fit_labels)(name, 2) for name in NAMES) == serial
    assert threadpool_info() == before


def test_blas_limit_is_restored_if_its_first_holder_exits_first():
    def get_limits():
        return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}

    first, second = using_threads(1), using_threads(1)
    with threadpool_limits(2), ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        # Each context is entered and exited by its own thread, which stays alive.
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert get_limits() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert get_limits() == {2}


def test_dask_predict_restores_blas_limits():
    model, before = coterie.make("subtractive").fit(POINTS), threadpool_info()
    model.predict(dask.array.from_array(POINTS, chunks=(200, -1))).compute(num_workers=4)
    assert threadpool_info() == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent_has():
    expected = [fit_labels(name) for name in NAMES]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(fit_labels, NAMES).get(timeout=120) == expected
