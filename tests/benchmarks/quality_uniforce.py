"""UniForCE on handwritten digits: AMI with the default seed, and its range over three."""

import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import minmax_scale

import coterie
from tests.benchmarks.harness import SHARED_DATA, Result, run


def _score(algorithm, prepare, targets):
    for name, target in zip(("optdigits", "emnist_digits_embedding"), targets, strict=True):
        table = pd.read_csv(SHARED_DATA / "real" / f"{name}.csv")
        true_labels = table.pop("class")
        models = [coterie.make(algorithm, random_state=s).fit(prepare(table)) for s in range(3)]
        scores = [adjusted_mutual_info_score(true_labels, model.labels_) for model in models]
        spread = f"{min(scores):.3f} to {max(scores):.3f}"
        ours = f"AMI {scores[0]:.3f} ({spread}), k = {models[0].n_clusters_}"
        yield Result(f"{algorithm}, {name}", ours, outcome=f"target {target}")


def measure_defaults_on_raw_digits():
    yield from _score("uniforce", pd.DataFrame.to_numpy, (0.87, 0.85))


def measure_paper_on_scaled_digits():
    yield from _score("uniforce-paper", minmax_scale, (0.82, 0.85))


CASES = [measure_defaults_on_raw_digits, measure_paper_on_scaled_digits]

if __name__ == "__main__":
    run(CASES)
