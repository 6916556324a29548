"""ROCK's speed and memory, against R's cba and kmodes."""

import shutil
import subprocess
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from coterie.errors import ClusteringWarning
from coterie_rock import ROCKClustering
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    format_speedup,
    measure_peak_megabytes,
    measure_seconds,
    run,
)
from tests.rock.planted import make_planted_baskets

MUSHROOM = SHARED_DATA / "categorical" / "mushroom.csv"
CBA = """
suppressMessages(library(cba))
table <- read.csv(commandArgs(TRUE)[1], na.strings = "", colClasses = "factor")
flags <- as.dummy(table[names(table) != "class"])
flags[is.na(flags)] <- FALSE
log <- capture.output(time <- system.time(fit <- rockCluster(flags, 20, theta = 0.8)))
cat(time[["elapsed"]], as.integer(fit$cl))
"""

warnings.simplefilter("ignore", ClusteringWarning)


def load_mushroom():
    return pd.read_csv(MUSHROOM).drop(columns="class")


def load_connect4():
    return pd.read_csv(SHARED_DATA / "real" / "connect4.csv.gz").drop(columns="class")


def load_zipf_baskets(n_rows=100_000, n_items=15_000):
    """Return baskets with Zipf-distributed items and geometric sizes of mean 10."""
    rng = np.random.default_rng(0)
    frequencies, lengths = 1 / np.arange(1, n_items + 1), rng.geometric(0.1, n_rows)
    items = rng.choice(n_items, lengths.sum(), p=frequencies / frequencies.sum())
    return [set(basket.tolist()) for basket in np.split(items, np.cumsum(lengths)[:-1])]


@cache
def run_cba():
    """Return the seconds that cba takes on mushroom, and its labels."""
    words = subprocess.check_output(["Rscript", "-e", CBA, MUSHROOM], text=True).split()
    return float(words[0]), words[1:]


def time_fit(data, *args, **params):
    return measure_seconds(lambda: ROCKClustering(*args, **params).fit(data))


def fit(load, theta):
    ROCKClustering(theta).fit(load())


def compare_with_cba():
    if not shutil.which("Rscript"):
        yield Result("ROCK against cba", "skipped: needs R and its package cba")
        return
    peer, labels = run_cba()
    ours = ROCKClustering(0.8, 20, self_neighbors=False).fit_predict(load_mushroom())
    yield Result("ROCK, mushroom: ARI with cba's labels", f"{adjusted_rand_score(labels, ours):g}")
    for load, theta in (load_mushroom, 0.8), (load_zipf_baskets, 0.5), (load_connect4, 0.9):
        time = time_fit(load(), theta, 20, self_neighbors=False)
        yield format_speedup(
            f"ROCK, {load.__name__.removeprefix('load_')}, theta {theta}",
            time,
            "cba on mushroom",
            peer,
        )


def compare_with_kmodes():
    from kmodes.kmodes import KModes

    table = load_mushroom()
    codes = table.apply(lambda column: pd.factorize(column)[0]).to_numpy()
    ours = time_fit(table, 0.8, 20)
    peer = measure_seconds(lambda: KModes(20, random_state=0, n_jobs=-1).fit(codes))
    yield format_speedup("ROCK, mushroom, theta 0.8", ours, "kmodes", peer)
    function = time_fit(table, 0.8, 20, merge=lambda links, a, b: links / (a * b))
    yield format_speedup("ROCK, mushroom, a lambda as criterion", function, "goodness", ours)


def measure_low_theta():
    """The target is at most 4x."""
    low, high = (time_fit(load_mushroom(), theta) for theta in (0.5, 0.8))
    yield Result(
        "ROCK, mushroom, theta 0.5", f"{low:.3g} s", f"theta 0.8 {high:.3g} s", f"{low / high:.2g}x"
    )


def measure_memory():
    for load, theta in (load_mushroom, 0.8), (load_zipf_baskets, 0.5), (load_connect4, 0.9):
        peak = measure_peak_megabytes(fit, load, theta)
        yield Result(
            f"ROCK, {load.__name__.removeprefix('load_')}, theta {theta}: peak memory",
            f"{peak:.0f} MB",
        )


def measure_sampling():
    for n_rows in 100_000, 1_000_000:
        baskets, true_labels = make_planted_baskets(n_rows)
        model = ROCKClustering(0.3, 10, sample_size=2500)
        time = measure_seconds(lambda model=model, baskets=baskets: model.fit(baskets))
        score = f"ARI {adjusted_rand_score(true_labels, model.labels_):.4f}"
        yield Result(f"ROCK, {n_rows:,} baskets, a sample of 2,500", f"{time:.3g} s", "", score)


def measure_edge_cases():
    table, baskets = load_mushroom(), load_zipf_baskets(20_000)
    lines = (SHARED_DATA / "baskets" / "groceries.txt").read_text().splitlines()
    for workload, data, params in [
        ("100 rows", table[:100], {"theta": 0.8}),
        ("100 rows, automatic theta", table[:100], {}),
        ("mushroom, automatic theta", table, {"n_clusters": 2}),
        ("mushroom, dice", table, {"theta": 0.9, "similarity": "dice"}),
        ("mushroom, overlap", table, {"theta": 0.9, "similarity": "overlap"}),
        (
            "100k copies of 200 rows",
            table[:200].sample(100_000, replace=True, random_state=0),
            {"theta": 0.8},
        ),
        ("20k baskets that all share an item", [b | {-1} for b in baskets], {"theta": 0.5}),
        ("groceries", [set(line.split(",")) for line in lines], {"theta": 0.5}),
    ]:
        yield Result(f"ROCK, {workload}", f"{time_fit(data, **params):.3g} s")


CASES = [
    compare_with_cba,
    compare_with_kmodes,
    measure_low_theta,
    measure_memory,
    measure_sampling,
    measure_edge_cases,
]

if __name__ == "__main__":
    run(CASES)
