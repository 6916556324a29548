"""The failure modes of subtractive clustering."""

import numpy as np

from coterie.engines import Peaks, PotentialReplay
from coterie.inspection import Clustering, Diagnostic, Finding, NeighborhoodParameter
from coterie.messages import format_percentage
from coterie.stages.potentials import RadialPotential
from coterie.stages.stopping import Threshold
from coterie_subtractive.chiu import Chiu
from coterie_subtractive.fuzzy import FuzzyCMeans

MIN_ROWS = 10  # with fewer rows, any number of centers is plausible
MAX_CENTER_FRACTION = 1 / 3  # above this, the mean cluster has fewer than three rows
MAX_CENTERS = 100  # with more centers, one missed peak has little effect
MIN_THRESHOLD_FRACTION = 1 / 3  # a peak further below the stopping threshold is not a near miss
MIN_PEAK_POTENTIAL = 8  # in median row weights; a lower peak may be a few outliers
MIN_REMAINING_FRACTION = 0.7  # of its initial potential, that a separate peak retains
MIN_LOCAL_MAXIMUM_RATIO = 0.9  # of the highest potential within one radius of the peak
SAMPLING_MARGIN = 0.8  # the suggested threshold over the peak's ratio, which is an estimate


class SubtractiveDiagnostic(Diagnostic):
    """Detects a radius that is too small, and a small cluster that received no center."""

    exclusive_findings = ("too-many-centres", "mostly-singletons", "giant-cluster", "minority-peak")

    def is_applicable(self, clustering: Clustering) -> bool:
        return isinstance(clustering.estimator, Peaks)

    def check(self, clustering: Clustering) -> list[Finding | None]:
        return [self._check_center_count(clustering) or _check_minority_peak(clustering)]

    def get_neighborhood_parameter(self, clustering: Clustering) -> NeighborhoodParameter | None:
        if not isinstance(potential := clustering.get_stage("potential"), RadialPotential):
            return None
        name = clustering.get_parameter_name("potential", "radius")
        return NeighborhoodParameter(name, potential.radius)

    def _check_center_count(self, clustering: Clustering) -> Finding | None:
        """Report a radius so small that rows contribute little to each other's potential."""
        estimator = clustering.estimator
        n_rows, n_centers = len(estimator.row_codes_), len(estimator.center_indices_)
        is_plausible = n_rows < MIN_ROWS or n_centers <= MAX_CENTER_FRACTION * n_rows
        if is_plausible or clustering.requested_n_clusters:
            return None
        parameter = self.get_neighborhood_parameter(clustering)
        advice = parameter.describe_change(widen=True) if parameter else "Use a wider potential"
        return Finding(
            "too-many-centres",
            f"{n_centers:,} of the {n_rows:,} rows became centers, because the radius is smaller "
            "than the distance between neighboring rows. That distance grows with the number of "
            "columns.",
            f"{advice}, or set n_clusters.",
        )


class NormalizationDiagnostic(Diagnostic):
    """Suggests normalize=True if one column dominates the distances."""

    def is_applicable(self, clustering: Clustering) -> bool:
        estimator = clustering.estimator
        return isinstance(estimator, Peaks | FuzzyCMeans) and not estimator.normalize

    def get_next_step(self, clustering: Clustering, finding_name: str) -> str | None:
        next_steps = {"dominant-feature": "Unless the columns have one unit, set normalize=True."}
        return next_steps.get(finding_name)


def _check_minority_peak(clustering: Clustering) -> Finding | None:
    """Report a separate peak whose potential is slightly below the stopping threshold."""
    match clustering.get_stage("stop"):
        case Chiu(reject_ratio=threshold):
            parameter_name = clustering.get_parameter_name("stop", "reject_ratio")
        case Threshold(minimum=threshold):
            parameter_name = clustering.get_parameter_name("stop", "minimum")
        case _:
            return None
    estimator = clustering.estimator
    if len(estimator.center_indices_) > MAX_CENTERS or not PotentialReplay.is_available(estimator):
        return None
    replay = PotentialReplay.from_model(estimator, MAX_CENTERS)
    losses, center_distances = replay.compute_suppression(range(replay.n_centers))
    initial, remaining = replay.initial_potentials, replay.initial_potentials - losses
    peak = int(np.where(center_distances >= 1, remaining, 0).argmax())
    ratio = remaining[peak] / initial[0]
    peak_distances = replay.compute_suppression([peak]).distances
    is_minority_peak = (
        center_distances[peak] >= 1
        and MIN_THRESHOLD_FRACTION * threshold <= ratio < threshold
        and remaining[peak] >= MIN_PEAK_POTENTIAL * np.median(replay.weights)
        and remaining[peak] >= MIN_REMAINING_FRACTION * initial[peak]
        and initial[peak] >= MIN_LOCAL_MAXIMUM_RATIO * initial[peak_distances < 1].max()
    )
    if not is_minority_peak:
        return None
    fraction = np.average(peak_distances < center_distances, weights=replay.weights)
    return Finding(
        "minority-peak",
        f"A separate group of about {format_percentage(fraction)} of the rows received no center. "
        f"Its potential is {ratio:.2g} times the first center's, which is below "
        f"{parameter_name} ({threshold:g}).",
        f"Set {parameter_name}={SAMPLING_MARGIN * ratio:.2g} to make it a cluster.",
    )
