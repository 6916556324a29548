"""The automatic radius of subtractive clustering, against the textbook's 0.5."""

from sklearn import datasets

from tests.benchmarks.harness import Result, run
from tests.benchmarks.quality_numeric import BENCHMARK_SETS, compare


def compare_radii(workload, sets):
    comparison = compare("subtractive", sets, grid={"influence_radius": ["auto", 0.5]})
    automatic, fixed = comparison.scores("ari").mean()
    counts = comparison.results.query("param_influence_radius == 'auto'")["k"]
    found = f"k = {', '.join(map(str, counts))}" if len(sets) < 10 else ""
    ours = f"mean ARI {automatic:.3f}"
    return Result(f"Subtractive, {workload}", ours, f"radius 0.5 {fixed:.3f}", found)


def measure_real_data():
    names = ["iris", "wine", "breast-cancer", "digits"]
    yield compare_radii(", ".join(names), names)


def measure_fifteen_blobs():
    """In a box of side 20, some blobs overlap, and at a deviation of 1 most do."""
    for deviation in 0.3, 0.5, 1:
        options = {"centers": 15, "cluster_std": deviation}
        sets = [datasets.make_blobs(1500, **options, random_state=seed) for seed in range(5)]
        yield compare_radii(f"15 random blobs of deviation {deviation}", sets)


def measure_suite():
    yield compare_radii(f"{len(BENCHMARK_SETS)} numeric sets", BENCHMARK_SETS)


CASES = [measure_real_data, measure_fifteen_blobs, measure_suite]

if __name__ == "__main__":
    run(CASES)
