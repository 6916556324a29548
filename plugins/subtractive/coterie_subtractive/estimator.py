"""Subtractive clustering: the peaks engine with a Gaussian potential and Chiu's rule."""

from typing import Any, Literal

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from coterie import RobustClusterer, RowMap, ScoringClusterer, Slot
from coterie.arrays import Floats, Ints, Rows
from coterie.engines import Peaks
from coterie.messages import format_count
from coterie.parameters import AUTO, COUNT, FLAG, FRACTION, NONE, Number, is_auto
from coterie.preprocessing import ColumnScaling, fit_scaling
from coterie.stages import Context
from coterie.stages.partitioners import split_rows
from coterie.stages.potentials import RADIUS, SQUASH, Potential, RadialPotential
from coterie.stages.similarities import Euclidean
from coterie_subtractive.chiu import Chiu
from coterie_subtractive.radius import choose_radius
from coterie_subtractive.sampling import get_default_sample_size, has_auto_radius

MAX_DISTANCE = 1e100  # so that its square is finite


class SubtractiveClustering(Peaks, ScoringClusterer, RobustClusterer):
    """Chiu's subtractive clustering, which selects the densest rows as centers, one at a time.

    The potential of a row is the sum of exp(-4 d²) over all rows, for distances d in radii. The row
    of highest potential becomes a center and reduces the potential around it, until the remaining
    potential is too low. With a given radius, the result is exactly that of the definition.

    Parameters
    ----------
    influence_radius : float, sequence of float or "auto", default "auto"
        The neighborhood radius, or one for each feature. With `normalize`, it is a fraction of the
        range. "auto" evaluates a range of radii on a sample, and keeps the one whose clusters are
        best separated.
    squash_factor : float, default 1.25
        The ratio of the suppression radius to `influence_radius`.
    accept_ratio : float, default 0.5
        A peak above this fraction of the first center's potential is always accepted.
    reject_ratio : float, default 0.15
        A peak below this fraction of the first center's potential ends the selection. With an
        automatic radius, the default is lowered to 0.02 if that gives small clusters a center.
    normalize : bool, default True
        Scale each numeric feature to [0, 1] by its training range.
    n_clusters : int, optional
        The number of centers to select. It overrides `accept_ratio` and `reject_ratio`.
    similarity, potential, stop : stage
        "euclidean", "gaussian" and "chiu" ("n-clusters" if `n_clusters` is given) by default.
    search_size : int, default 2000
        The maximum number of rows on which the automatic radius is chosen. Unless `n_clusters` is
        given, the search considers up to ``search_size / 8`` clusters.
    sample_size : int, None or "auto", default "auto"
        The maximum number of rows among which centers are selected. "auto" uses all rows, unless
        the radius is also automatic and the time could be quadratic. The limit is then 100,000, or
        5,000 with slower stages.
    robust : bool or "auto", default "auto"
        Whether to fit as a `coterie.RobustClusterer`, which ignores the order of the rows, excludes
        extreme rows, and adds isolated groups as clusters. `normalize` then also takes logarithms
        of long-tailed amounts, and ignores copied columns. "auto" does so if the radius is "auto".
    random_state : int, default 0
        The seed for sampling. A fit with a given radius and no `sample_size` does not sample.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    labels_ : int array
        The nearest center of each row. Centers are numbered in selection order.
    center_indices_, cluster_centers_, center_potentials_ : arrays
        The row indices of the centers, their values, and their potentials when selected. The center
        of an isolated group is the row nearest its mean, with a potential of 0.
    influence_radius_ : float or float array
        The resolved `influence_radius`.
    sample_size_, robust_
        The resolved `sample_size` and `robust`.
    sigmas_ : float array
        The standard deviation of the Gaussian along each feature, in the original units. For a
        logarithmic feature, it is that at the first center.
    initial_potentials_, final_potentials_ : float arrays
        The potential of each row before and after selection.

    Examples
    --------
    >>> model = SubtractiveClustering(influence_radius=0.5).fit([[0], [0.1], [0.9], [1]])
    >>> model.center_indices_, model.labels_
    (array([1, 3]), array([0, 0, 1, 1]))
    """

    stage_slots = {
        "similarity": Slot("similarity"),
        "potential": Slot(
            "potential", shorthands={"radius": "influence_radius", "squash": "squash_factor"}
        ),
        "stop": Slot(
            "peak-stop",
            auto="chiu",
            shorthands={name: name for name in ("accept_ratio", "reject_ratio", "n_clusters")},
        ),
    }
    rules = {
        **Peaks.rules,
        "influence_radius": RADIUS,
        "squash_factor": SQUASH,
        "accept_ratio": FRACTION,
        "reject_ratio": FRACTION,
        "search_size": Number(at_least=2, whole=True),
        "sample_size": COUNT | NONE | AUTO,
        "robust": FLAG | AUTO,
    }

    robust_: bool = False
    sample_size_: int | None

    def __init__(
        self,
        influence_radius: ArrayLike = "auto",
        squash_factor: float = 1.25,
        accept_ratio: float = 0.5,
        reject_ratio: float = 0.15,
        normalize: bool = True,
        *,
        n_clusters: int | None = None,
        similarity: object = "euclidean",
        potential: object = "gaussian",
        stop: object = "auto",
        search_size: int = 2000,
        sample_size: int | Literal["auto"] | None = "auto",
        robust: bool | Literal["auto"] = "auto",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            similarity=similarity,
            potential=potential,
            stop=stop,
            normalize=normalize,
            n_clusters=n_clusters,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.influence_radius = influence_radius
        self.squash_factor = squash_factor
        self.accept_ratio = accept_ratio
        self.reject_ratio = reject_ratio
        self.search_size = search_size
        self.sample_size = sample_size  # type: ignore[assignment]  # the engine has no "auto"
        self.robust = robust

    def is_robust(self, stages: dict[str, Any]) -> bool:
        self.robust_ = has_auto_radius(stages) if self.robust == "auto" else self.robust
        return self.robust_

    def should_isolate(self, stages: dict[str, Any]) -> bool:
        return isinstance(stages["stop"], Chiu) and super().should_isolate(stages)

    def restore_rows(self, rows: Rows, labels: Ints, row_map: RowMap) -> Ints:
        """Convert the row indices, and add a center for each isolated group."""
        self.row_codes_ = row_map.reorder(self.row_codes_)
        self.center_indices_ = row_map.order[self.center_indices_]
        if not self.isolated_groups_:
            return labels
        groups = split_rows(np.arange(len(labels)), labels)[len(self.center_indices_) :]
        added = [group[_find_central_row(self.place(rows[group]))] for group in groups]
        self.center_indices_ = np.append(self.center_indices_, added)
        self.cluster_centers_ = rows[self.center_indices_]
        self.center_potentials_ = np.pad(self.center_potentials_, (0, len(added)))
        self.center_radii_ = np.pad(self.center_radii_, (0, len(added)), "minimum")
        return self._predict_rows(rows)

    def sample_limit(self, rows: Rows) -> int | None:
        default = get_default_sample_size(self.stages_, rows)
        self.sample_size_ = default if is_auto(self.sample_size) else self.sample_size
        return self.sample_size_

    def find_clusters(self, context: Context) -> Ints:
        is_searched, labels = has_auto_radius(context.stages), super().find_clusters(context)
        if is_searched:  # the search may have counted other clusters on its sample
            count = format_count(len(self.center_indices_), "cluster")
            context.notes.append(f"That radius gives {count}.")
        return labels

    def fit_scaling(self, rows: Floats) -> ColumnScaling:
        """In a robust fit, also take logarithms of long tails, and ignore copied columns."""
        if not self.robust_:
            return super().fit_scaling(rows)
        automatic = fit_scaling(rows).scaling
        logarithms = evolve(automatic, offset=np.zeros(rows.shape[1]), scale=np.ones(rows.shape[1]))
        scaling = super().fit_scaling(logarithms.transform(rows))
        if automatic.cofactors is not None:
            count = format_count(int(np.count_nonzero(automatic.cofactors)), "column")
            self.notes_.append(f"Took logarithms of {count} with a long tail (robust).")
        if n_copies := int(np.count_nonzero((scaling.scale > 0) & (automatic.scale == 0))):
            count = format_count(n_copies, "column")
            self.notes_.append(f"Ignored {count}, as another has the same values (robust).")
        scale = np.where(automatic.scale > 0, scaling.scale, 0)
        return evolve(scaling, scale=scale, cofactors=automatic.cofactors)

    def resolve_potential(self, potential: Potential, context: Context) -> Potential:
        if isinstance(potential, RadialPotential) and is_auto(potential.radius):
            radius, self.stages_["stop"] = choose_radius(potential, context, self.search_size)
            potential = evolve(potential, radius=radius)
        return super().resolve_potential(potential, context)

    def fit_density(self, rows: Rows, labels: Ints, weights: Floats | None) -> Any:
        """Return None unless the fit is robust and Euclidean. The centers then give the scores."""
        is_euclidean = type(self.stages_["similarity"]) is Euclidean
        has_density = self.robust_ and is_euclidean and isinstance(rows, np.ndarray)
        return super().fit_density(rows, labels, weights) if has_density else None

    def compute_log_weights(self, rows: Rows) -> Floats:
        """Without a density, use Chiu's membership, exp(-4 d²) for the distance d in radii."""
        if self.density_ is not None:
            return super().compute_log_weights(rows)
        points, centers = self.place(rows), self.place(self.cluster_centers_)
        if type(similarity := self._prepare_similarity()) is Euclidean:
            squares = _compute_squared_distances(points, centers)
        else:
            squares = np.minimum(similarity.distances(points, centers), MAX_DISTANCE) ** 2
        squares *= -4 / self.center_radii_**2
        return squares

    def score_rows(self, rows: Rows) -> Floats:
        """Without a density, return the logarithm of each row's highest membership."""
        if self.density_ is not None:
            return super().score_rows(rows)
        return np.asarray(self.compute_log_weights(rows).max(axis=1))

    @property
    def influence_radius_(self) -> float | Floats:
        """The resolved `influence_radius`."""
        check_is_fitted(self)
        radius = self.stages_["potential"].radius
        return np.array(radius, dtype=float) if isinstance(radius, tuple) else float(radius)

    @property
    def sigmas_(self) -> Floats:
        """The standard deviation of the Gaussian along each feature, in the original units."""
        radius, centers, scaling = self.influence_radius_, self.cluster_centers_, self.scaling_
        spans = scaling.scale if scaling else np.ones(centers.shape[1])
        if scaling and (cofactors := scaling.cofactors) is not None:
            # The derivative of the inverse of asinh(x / cofactor), at the first center.
            spans = spans * np.where(cofactors > 0, np.hypot(centers[0], cofactors), 1)
        sigmas: Floats = radius * spans / np.sqrt(8)
        return sigmas


def _compute_squared_distances(points: Floats, centers: Floats) -> Floats:
    """Return the squared distances in column-major order, as NumPy is slow along short rows."""
    offsets = centers - (origin := np.median(centers, axis=0))
    columns = np.subtract(points.T, origin[:, None], order="C").clip(-MAX_DISTANCE, MAX_DISTANCE)
    squares: Floats = -2 * offsets @ columns
    squares += np.einsum("ij,ij->j", columns, columns)
    squares += np.vecdot(offsets, offsets)[:, None]
    return squares.clip(min=0, out=squares).T


def _find_central_row(points: Floats) -> int:
    return int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmin())
