"""The partitioner protocol."""

from typing import Protocol, runtime_checkable

import numpy as np

from coterie.arrays import Ints, Rows


@runtime_checkable
class Partitioner(Protocol):
    """Splits rows into the small groups that a merging engine starts from."""

    def partition(self, rows: Rows, rng: np.random.Generator) -> Ints:
        """Assign each row to a group.

        Parameters
        ----------
        rows : array or CSR array of shape (n_samples, n_features)
        rng : numpy.random.Generator

        Returns
        -------
        int array of shape (n_samples,)
            The group of each row, numbered consecutively from 0.
        """
