"""ROCK's defaults on categorical tables, against kmodes and one-hot k-means.

The tables come from `coterie.compare`, as those of `quality_categorical` do.
"""

from tests.benchmarks.harness import run
from tests.benchmarks.peers_categorical import KModes, OneHotKMeans
from tests.benchmarks.quality_categorical import CATEGORICAL_SETS, KMEANS_GRID, compare_with_peer

KMODES_GRID = {"init": ["Cao", "Huang"]}


def measure_given_k():
    yield compare_with_peer("rock", KModes, KMODES_GRID, CATEGORICAL_SETS, True, peer_seeds=1)


def measure_unknown_k():
    yield compare_with_peer("rock", OneHotKMeans, KMEANS_GRID, CATEGORICAL_SETS, False, 1)


CASES = [measure_given_k, measure_unknown_k]

if __name__ == "__main__":
    run(CASES)
