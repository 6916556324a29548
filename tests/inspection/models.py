"""One model of every kind, each with data in which it finds two clusters of equal size."""

import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import coterie
from coterie.tables import Kmers, TableClusterer

TRUE_LABELS = np.repeat([0, 1], 40)


def make_customers():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.normal(25 + 35 * TRUE_LABELS, 3),
            "visits": rng.normal(40 - 30 * TRUE_LABELS, 3),
            "score": rng.normal(50, 3, 80),
        },
        index=range(100, 180),
    )


def make_mixed_table():
    table = make_customers().assign(
        plan=np.where(TRUE_LABELS, "Pro", "Basic"), paid=TRUE_LABELS == 1
    )
    table.loc[105, "age"] = np.nan
    return table


def make_baskets():
    rng = np.random.default_rng(0)
    item_groups = [["tea", "jam", "bun", "milk", "egg"], ["ale", "nuts", "pie", "rum", "ice"]]
    return [set(rng.choice(item_groups[label], 4, replace=False).tolist()) for label in TRUE_LABELS]


def make_flags():
    return pd.DataFrame([dict.fromkeys(sorted(basket), 1) for basket in make_baskets()]).fillna(0)


def make_sequences():
    rng = np.random.default_rng(0)
    ancestors = ["".join(rng.choice(list("ACGT"), 40)) for _ in range(2)]
    return [ancestors[label] + "".join(rng.choice(list("ACGT"), 5)) for label in TRUE_LABELS]


def make_distances():
    return cdist(make_customers(), make_customers())


class SplitByAge(ClusterMixin, BaseEstimator):
    """A third-party clusterer without predict, whose labels are not consecutive."""

    def fit(self, X, y=None):
        self.labels_ = np.where(X["age"] > 42, 3, 1)
        return self


def make_factory(name, **params):
    return lambda: coterie.make(name, **params)


def make_table_factory(name, **params):
    return lambda: TableClusterer({"name": name, **params})


CASES = {
    "subtractive": (make_factory("subtractive", influence_radius=0.9), make_customers),
    "peaks on baskets": (make_factory("peaks", similarity="jaccard", n_clusters=2), make_baskets),
    "peaks on a table": (make_factory("peaks", similarity="gower", n_clusters=2), make_mixed_table),
    "peaks on distances": (
        make_factory("peaks", similarity="precomputed", n_clusters=2),
        make_distances,
    ),
    "peaks on a sample": (make_factory("peaks", n_clusters=2, sample_size=30), make_customers),
    "peaks with a function": (
        make_factory("peaks", similarity=cdist, n_clusters=2),
        make_customers,
    ),
    "uniforce": (make_factory("uniforce", n_clusters=2), make_customers),
    "forest on a sample": (
        make_factory("forest", n_clusters=2, sample_size=60),
        lambda: make_customers().values,
    ),
    "rock": (make_factory("rock", theta=0.5, n_clusters=2), make_baskets),
    "rock on flags": (make_factory("rock", theta=0.5, n_clusters=2), make_flags),
    "rock on a table": (make_factory("rock", theta=0.3, n_clusters=2), make_mixed_table),
    "rock on a sparse matrix": (
        make_factory("rock", theta=0.5, n_clusters=2),
        lambda: csr_matrix(make_flags()),
    ),
    "auto": (make_factory("auto"), make_customers),
    "auto with a missing cell": (
        make_factory("auto"),
        lambda: make_mixed_table()[["age", "visits"]],
    ),
    "auto on a table": (make_factory("auto", n_clusters=2), make_mixed_table),
    "auto on baskets": (make_factory("auto", n_clusters=2), make_baskets),
    "k-means": (make_factory("kmeans", n_clusters=2), lambda: make_customers().values.tolist()),
    "k-means on a sparse matrix": (
        make_factory("kmeans", n_clusters=2),
        lambda: csr_matrix(make_flags()),
    ),
    "dbscan": (lambda: DBSCAN(18, metric="manhattan"), make_customers),
    "dbscan on distances": (lambda: DBSCAN(12, metric="precomputed"), make_distances),
    "ward": (AgglomerativeClustering, make_customers),
    "mixture": (lambda: GaussianMixture(2, random_state=0), make_customers),
    "third party": (SplitByAge, make_mixed_table),
    "pipeline": (
        lambda: make_pipeline(StandardScaler(), KMeans(2, random_state=0)),
        make_customers,
    ),
    "pipeline of k-mers": (
        lambda: make_pipeline(Kmers(), coterie.make("rock", theta=0.3, n_clusters=2)),
        make_sequences,
    ),
    "table of k-means": (make_table_factory("kmeans", n_clusters=2), make_mixed_table),
    "table of auto": (make_table_factory("auto", n_clusters=2), make_mixed_table),
    "table of baskets": (make_table_factory("rock", theta=0.5, n_clusters=2), make_baskets),
    "table of sequences": (
        make_table_factory("rock", theta=0.3, n_clusters=2),
        lambda: pd.DataFrame({"gene": make_sequences()}),
    ),
}


@cache
def fit_case(case):
    model, data = (build() for build in CASES[case])
    return model.fit(data), data


def fit_without_warnings(name, data, **params):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return coterie.make(name, **params).fit(data)


def load_example(name):
    """Return the features and the classes of a file in docs/examples."""
    table = pd.read_csv(Path(__file__).parents[2] / "docs" / "examples" / f"{name}.csv")
    return table.drop(columns="class"), table["class"].to_numpy()
