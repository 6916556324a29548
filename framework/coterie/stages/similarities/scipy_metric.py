"""SciPy's distance metrics, by name."""

from typing import Any, Self

import numpy as np
from attrs import evolve, field, frozen
from scipy.spatial.distance import cdist

from coterie.arrays import Floats
from coterie.errors import DataError, ParameterError
from coterie.parameters import NONE, POSITIVE, OneOf
from coterie.registry.discovery import get_registry
from coterie.stages.base import Context
from coterie.stages.similarities.base import Distance

NORMS = ("chebyshev", "cityblock", "euclidean", "minkowski", "sqeuclidean")
BOOLEAN_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
OTHER_WEIGHTED_METRICS = ("braycurtis", "canberra", "correlation", "cosine", "hamming")
METRIC_PARAMETERS = {
    **dict.fromkeys([*NORMS, *BOOLEAN_METRICS, *OTHER_WEIGHTED_METRICS], ("w",)),
    "jensenshannon": (),
    "mahalanobis": ("VI",),
    "minkowski": ("p", "w"),
    "seuclidean": ("V",),
}
MIN_EIGENVALUE = 1e-10  # relative; a direction of less variance is a linear dependence


def _to_tuples(values: Any) -> Any:
    """Convert an array to nested tuples, which a frozen stage can compare and hash."""
    if isinstance(values, np.ndarray):
        values = values.tolist()
    return tuple(map(_to_tuples, values)) if isinstance(values, list | tuple) else values


@frozen
class SciPyMetric(Distance):
    """Any metric d of `scipy.spatial.distance.cdist`; the similarity is 1 / (1 + d).

    A metric's own name, such as "cityblock", selects this stage unless that name is registered.

    Parameters
    ----------
    metric : str, default="minkowski"
    p : float, optional
        The order of "minkowski". The default is 2.
    w : array-like of shape (n_features,), optional
        The weight of each column.
    V : array-like of shape (n_features,), optional
        The variances of "seuclidean". The default is those of the training rows.
    VI : array-like of shape (n_features, n_features), optional
        The inverse covariance of "mahalanobis". The default is that of the training rows.
    """

    metric: str = field(default="minkowski", validator=OneOf(*sorted(METRIC_PARAMETERS)))
    p: float | None = field(default=None, validator=POSITIVE | NONE)
    w: Any = field(default=None, converter=_to_tuples)
    V: Any = field(default=None, converter=_to_tuples)
    VI: Any = field(default=None, converter=_to_tuples)

    def __attrs_post_init__(self) -> None:
        if unknown := self.get_arguments().keys() - METRIC_PARAMETERS[self.metric]:
            raise ParameterError(
                f"The metric {self.metric!r} has no parameter {min(unknown)}. Remove it."
            )

    @property
    def allows_column_scaling(self) -> bool:  # type: ignore[override]
        """Whether the metric is a norm. The others depend on the origin, or scale by themselves."""
        return self.metric in NORMS

    def get_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `cdist` that are set."""
        arguments = {"p": self.p, "w": self.w, "V": self.V, "VI": self.VI}
        return {name: value for name, value in arguments.items() if value is not None}

    def resolve(self, context: Context) -> Self:
        if self.metric not in ("seuclidean", "mahalanobis") or self.get_arguments():
            return self
        rows = np.asarray(context.rows)
        weights = np.ones(len(rows)) if context.weights is None else context.weights
        centered = rows - np.average(rows, axis=0, weights=weights)
        centered *= np.sqrt(weights / (weights.sum() - 1 if weights.sum() > 1 else 1))[:, None]
        # A constant column adds 0 to every training distance, whatever its variance is taken to be.
        deviations = np.where(np.ptp(rows, axis=0) > 0, np.linalg.norm(centered, axis=0), 1)
        if self.metric == "seuclidean":
            return evolve(self, V=deviations**2)
        standardized = centered / deviations  # so that the rank does not depend on the units
        inverse = np.linalg.pinv(standardized.T @ standardized, MIN_EIGENVALUE, hermitian=True)
        return evolve(self, VI=inverse / np.outer(deviations, deviations))

    def distances(self, rows: Floats, others: Floats) -> Floats:
        try:
            distances: Floats = cdist(rows, others, self.metric, **self.get_arguments())  # type: ignore[call-overload]
        except (TypeError, ValueError) as error:
            raise ParameterError(
                f"The metric {self.metric!r} failed on {rows.shape[1]} columns: {error}"
            ) from error
        # Equal rows can give 0 / 0, or the root of a negative rounding error.
        first, second = np.nonzero(~np.isfinite(distances))
        if not (is_equal := np.isclose(rows[first], others[second]).all(axis=1)).all():
            pair = rows[first[~is_equal][0]], others[second[~is_equal][0]]
            raise DataError(
                f"The metric {self.metric!r} is undefined between the rows {pair[0]} and "
                f"{pair[1]}. Remove such rows, or use another similarity."
            )
        distances[first, second] = 0
        return distances


def is_scipy_name(name: str) -> bool:
    """Return whether `name` is one of SciPy's metrics, and is not a registered similarity."""
    entries = get_registry().get_entries("similarity")
    return name in METRIC_PARAMETERS and all(entry.name != name for entry in entries)
