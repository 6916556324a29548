"""The frequencies of items in given clusters, by which a set is scored as typical or not."""

from typing import Self

import numpy as np
from attrs import frozen
from scipy.sparse import csr_array

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, sample_clusters
from coterie.registry.records import stored


@stored("item-density")
@frozen(eq=False)
class ItemDensity:
    """The log frequency of each item in each cluster.

    Attributes
    ----------
    gains : CSR array of shape (n_items, n_clusters)
        The logarithm of the smoothed frequency, relative to `min_frequency`.
    min_frequency : float
        The reciprocal of the sample size. It is added to each frequency, so that an unseen item is
        not decisive.
    mean_length : float
        The mean number of items in a training row.
    """

    gains: Rows
    min_frequency: float
    mean_length: float

    @classmethod
    def from_data(cls, rows: Rows, labels: Ints) -> Self:
        """Count the items of a sample of the CSR `rows` in each cluster of `labels`."""
        sample = sample_clusters(labels, block_rows(rows.nnz // len(labels)))
        rows, clusters = rows[sample], labels[sample]
        fractions = 1 / np.bincount(clusters)[clusters]
        gains = csr_array(rows.T @ csr_array((fractions, (np.arange(len(sample)), clusters))))
        gains.data = np.log1p(gains.data * len(sample))
        return cls(gains, 1 / len(sample), rows.nnz / len(sample))

    def score_rows(self, rows: Rows) -> Floats:
        """Return the log-likelihood of each row in its best cluster, as if it had `mean_length`.

        Neither a short basket nor missing cells thus make a row more typical.
        """
        gains = (rows[:, : self.gains.shape[0]] @ self.gains).toarray().max(axis=1)
        mean_gains = gains / np.diff(rows.indptr).clip(min=1)
        return np.asarray(self.mean_length * (mean_gains + np.log(self.min_frequency)))
