"""The peers of the categorical and mixed quality tables. Like ours, each gets the raw table."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

MAX_CLUSTERS = 12  # of the search by silhouette


class TablePeer(ClusterMixin, BaseEstimator):
    """Fits `n_clusters` clusters or, if that is None, selects their number by the silhouette."""

    def __init__(self, n_clusters=None, init=None, random_state=0):
        self.n_clusters = n_clusters
        self.init = init
        self.random_state = random_state

    def fit(self, X, y=None, categorical=()):
        """Cluster `X`. `coterie.compare` passes a table unencoded if `fit` has `categorical`."""
        table = pd.DataFrame(X)
        categories = table.iloc[:, categorical].astype(object)
        numbers = table.drop(columns=categories.columns).astype(float)
        scores = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
        points = np.hstack([pd.get_dummies(categories), scores]).astype(float)
        if self.n_clusters:
            self.labels_ = self.find_labels(categories, points, self.n_clusters)
            return self
        self.labels_ = max(
            (self.find_labels(categories, points, k) for k in range(2, MAX_CLUSTERS + 1)),
            key=lambda labels: silhouette_score(points, labels, sample_size=2000, random_state=0),
        )
        return self


class OneHotKMeans(TablePeer):
    def find_labels(self, categories, points, n_clusters):
        model = KMeans(n_clusters, init=self.init, n_init=10, random_state=self.random_state)
        return model.fit_predict(points)


class KModes(TablePeer):
    def find_labels(self, categories, points, n_clusters):
        from kmodes import kmodes

        codes = categories.apply(lambda column: pd.factorize(column)[0]).to_numpy()
        model = kmodes.KModes(n_clusters, init=self.init, random_state=self.random_state)
        return model.fit_predict(codes)
