import time

import numba
import psutil
import pytest

import coterie
from coterie.experiments.profiling import Stopwatch
from coterie.registry.discovery import get_registry
from tests.experiments.doubles import Halves, read_logged_seeds

PLUGIN = """
import coterie

@coterie.hookimpl
def coterie_metrics():
    return {"n_rows": lambda run: len(run.labels)}
"""


N_FAST = 30


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return str(tmp_path_factory.mktemp("fits") / "log")


@pytest.fixture(scope="module")
def runs(tmp_path_factory, log):
    """One experiment with every kind of failure, as starting processes is slow."""
    plugin = tmp_path_factory.mktemp("plugin") / "counting.py"
    plugin.write_text(PLUGIN)
    get_registry.cache_clear()
    coterie.load_plugin(plugin)
    coterie.register("test", "always", lambda a, b, rng: True)
    fast = [(f"fast {n}", Halves(log=log, n_clusters=n)) for n in range(N_FAST)]
    algorithms = {
        **{action: Halves(action) for action in ("run_forever", "raise_error", "write_to_stdout")},
        "registered": {"name": "uniforce-paper", "test": "always"},
        **dict(fast[:10]),
        "read_null_pointer": Halves("read_null_pointer"),
        **dict(fast[10:]),
        "kill_process": Halves("kill_process"),
    }
    before = set(psutil.Process().children())
    results = coterie.compare(algorithms, "blobs", time_limit=1, n_jobs=2).results
    assert set(psutil.Process().children()) <= before
    get_registry.cache_clear()
    return results.set_index("algorithm")


@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [
        ("raise_error", "error", "RuntimeError: <b>fit failed</b>"),
        ("run_forever", "timeout", "Stopped at the time limit in prefixmatch"),
        ("read_null_pointer", "crashed", "(Segmentation fault) in string_at"),
        ("kill_process", "crashed", "exited with code 3"),
    ],
)
def test_failed_run_records_its_cause(runs, name, status, reason):
    assert runs.loc[name, "status"] == status
    assert reason in runs.loc[name, "error"]
    assert f'"action": "{name}"' in runs.loc[name, "recipe"]


def test_other_runs_match_runs_in_the_current_process(runs):
    local = coterie.compare(Halves(), "blobs", isolate=False).results
    assert runs.loc["write_to_stdout", ["status", "ari"]].tolist() == ["ok", local.loc[0, "ari"]]


def test_crash_in_a_batch_neither_fails_nor_repeats_other_runs(runs, log):
    assert runs.filter(like="fast", axis=0)["status"].tolist() == ["ok"] * N_FAST
    assert len(read_logged_seeds(log)) == N_FAST


def test_workers_have_registered_stages_and_plugin_files(runs):
    assert runs.loc["registered", ["error", "k", "n_rows"]].tolist() == ["", 1, 300]


def test_stopwatch_pauses_while_numba_compiles(monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def compile_slowly():
        pass

    @numba.extending.overload(compile_slowly)
    def advance_clock():
        clock[0] = 100
        return lambda: None

    with Stopwatch(None).running() as watch:
        clock[0] = 3
        numba.njit(lambda: compile_slowly())()
        clock[0] += 4
    assert (watch.seconds, watch.paused_seconds) == (7, 97)
