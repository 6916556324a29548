"""The linear classifier of a fitted latent class model."""

from typing import Self

import numpy as np
from attrs import evolve, frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks
from coterie.registry.records import stored


@stored("linear-classes")
@frozen(eq=False)
class Classes:
    """A linear classifier: a row's class is the argmax of ``row[features] @ weights + offsets``."""

    features: Ints
    weights: Floats
    offsets: Floats

    def assign(self, rows: Rows) -> Ints:
        """Assign each row to the class with the highest score.

        Parameters
        ----------
        rows : CSR array of shape (n_samples, n_features)

        Returns
        -------
        int array of shape (n_samples,)
            The class of each row, or -1 for a row that has none of `features`.
        """

        def assign_block(start: int, stop: int) -> Ints:
            features = rows[start:stop][:, self.features]
            labels = (features @ self.weights + self.offsets).argmax(axis=1)
            return np.where(np.diff(features.indptr) > 0, labels, -1)

        block_size = block_rows(len(self.offsets) + rows.nnz // rows.shape[0])
        return np.concatenate(map_chunks(assign_block, rows.shape[0], block_size, "Labeling"))

    def compute_log_weights(self, rows: Rows) -> Floats:
        """Return the log posterior of each class for the CSR `rows`, up to a constant per row."""
        return np.asarray(rows[:, self.features] @ self.weights + self.offsets)

    def by_size(self, rows: Rows) -> Self:
        """Remove the empty classes, and sort the others by decreasing size.

        Parameters
        ----------
        rows : CSR array of shape (n_samples, n_features)
            The rows to count. Classes of equal size are ordered by their first row.

        Returns
        -------
        Classes
        """
        labels = self.assign(rows)
        used, firsts, sizes = np.unique(labels[labels >= 0], return_index=True, return_counts=True)
        order = used[np.lexsort((firsts, -sizes))]
        return evolve(self, weights=self.weights[:, order], offsets=self.offsets[order])
