"""Subtractive clustering as a function, with an interface like MATLAB's ``subclust``."""

import numpy as np
from numpy.typing import ArrayLike

from coterie.arrays import Data, Floats
from coterie.data import NumericEncoder
from coterie.errors import ParameterError
from coterie.preprocessing import ColumnScaling
from coterie_subtractive.estimator import SubtractiveClustering


def subclust(
    X: Data,
    radius: ArrayLike,
    data_scale: ArrayLike | None = None,
    *,
    squash_factor: float = 1.25,
    accept_ratio: float = 0.5,
    reject_ratio: float = 0.15,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> tuple[Floats, Floats]:
    """Find centers by subtractive clustering, and the widths of their Gaussians.

    Parameters
    ----------
    X : matrix of shape (n_rows, n_features)
    radius : float, sequence of float or "auto"
        The neighborhood radius as a fraction of the range, or one for each feature.
    data_scale : matrix of shape (2, n_features), optional
        The minimum and maximum of each feature, to which values are clipped. By default, the
        range of `X`.
    squash_factor, accept_ratio, reject_ratio, sample_weight, n_jobs
        As for `SubtractiveClustering`.

    Returns
    -------
    centers : matrix of shape (n_centers, n_features)
        Rows of the clipped data, in selection order.
    sigmas : array of shape (n_features,)
        ``radius * (max - min) / sqrt(8)``.

    Examples
    --------
    >>> centers, sigmas = subclust([[0], [1], [9], [10], [500]], 0.5, data_scale=[[0], [10]])
    >>> centers.ravel(), sigmas.round(3)
    (array([10.,  0.]), array([1.768]))
    """
    model = SubtractiveClustering(radius, squash_factor, accept_ratio, reject_ratio, n_jobs=n_jobs)
    if data_scale is None:
        model.fit(X, sample_weight=sample_weight)
        return model.cluster_centers_, model.sigmas_
    _, points = NumericEncoder.fit_encode(X)
    bounds = _validate_bounds(data_scale, points.shape[1])
    clipped, scaling = points.clip(*bounds), ColumnScaling.from_range(bounds)
    model.set_params(normalize=False).fit(scaling.transform(clipped), sample_weight=sample_weight)
    return clipped[model.center_indices_], model.sigmas_ * scaling.scale


def _validate_bounds(data_scale: ArrayLike, n_features: int) -> Floats:
    bounds = np.asarray(data_scale, dtype=float)
    if bounds.shape != (2, n_features):
        raise ParameterError(
            f"data_scale must have shape (2, {n_features}), a row of minima and a row of maxima, "
            f"not {bounds.shape}."
        )
    if len(invalid := np.flatnonzero(~np.isfinite(bounds).all(axis=0) | (bounds[0] > bounds[1]))):
        raise ParameterError(
            f"data_scale has the bounds {bounds[:, invalid[0]].tolist()} for column {invalid[0]}. "
            "They must be finite, with the minimum first."
        )
    return bounds
