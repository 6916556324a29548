"""The scaling of columns that estimators store."""

from typing import Self

import numpy as np
from attrs import frozen

from coterie.arrays import Floats, Ints
from coterie.compute import block_rows, map_chunks
from coterie.registry.records import stored

# NumPy reduces axis 0 quickly only if rows are long, so narrow rows are joined to this length.
REDUCTION_WIDTH = 1024


@stored("affine-scaling")
@frozen(eq=False)
class ColumnScaling:
    """The map ``(points[:, columns] - offset) / scale``, with a logarithm first for some columns.

    Attributes
    ----------
    offset, scale : float arrays
        One value for each output column. A column whose `scale` is 0 is mapped to 0.
    columns : int array, optional
        The indices of the input columns to keep; all by default.
    cofactors : float array, optional
        One value for each output column. If it is positive, the column x is first replaced by
        ``asinh(x / cofactor)``, which is logarithmic above the cofactor and defined for any x.
    """

    offset: Floats
    scale: Floats
    columns: Ints | None = None
    cofactors: Floats | None = None

    @classmethod
    def from_range(cls, points: Floats) -> Self:
        """Return the min-max scaling, which maps each column of `points` to [0, 1].

        Parameters
        ----------
        points : float array of shape (n_samples, n_features)

        Returns
        -------
        ColumnScaling
        """
        n_features = points.shape[1]
        group_size = max(1, REDUCTION_WIDTH // n_features)
        if n_grouped := len(points) - len(points) % group_size:
            groups = points[:n_grouped].reshape(-1, group_size * n_features)
            extremes = np.reshape([groups.min(axis=0), groups.max(axis=0)], (-1, n_features))
            points = np.concatenate([extremes, points[n_grouped:]])
        return cls(points.min(axis=0), np.ptp(points, axis=0))

    def transform(self, points: Floats) -> Floats:
        """Scale the columns of `points`.

        Parameters
        ----------
        points : float array of shape (n_samples, n_features)

        Returns
        -------
        float array of shape (n_samples, len(scale))
        """
        scaled = np.empty((len(points), len(self.scale)), points.dtype)
        divisor = np.where(self.scale > 0, self.scale, np.inf)

        def scale_chunk(start: int, stop: int) -> None:
            chunk = points[start:stop]
            if self.columns is not None:
                chunk = chunk.take(self.columns, axis=1)
            chunk = compress_tails(chunk, self.cofactors)
            np.divide(chunk - self.offset, divisor, out=scaled[start:stop])

        map_chunks(scale_chunk, len(points), block_rows(points.shape[1]))
        return scaled

    def inverse_transform(self, scaled: Floats) -> Floats:
        """Convert scaled points to the original units of the kept columns.

        Parameters
        ----------
        scaled : float array of shape (n_samples, len(scale))

        Returns
        -------
        float array of the same shape
        """
        points = self.offset + scaled * self.scale
        if self.cofactors is not None:
            is_log = self.cofactors > 0
            points[..., is_log] = np.sinh(points[..., is_log]) * self.cofactors[is_log]
        return points

    def select_columns(self, columns: Ints) -> Self:
        """Return the scaling of only the input columns with these indices, in their order."""
        cofactors = None if self.cofactors is None else self.cofactors[columns]
        return type(self)(self.offset[columns], self.scale[columns], columns, cofactors)


def compress_tails(points: Floats, cofactors: Floats | None) -> Floats:
    """Return `points` with ``asinh(x / cofactor)`` for each column x of positive cofactor."""
    if cofactors is None:
        return points
    compressed, is_log = points.copy(), cofactors > 0
    compressed[:, is_log] = np.arcsinh(points[:, is_log] / cofactors[is_log])
    return compressed
