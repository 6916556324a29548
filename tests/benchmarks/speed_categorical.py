"""The time of `auto` and `rock` on categorical tables, baskets and mixed tables, by their size."""

import numpy as np
import pandas as pd

import coterie
from tests.auto.tables import make_class_table
from tests.benchmarks.harness import Result, measure_seconds, run
from tests.benchmarks.speed_rock import load_mushroom
from tests.rock.planted import make_planted_baskets

N_CLASSES = 3


def make_categories(n_rows, n_columns=20):
    return make_class_table(np.random.default_rng(0), np.arange(n_rows) % N_CLASSES, n_columns)


def make_baskets(n_rows):
    return make_planted_baskets(n_rows)[0]


def make_mixed(n_rows, n_columns=20):
    """Return five categorical columns, and numbers in the others."""
    rng = np.random.default_rng(0)
    means = rng.normal(0, 2, (N_CLASSES, n_columns - 5))[np.arange(n_rows) % N_CLASSES]
    return make_categories(n_rows, 5).join(pd.DataFrame(rng.normal(means)).add_prefix("x"))


def time_fit(name, data):
    return measure_seconds(lambda: coterie.make(name).fit(data))


def compare_times(workload, name, data, reference_name, reference_data):
    reference, time = time_fit(name, reference_data), time_fit(name, data)
    peer, ratio = f"{reference_name} {reference:.3g} s", f"{time / reference:.2g}x the time"
    return Result(f"`{name}`, {workload}", f"{time:.3g} s", peer, ratio)


def measure_mushroom():
    for name in "auto", "rock":
        yield Result(f"`{name}`, mushroom", f"{time_fit(name, load_mushroom()):.3g} s")


def measure_growth():
    for make_data in make_categories, make_baskets, make_mixed:
        workload = f"{make_data.__name__.removeprefix('make_')}, 200,000 rows"
        small, large = make_data(20_000), make_data(200_000)
        for name in "auto", "rock":
            yield compare_times(workload, name, large, "20,000 rows", small)


def measure_wide_table():
    wide, tall = make_mixed(50, 10_000), make_mixed(10_000, 50)
    yield compare_times("mixed, 50 x 10,000", "auto", wide, "10,000 x 50", tall)


CASES = [measure_mushroom, measure_growth, measure_wide_table]

if __name__ == "__main__":
    run(CASES)
