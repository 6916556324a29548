"""Reading and writing tables, against the libraries that parse them."""

from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.io import arff, loadmat

from coterie.tables import read_table, write_clusters
from tests.benchmarks.harness import Result, measure_peak_megabytes, measure_seconds, run
from tests.io.writers import MATRIX_WRITERS, TABLE_WRITERS

N_ROWS = 1_000_000
MAX_XLS_ROWS = 65_535
N_ODS_ROWS = 20_000  # odfpy takes minutes and gigabytes to write more
MIXED = "an id, 3 numbers and 2 categories"


def make_numbers(n_rows, n_columns=8):
    values = np.random.default_rng(0).normal(size=(n_rows, n_columns)).round(5)
    return pd.DataFrame(values).add_prefix("x")


def make_customers(n_rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"C{number:07}" for number in range(n_rows)],
            "age": rng.integers(18, 90, n_rows),
            "spend": rng.gamma(2, 300, n_rows).round(2),
            "visits": rng.poisson(4, n_rows),
            "plan": rng.choice(["Basic", "Plus", "Pro"], n_rows),
            "city": rng.choice(["Oslo", "Zürich", "Porto", "Leeds"], n_rows),
        }
    )


@contextmanager
def write_temporary_file(content):
    with TemporaryDirectory() as directory:
        (path := Path(directory, "table")).write_bytes(content)
        yield path


def write_temporary_csv(frame):
    return write_temporary_file(TABLE_WRITERS["csv"](frame))


def compare_readers(name, frame, description, peer_name, read_peer):
    with write_temporary_file((TABLE_WRITERS | MATRIX_WRITERS)[name](frame)) as path:
        ours, peer = (
            measure_seconds(lambda: read_table(path)),
            measure_seconds(lambda: read_peer(path)),
        )
    workload = f"Read {name}, {len(frame):,} rows of {description}"
    return Result(
        workload, f"{ours:.3g} s", f"{peer_name} {peer:.3g} s", f"{ours / peer:.2f}x its time"
    )


def read_numbers():
    yield compare_readers("csv", make_numbers(N_ROWS), "8 numbers", "pandas", pd.read_csv)


def read_mixed():
    yield compare_readers("csv", make_customers(N_ROWS), MIXED, "pandas", pd.read_csv)


def read_wide():
    yield compare_readers("csv", make_numbers(60, 8000), "8,000 numbers", "pandas", pd.read_csv)


def read_json():
    frame = make_customers(N_ROWS)
    yield compare_readers("json records", frame, MIXED, "pandas", pd.read_json)
    yield compare_readers("json lines", frame, MIXED, "pandas", partial(pd.read_json, lines=True))


def read_arrays():
    frame = make_numbers(N_ROWS)
    yield compare_readers("npy", frame, "8 numbers", "NumPy", np.load)
    yield compare_readers("npz", frame, "8 numbers", "NumPy", lambda path: np.load(path)["X"])
    yield compare_readers("mat", frame, "8 numbers", "SciPy", lambda path: loadmat(str(path)))


def read_arff():
    yield compare_readers("arff", make_numbers(N_ROWS), "8 numbers", "SciPy", arff.loadarff)


def read_workbooks():
    read_peer = partial(pd.read_excel, engine="calamine")
    for name, n_rows in [("xls", MAX_XLS_ROWS), ("ods", N_ODS_ROWS)]:
        yield compare_readers(
            name, make_customers(n_rows), MIXED, "pandas with calamine", read_peer
        )


def read_and_write(path):
    table = read_table(path)
    write_clusters(table, np.zeros(len(table.frame), int), path.with_name("out.csv"))


def measure_growth():
    for n_rows in (10, N_ROWS // 10, N_ROWS):
        with write_temporary_csv(make_customers(n_rows)) as path:
            time, memory = (
                measure_seconds(lambda: read_and_write(path)),
                measure_peak_megabytes(read_and_write, path),
            )
        yield Result(f"Read and write {n_rows:,} mixed rows", f"{time:.3g} s, {memory:.0f} MB")


CASES = [
    read_numbers,
    read_mixed,
    read_wide,
    read_json,
    read_arrays,
    read_arff,
    read_workbooks,
    measure_growth,
]

if __name__ == "__main__":
    run(CASES)
