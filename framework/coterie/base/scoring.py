"""Cluster probabilities and outlier scores, for estimators that can label new rows."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from coterie.arrays import Data, Floats, Ints, Rows
from coterie.base.clusterer import Clusterer
from coterie.compute import block_rows, map_chunks
from coterie.errors import DataError
from coterie.mixture import ClusterDensity
from coterie.stages.base import Context

MIN_LOG_RATIO = -60.0  # a smaller probability is negligible, and `exp` is slow where it underflows
N_TEMPORARIES = 3  # the arrays of a block's probabilities that must fit in the cache together
TIE_MARGIN = 1e-6  # of the predicted cluster over an equally probable one; float32 resolves it


class ScoringClusterer(Clusterer):
    """A clusterer with `predict_proba` and `score_samples`.

    By default, both come from a Gaussian mixture that is fitted to the clusters in the space of
    `place`. A subclass with a model of its own overrides `fit_density`, `compute_log_weights` and
    `score_rows`. This class precedes `RobustClusterer` among the bases.

    Attributes
    ----------
    density_ : ClusterDensity, ItemDensity or None
        The model of the scores. It stores no training row.
    """

    density_: Any = None

    def place(self, rows: Rows) -> Rows:
        """Transform encoded `rows` to the space in which distances are measured."""
        return rows

    def fit_density(self, rows: Rows, labels: Ints, weights: Floats | None) -> Any:
        """Return the value of ``density_``, given all encoded `rows`, their labels and weights."""
        return ClusterDensity.from_data(rows, labels, self.place, weights)

    def compute_log_weights(self, rows: Rows) -> Floats:
        """Return the log probability of each cluster for a block of `rows`, up to a constant.

        Parameters
        ----------
        rows : array or CSR array
            Encoded rows.

        Returns
        -------
        float array of shape (n_rows, n_clusters)
        """
        log_weights: Floats = self.get_density().compute_log_weights(self.place(rows))
        return log_weights

    def score_rows(self, rows: Rows) -> Floats:
        """Return the result of `score_samples` for a block of encoded `rows`."""
        scores: Floats = self.get_density().score_rows(self.place(rows))
        return scores

    def get_density(self) -> Any:
        """Return ``density_``, or raise a `DataError` if the model was saved without one."""
        if self.density_ is None:
            raise DataError(
                "This model has no scores, because its file is of format 1 or it has no clusters. "
                "Fit the model again."
            )
        return self.density_

    def predict_proba(self, X: Data) -> Floats:
        """Estimate the probability that each row of `X` belongs to each cluster.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets

        Returns
        -------
        probabilities : float array of shape (n_samples, n_clusters_)
            Each row sums to 1, and is highest for the cluster that `predict` returns. A row that
            `predict` labels -1 has equal probabilities.
        """
        check_is_fitted(self)
        with self.using_processors(X):
            rows = self.encode(X)
            labels = self._predict_rows(rows)
            probabilities = np.empty((len(labels), self.n_clusters_))

            def fill_block(start: int, stop: int) -> None:
                log_weights = self.compute_log_weights(rows[start:stop])
                probabilities[start:stop] = _normalize_weights(log_weights, labels[start:stop])

            if self.n_clusters_:
                map_chunks(fill_block, len(labels), self._get_block_size(rows), "Scoring rows")
        return probabilities

    def score_samples(self, X: Data) -> Floats:
        """Score how typical each row of `X` is of the clusters.

        Parameters
        ----------
        X : array, sparse matrix, data frame or baskets

        Returns
        -------
        scores : float array of shape (n_samples,)
            Higher for a more typical row. Scores are comparable only within one model.
        """
        check_is_fitted(self)
        with self.using_processors(X):
            rows = self.encode(X)

            def score_block(start: int, stop: int) -> Floats:
                return self.score_rows(rows[start:stop])

            block_size = self._get_block_size(rows)
            return np.concatenate(
                map_chunks(score_block, rows.shape[0], block_size, "Scoring rows")
            )

    def _fit_rows(self, full_context: Context, stages: dict[str, Any]) -> Ints:
        labels, rows = super()._fit_rows(full_context, stages), full_context.rows
        if labels.max() >= 0:
            self.density_ = self.fit_density(self._limit_rows(rows), labels, full_context.weights)
        return labels

    def _get_block_size(self, rows: Rows) -> int:
        return block_rows(N_TEMPORARIES * self.n_clusters_ + rows.size // rows.shape[0])


def _normalize_weights(log_weights: Floats, labels: Ints) -> Floats:
    """Return the softmax of each row, with the probability of its label just above all others."""
    columns = np.ascontiguousarray(log_weights.T)  # NumPy is slow along a short last axis
    log_ratios = np.maximum(columns - columns.max(axis=0), MIN_LOG_RATIO)
    weights = np.exp(log_ratios, dtype=np.float32)  # several times as fast as in float64
    weights[labels, np.arange(len(labels))] = 1 + TIE_MARGIN
    weights[:, labels < 0] = 1
    probabilities: Floats = weights / weights.sum(axis=0, dtype=np.float64)
    return probabilities.T
