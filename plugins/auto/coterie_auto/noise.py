"""Background noise: rows as sparse as a uniform background, or far sparser than their neighbors."""

from typing import Self

import numpy as np
import pandas as pd
from attrs import frozen

from coterie import stored
from coterie.arrays import Bools, Floats, Ints
from coterie.compute import order_rows, subsample_indices
from coterie.data import find_measurements
from coterie.engines import fit_local_means
from coterie.messages import format_count
from coterie.neighbors import find_nearest_points
from coterie.preprocessing import ColumnScaling, ScaleSetting, find_extreme_rows, fit_scaling
from coterie.stages import Context
from coterie_auto.inputs import NumericImputer
from coterie_auto.samples import MAX_TESTED_ROWS, N_SAMPLE_ROWS

MAX_NEIGHBORS = 20  # a smaller group far from all others is noise
ROWS_PER_NEIGHBOR = 10  # small data gets fewer neighbors, so that its clusters are not noise
BACKGROUND_QUANTILE = 0.75  # probes that are sparser than this lie outside of all clusters
MAX_DENSITY_RATIO = 3  # to the background; at 2, a row is as likely noise as not
MAX_NOISE_FRACTION = 0.8  # with more, the rows are one uniform cluster
MIN_ISOLATION = 2.5  # in mean neighbor distance, relative to the neighbors'; tails rarely reach it
MIN_GAP_RATIO = 4  # between consecutive neighbor distances, at the border of a small group
MIN_GAP_RANK = 5  # nearer neighbors are that irregular by chance
MAX_SCALED_VALUE = 1e100  # its square is finite


@stored("noise-classifier")
@frozen(eq=False)
class NoiseClassifier:
    """Local means of the noise and of the other rows. A row is noise if its nearest mean is."""

    imputer: NumericImputer
    scaling: ColumnScaling
    prototypes: Floats
    prototype_labels: Ints

    @classmethod
    def from_data(cls, table: pd.DataFrame, scale: ScaleSetting) -> Self:
        """Find the noise in a sample of the numeric columns of `table`."""
        imputer = NumericImputer.from_data(table)
        rows = imputer.transform(table)
        rows = rows[order_rows(rows)[subsample_indices(len(rows), MAX_TESTED_ROWS)]]
        is_noise = find_extreme_rows(rows)
        scaling = fit_scaling(rows[~is_noise], scale).reduce()
        points = _scale_rows(scaling, rows)
        is_noise[~is_noise] = find_noise(points[~is_noise])
        return cls(imputer, scaling, *fit_local_means(points, is_noise.astype(np.int64)))

    def predict(self, table: pd.DataFrame) -> Bools:
        """Return whether each row of `table` is noise."""
        points = _scale_rows(self.scaling, self.imputer.transform(table))
        closest = find_nearest_points(points, self.prototypes, 1).indices[:, 0]
        return self.prototype_labels[closest] > 0


def fit_noise(context: Context, scale: ScaleSetting) -> tuple[NoiseClassifier | None, Ints | None]:
    """Search the rows of `context` for noise, and add a note on the result.

    Parameters
    ----------
    context : Context
        Its rows are a DataFrame, a sparse matrix or baskets.
    scale : bool, "auto" or "log"

    Returns
    -------
    classifier : NoiseClassifier or None
    indices : int array or None
        The rows that are not noise. Both are None if there is no noise.
    """
    table = context.rows
    if not (isinstance(table, pd.DataFrame) and find_measurements(table).any()):
        context.notes.append("Marked no noise, as detect_noise needs dense numeric measurements.")
        return None, None
    classifier = NoiseClassifier.from_data(table, scale)
    is_noise = classifier.predict(table)
    context.notes.append(f"Labeled {format_count(int(is_noise.sum()), 'row')} -1, as noise.")
    return (classifier, np.flatnonzero(~is_noise)) if is_noise.any() else (None, None)


def find_noise(points: Floats) -> Bools:
    """Flag the background noise and the isolated points.

    Parameters
    ----------
    points : float array of shape (n_points, n_features)

    Returns
    -------
    is_noise : bool array of shape (n_points,)
    """
    n_neighbors = min(MAX_NEIGHBORS, len(points) // ROWS_PER_NEIGHBOR)
    if n_neighbors < 2:
        return np.zeros(len(points), bool)
    indices, distances = find_nearest_points(points, points, n_neighbors + 1)
    radii = distances[:, 1:].mean(axis=1)
    local_radii = np.median(radii[indices], axis=1)
    inner, outer = distances[:, MIN_GAP_RANK:-1], distances[:, MIN_GAP_RANK + 1 :]
    is_isolated = (radii > MIN_ISOLATION * local_radii) & (local_radii > 0)
    is_isolated |= ((outer > MIN_GAP_RATIO * inner) & (inner > 0)).any(axis=1)
    shape = N_SAMPLE_ROWS, points.shape[1]
    probes = np.random.default_rng(0).uniform(points.min(axis=0), points.max(axis=0), shape)
    probe_distances = find_nearest_points(probes, points, n_neighbors).distances.mean(axis=1)
    return is_isolated | _find_background(radii, np.sort(probe_distances))


def _find_background(distances: Floats, probe_distances: Floats) -> Bools:
    """Flag the points whose mean neighbor distance a uniform background explains.

    Background points have the distances of the sorted probes, so the tails of the two give their
    fraction. The threshold maximizes the weighted excess of expected over flagged points.
    """
    tail_start = np.quantile(probe_distances, BACKGROUND_QUANTILE)
    noise_fraction = np.mean(distances > tail_start) / (1 - BACKGROUND_QUANTILE)
    descending = np.sort(distances)[::-1]
    ranks = np.searchsorted(probe_distances, descending)
    expected = noise_fraction * (1 - ranks / len(probe_distances))
    excess = MAX_DENSITY_RATIO * expected - np.arange(1, len(distances) + 1) / len(distances)
    is_noise: Bools = distances >= descending[excess.argmax()]
    return is_noise & (excess.max() > 0 and is_noise.mean() <= MAX_NOISE_FRACTION)


def _scale_rows(scaling: ColumnScaling, rows: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return scaling.transform(rows).clip(-MAX_SCALED_VALUE, MAX_SCALED_VALUE)
