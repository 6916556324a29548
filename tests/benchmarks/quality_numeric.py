"""How often the defaults find the right clusters in numeric data, against HDBSCAN and PLSCAN.

Every table comes from `coterie.compare`, so all algorithms get the same preparation and the same
noise policy. Each peer has the one setting that is best on the very sets of a table.

`python -m tests.benchmarks.quality_numeric` prints the tables. It resumes the peers' runs from
`PEER_DIRECTORY`, and always repeats ours. With the argument `tune`, it searches the peers' grids
for the settings in `SUITES`, which takes some minutes. With `gallery`, it redraws the picture.
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pandas as pd

import coterie
from tests.auto.numeric.datasets import SHAPES
from tests.benchmarks.harness import SHARED_DATA, Result, run

OURS = ["auto", "uniforce"]
PEER_GRID = {
    "min_samples": [3, 5, 10, 20],
    "HDBSCAN__min_cluster_size": [5, 10, 15, 25, 50, 100],
    "PLSCAN__base_min_cluster_size": [5, 25],
}
PEER_DIRECTORY = Path(gettempdir(), "coterie-quality")
GALLERY = Path(__file__).parents[2] / "docs" / "images" / "gallery.png"


BENCHMARK_SETS = sorted((SHARED_DATA / "numeric").glob("*.csv"))
REAL_SETS = ["wine", "digits", *sorted((SHARED_DATA / "real").glob("*digits*.csv"))]
BEST_HDBSCAN = {"HDBSCAN__min_samples": 5, "HDBSCAN__min_cluster_size": 25}
# The data sets of each table, and a part of PEER_GRID that has the best settings on them.
SUITES = {
    "held-out sets": (BENCHMARK_SETS[2::3], BEST_HDBSCAN | {"PLSCAN__min_samples": 20}),
    "all sets": (BENCHMARK_SETS, BEST_HDBSCAN | {"PLSCAN__base_min_cluster_size": 25}),
    "real data": (
        REAL_SETS,
        {"HDBSCAN__min_samples": 20, "HDBSCAN__min_cluster_size": 15, "PLSCAN__min_samples": 10},
    ),
}

# Our algorithms label every row, so "nearest" keeps the peers from being penalized for noise.
compare = partial(
    coterie.compare, label="class", noise="nearest", metrics=["neg-k-error"], isolate=False
)


def compare_peers(datasets, grid, **options):
    from tests.benchmarks.peers import HDBSCAN, PLSCAN

    return compare([HDBSCAN, PLSCAN], datasets, grid=grid, **options)


def tune_peers():
    for title, (datasets, _) in SUITES.items():
        comparison = compare_peers(datasets, PEER_GRID, folder=PEER_DIRECTORY)
        best = comparison.select_best("ari", per_dataset=False).results
        print(title, best.groupby(["algorithm", "setting"])["ari"].mean(), sep="\n", flush=True)


def run_suite(title):
    """Return the results of our algorithms and of the peers, at their best settings."""
    datasets, grid = SUITES[title]
    peers = compare_peers(datasets, grid, folder=PEER_DIRECTORY)
    peers = peers.select_best("ari", per_dataset=False)
    results = pd.concat([compare(OURS, datasets).results, peers.results])
    assert set(results["error"]) == {""}, results.query("error != ''")
    return results


def format_row(workload, results, describe):
    """Return a result with `describe(runs)` for each of our algorithms and each peer."""
    groups = results.groupby("algorithm", sort=False)
    cells = [f"{name} {describe(runs)}" for name, runs in groups]
    return Result(workload, "; ".join(cells[: len(OURS)]), "; ".join(cells[len(OURS) :]))


def measure_suite():
    def describe(runs):
        return f"{runs['ari'].mean():.3f} ({runs['neg-k-error'].eq(0).sum()} of {len(runs)})"

    for title in ("held-out sets", "all sets"):
        results = run_suite(title)
        yield format_row(f"Numeric suite, {title}: mean ARI (right k)", results, describe)
    scores = results.pivot(index="dataset", columns="algorithm", values="ari")
    gains = scores["auto"] - scores["HDBSCAN"]
    losses = ", ".join(gains.index[gains < -0.1])
    yield Result(
        "ARI over 0.1 from HDBSCAN's", f"above on {sum(gains > 0.1)}", f"below on {losses}"
    )


def measure_real_data():
    def describe(runs):
        return "{ari:.2f}, {ami:.2f} ({k})".format(**runs.iloc[0])

    for name, results in run_suite("real data").groupby("dataset", sort=False):
        yield format_row(f"{name}: ARI, AMI (k)", results, describe)


def draw_gallery():
    from matplotlib.figure import Figure

    shapes = {title: draw(np.random.default_rng(0)) for title, draw in SHAPES.items()}
    outcomes = []
    metrics = {"record": lambda outcome: outcomes.append(outcome) or 0}
    ours = compare(OURS, shapes, metrics=metrics)
    peers = compare_peers(shapes, SUITES["all sets"][1], metrics=metrics)
    results = pd.concat([ours.results, peers.results]).assign(outcome=outcomes)
    names = list(results["algorithm"].unique())
    figure = Figure((1.5 * len(SHAPES), 1.6 * len(names)), layout="constrained")
    grid = figure.subplots(len(names), len(SHAPES))
    for each in results.itertuples():
        row, column = names.index(each.algorithm), list(shapes).index(each.dataset)
        axes, colors = grid[row, column], each.outcome.scored_labels % 10
        axes.scatter(*shapes[each.dataset][0].T, c=colors, cmap="tab10", vmin=0, vmax=10, s=2, lw=0)
        axes.set(xticks=[], yticks=[], ylabel="" if column else each.algorithm)
        axes.set_title("" if row else each.dataset, fontsize=10)
        axes.set_xlabel(f"k = {each.k}, ARI {each.ari:.2f}", fontsize=8)
    GALLERY.parent.mkdir(exist_ok=True)
    figure.savefig(GALLERY, dpi=90)


CASES = [measure_suite, measure_real_data]

if __name__ == "__main__":
    commands = {"gallery": draw_gallery, "tune": tune_peers}
    commands.get(" ".join(sys.argv[1:]), partial(run, CASES))()
