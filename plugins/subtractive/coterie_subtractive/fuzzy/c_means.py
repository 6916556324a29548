"""Fuzzy c-means (Bezdek 1981), initialized with the centers of subtractive clustering."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from coterie import Capabilities, Clusterer
from coterie.arrays import Data, Floats, Ints
from coterie.compute import report_progress, require_memory, using_threads
from coterie.engines import as_weights
from coterie.errors import ClusteringWarning, ParameterError
from coterie.parameters import AUTO, COUNT, FLAG, Number, is_auto
from coterie.preprocessing import ColumnScaling
from coterie.stages import Context
from coterie.stages.potentials import RADIUS
from coterie.stages.similarities import Euclidean, nearest
from coterie_subtractive.estimator import SubtractiveClustering
from coterie_subtractive.fuzzy import memberships

DEFAULT_FUZZINESS = 2.0
# The fraction of the interval from 1 to the critical fuzziness; pairs of centers merge well below
# the critical value.
COLLAPSE_MARGIN = 0.4


class FuzzyCMeans(Clusterer):
    """Fuzzy c-means, initialized with the centers of subtractive clustering.

    Parameters
    ----------
    n_clusters : int, optional
        By default, the number that subtractive clustering finds, or the number of rows of `init`.
    influence_radius : float, sequence of float or "auto", default "auto"
        The radius of the subtractive clustering that provides the initial centers.
    init : matrix, optional
        Initial centers in the original units, to use instead of subtractive clustering.
    fuzziness : float or "auto", default "auto"
        The exponent m. Memberships are crisp near 1, and become uniform as m increases. "auto" is
        2, or less if the centers would collapse to the mean at 2, as in high dimensions.
    normalize : bool, default True
        Scale each feature to [0, 1] by its training range.
    tol : float, default 1e-6
        Stop when no center moves by more than this fraction of any feature's range.
    max_iter : int, default 1000
        The maximum number of center updates.
    random_state : int, default 0
        The seed for the selection of an automatic radius.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    memberships_ : matrix of shape (n_rows, n_centers)
        Each row sums to 1.
    labels_ : int array
        The nearest center of each row, in which its membership is highest.
    cluster_centers_ : matrix
        The centers, in the original units.
    fuzziness_ : float
        The resolved `fuzziness`.
    influence_radius_ : float or float array
        The resolved `influence_radius`. It is not set if `init` is given.
    n_iter_ : int
        The number of center updates.

    Examples
    --------
    >>> model = FuzzyCMeans(n_clusters=2).fit([[0], [1], [2], [8], [9], [10]])
    >>> np.sort(model.predict_proba([[1], [3], [5]])).round(2)
    array([[0. , 1. ],
           [0.1, 0.9],
           [0.5, 0.5]])
    """

    rules = {
        "influence_radius": RADIUS,
        "fuzziness": Number(above=1) | AUTO,
        "normalize": FLAG,
        "tol": Number(at_least=0),
        "max_iter": COUNT,
    }

    cluster_centers_: Floats
    fuzziness_: float
    memberships_: Floats
    n_iter_: int
    scaling_: ColumnScaling

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        influence_radius: ArrayLike = "auto",
        init: Data = None,
        fuzziness: float | str = "auto",
        normalize: bool = True,
        tol: float = 1e-6,
        max_iter: int = 1000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.influence_radius = influence_radius
        self.init = init
        self.fuzziness = fuzziness
        self.normalize = normalize
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Compute the centers and the memberships.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_features)
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight w counts as w copies of that row.

        Returns
        -------
        self
        """
        return self._fit(X, None if sample_weight is None else as_weights(sample_weight, X))

    def get_capabilities(self) -> Capabilities:
        scaling = "minmax" if self.normalize else None
        return Capabilities(scales_input=self.normalize, fixed_scaling=scaling)

    def predict_proba(self, X: Data) -> Floats:
        """Compute the membership of each row in each cluster.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_features)

        Returns
        -------
        memberships : matrix of shape (n_rows, n_centers)
            Each row sums to 1.
        """
        check_is_fitted(self)
        with using_threads(self.n_jobs):
            return self._compute_memberships(self.encode(X))

    def find_clusters(self, context: Context) -> Ints:
        rows = context.rows
        weights = np.ones(len(rows)) if context.weights is None else context.weights
        self.scaling_ = ColumnScaling.from_range(rows if weights.all() else rows[weights > 0])
        if not self.normalize:  # a common scale preserves the geometry, and is the unit of `tol`
            common_scale = np.full(rows.shape[1], self.scaling_.scale.max())
            self.scaling_ = ColumnScaling(self.scaling_.offset, common_scale)
        start = self._find_initial_centers(context) if self.init is None else self._validate_init()
        require_memory(
            2 * 8 * len(rows) * len(start),
            f"The membership matrix for {len(start):,} clusters",
            "Increase influence_radius, or set n_clusters.",
        )
        points = self.place(rows)
        self.fuzziness_ = self._resolve_fuzziness(points, weights)
        centers = self._refine_centers(points, weights, self.place(start))
        self.cluster_centers_ = self.scaling_.inverse_transform(centers)
        self.memberships_ = self._compute_memberships(rows)
        return self.label_rows(rows)

    def place(self, rows: Floats) -> Floats:
        """Transform rows to the space in which distances are measured.

        Parameters
        ----------
        rows : matrix of shape (n_rows, n_features)
            Encoded rows.

        Returns
        -------
        matrix of shape (n_rows, n_features)
        """
        return self.scaling_.transform(rows)

    def label_rows(self, rows: Floats) -> Ints:
        centers = self.place(self.cluster_centers_)
        return nearest(Euclidean(), self.place(rows), centers).indices[:, 0]

    def _compute_memberships(self, rows: Floats) -> Floats:
        centers = self.place(self.cluster_centers_)
        return memberships.compute_memberships(self.place(rows), centers, self.fuzziness_)

    def _find_initial_centers(self, context: Context) -> Floats:
        model = SubtractiveClustering(
            self.influence_radius,
            normalize=self.normalize,
            n_clusters=self.n_clusters,
            robust=False,  # so that the radius is in the units of `scaling_`
            random_state=context.seed,
        ).fit(context.rows, sample_weight=context.weights)
        self.influence_radius_ = model.influence_radius_
        self.notes_ += model.notes_
        centers: Floats = model.cluster_centers_
        return centers

    def _validate_init(self) -> Floats:
        try:
            centers: Floats = self.encode(self.init)
        except ValueError as error:
            raise ParameterError(f"init must be a matrix of centers. {error}") from None
        if self.n_clusters not in (None, len(centers)):
            raise ParameterError(
                f"init has {len(centers)} centers, but n_clusters={self.n_clusters}. Omit one."
            )
        return centers

    def _resolve_fuzziness(self, points: Floats, weights: Floats) -> float:
        if not is_auto(self.fuzziness):
            return float(self.fuzziness)
        critical = memberships.compute_critical_fuzziness(points, weights)
        fuzziness = 1 + COLLAPSE_MARGIN * (critical - 1)
        if fuzziness >= DEFAULT_FUZZINESS:
            return DEFAULT_FUZZINESS
        self.notes_.append(
            f"Chose fuzziness={fuzziness:.3g}, as the centers can collapse above {critical:.3g}."
        )
        return fuzziness

    def _refine_centers(self, points: Floats, weights: Floats, centers: Floats) -> Floats:
        for n_iter in range(1, self.max_iter + 1):
            previous = centers
            centers = memberships.update_centers(points, weights, centers, self.fuzziness_)
            report_progress("Updating centers", n_iter)
            if np.abs(centers - previous).max() <= self.tol:
                break
        else:
            message = f"The centers did not converge in max_iter={self.max_iter}. Increase it."
            warnings.warn(message, ClusteringWarning, stacklevel=5)
        self.n_iter_ = n_iter
        return centers
