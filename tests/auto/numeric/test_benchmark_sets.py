import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie


@pytest.mark.parametrize(("name", "min_ari"), [("auto", 0.82), ("uniforce", 0.70)])
def test_mean_ari_on_the_public_benchmark_sets(shared_data, name, min_ari):
    scores = []
    for path in (shared_data / "numeric").glob("*.csv"):
        table = pd.read_csv(path)
        true_labels = pd.factorize(table.pop("class"))[0]
        labels, is_known = coterie.make(name).fit_predict(table.to_numpy(float)), true_labels >= 0
        scores.append(adjusted_rand_score(true_labels[is_known], labels[is_known]))
    assert np.mean(scores) >= min_ari
