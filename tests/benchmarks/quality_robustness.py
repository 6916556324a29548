"""How seldom the defaults find clusters in data without any, and how little the seed matters."""

from itertools import combinations, product

import numpy as np
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.tables import TableClusterer
from tests.auto.numeric.datasets import UNIMODAL_SAMPLERS, blank_cells
from tests.benchmarks.harness import SHARED_DATA, Result, run

ALGORITHMS = ["auto", "uniforce"]
FEATURE_COUNTS = [1, 2, 3, 5, 10, 20]
ROW_COUNTS = [50] * 4 + [150] * 4 + [500] * 2 + [2000]
SAMPLERS = UNIMODAL_SAMPLERS | {
    "Gaussian, 30% missing": lambda rng, shape: blank_cells(rng, rng.normal(size=shape), 0.3)
}


def count_clusters(name, rows):
    model = TableClusterer(name) if np.isnan(rows).any() else coterie.make(name)
    return model.fit(rows).n_clusters_


def measure_unimodal_samples():
    for kind, draw in SAMPLERS.items():
        rng = np.random.default_rng(1)
        samples = [draw(rng, shape) for shape in product(ROW_COUNTS, FEATURE_COUNTS)]
        counts = {name: sum(count_clusters(name, x) == 1 for x in samples) for name in ALGORITHMS}
        summary = "; ".join(f"{name} {count / len(samples):.1%}" for name, count in counts.items())
        yield Result(f"{kind}, {len(samples)} samples: left as one cluster", summary)


def measure_agreement_between_seeds():
    paths = [path for kind in ("bio", "table") for path in SHARED_DATA.glob(f"suite/{kind}-*.npz")]
    for name in ALGORITHMS:
        scores = {}
        for path in paths:
            rows = np.load(path)["X"]
            labels = [coterie.make(name, random_state=seed).fit_predict(rows) for seed in range(3)]
            scores[path.stem] = np.mean([adjusted_rand_score(*p) for p in combinations(labels, 2)])
        worst = min(scores, key=scores.get)
        summary = f"{np.mean(list(scores.values())):.3f} (lowest: {worst}, {scores[worst]:.2f})"
        yield Result(f"{name}, {len(paths)} tables: mean ARI between three seeds", summary)


CASES = [measure_unimodal_samples, measure_agreement_between_seeds]

if __name__ == "__main__":
    run(CASES)
