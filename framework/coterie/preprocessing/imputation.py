"""Imputation by draws from a Gaussian mixture."""

import math
from typing import NamedTuple, Self

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtri, softmax
lazy import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import (
    block_rows,
    find_first_occurrences,
    map_chunks,
    order_columns,
    order_rows,
    subsample_indices,
)
from coterie.preprocessing.extremes import find_extreme_rows
from coterie.preprocessing.marginals import (
    choose_cofactors,
    compute_deviations,
    compute_quantiles,
)
from coterie.preprocessing.scaling import ColumnScaling, compress_tails
from coterie.registry.records import stored
from coterie.stages.partitioners import KMeans, group_centres

MAX_ROWS = 4000  # of the sample to which the mixture is fitted
MIN_COMPONENT_ROWS = 3  # distinct ones, so that no mean is a training row
MIN_SEED_FRACTION = 0.1  # if fewer rows are complete, the nearly complete ones are seeds too
N_EM_STEPS = 7  # from the k-means partition, which is already close
N_PRIOR_ROWS = 3  # pseudo-observations that shrink each variance towards the column's median one
MIN_VARIANCE = 1e-6  # in scaled units, for a column that is constant within the components
MAX_SCALED_VALUE = 1e6  # standard deviations; its square leaves the variances accurate
MAX_LEVELS = 128  # with more distinct values, a column's rounding doesn't affect its clusters


@stored("diagonal-gaussians")
class Components(NamedTuple):
    """The weights, means and variances of Gaussians with diagonal covariances."""

    weights: Floats
    means: Floats
    variances: Floats

    def compute_posteriors(self, points: Floats) -> Floats:
        """Return each point's probability of each component, given its cells that aren't NaN."""
        return np.asarray(softmax(self._compute_log_densities(points), axis=1))

    def compute_bic(self, points: Floats) -> float:
        """Return the BIC of the cells that aren't NaN, up to a constant. Lower is better."""
        n_parameters = self.weights.size + self.means.size + self.variances.size
        likelihood = logsumexp(self._compute_log_densities(points), axis=1).sum()
        return float(n_parameters * math.log(len(points)) - 2 * likelihood)

    def _compute_log_densities(self, points: Floats) -> Floats:
        values, precisions = np.nan_to_num(points), 1 / self.variances
        deviances = ~np.isnan(points) @ (self.means**2 * precisions + np.log(self.variances)).T
        deviances += values**2 @ precisions.T - 2 * values @ (self.means * precisions).T
        return np.asarray(np.log(self.weights / self.weights.sum()) - deviances / 2)


@stored("imputation-mixture")
@frozen(eq=False)
class ImputationMixture:
    """A mixture of Gaussians, from which missing cells are drawn.

    Any single best estimate, such as the median, puts the incomplete rows on lines and planes,
    which look like clusters. Draws given a row's other cells preserve the distribution.

    Attributes
    ----------
    scaling : ColumnScaling
        Maps the rows to the space of the mixture.
    components : Components
        Each summarizes at least three distinct rows.
    levels : list of float arrays
        For each column, the values that a draw is rounded to, or none if it is continuous.
    is_nonnegative : bool array
        For each column, whether a negative draw is reflected at 0.
    """

    scaling: ColumnScaling
    components: Components
    levels: list[Floats]
    is_nonnegative: Bools

    @classmethod
    def from_data(cls, points: Floats) -> Self:
        """Fit the mixture by EM on the observed cells of a sample.

        Parameters
        ----------
        points : float array of shape (n_samples, n_features)
            With NaN for a missing cell. The order of the rows and of the columns has no effect.

        Returns
        -------
        ImputationMixture
        """
        sample = points[order_rows(points)[subsample_indices(len(points), MAX_ROWS)]]
        cofactors = choose_cofactors(sample)
        quantiles = compress_tails(compute_quantiles(sample), cofactors)
        medians, deviations = quantiles[len(quantiles) // 2], compute_deviations(quantiles)[1]
        scaling = ColumnScaling(medians, deviations, None, cofactors if cofactors.any() else None)
        scaling = scaling.select_columns(order_columns(sample))
        scaled = _scale_points(scaling, sample)
        scaled = scaled[~find_extreme_rows(np.nan_to_num(scaled))]
        components = _select_components(scaled[np.lexsort(scaled.T)])
        return cls(scaling, components, _find_levels(sample), ~(sample < 0).any(axis=0))

    def impute(self, points: Floats) -> Floats:
        """Replace each NaN with a draw, which is seeded by the other cells of its row.

        Parameters
        ----------
        points : float array of shape (n_samples, n_features)

        Returns
        -------
        float array of the same shape
            `points` itself if it has no NaN. Equal rows get different draws, in their order.
        """
        incomplete = np.flatnonzero(np.isnan(points @ np.zeros(points.shape[1])))
        if not len(incomplete):
            return points
        rows, imputed = points[incomplete], points.copy()
        keys = pd.util.hash_pandas_object(pd.DataFrame(rows[:, self.scaling.columns]), index=False)
        occurrences = keys.groupby(keys).cumcount().to_numpy(np.uint64)
        seeds = pd.util.hash_array(keys.to_numpy() + occurrences)

        def impute_chunk(start: int, stop: int) -> None:
            chunk = rows[start:stop]
            draws = self._draw_rows(chunk, seeds[start:stop])
            imputed[incomplete[start:stop]] = np.where(np.isnan(chunk), draws, chunk)

        map_chunks(impute_chunk, len(rows), block_rows(sum(self.components.means.shape)))
        return imputed

    def _draw_rows(self, rows: Floats, seeds: NDArray[np.uint64]) -> Floats:
        """Draw a complete row from the posterior mixture of each of `rows`."""
        counters = seeds[:, None] + np.arange(rows.shape[1] + 1, dtype=np.uint64)
        hashes = pd.util.hash_array(counters.ravel()).reshape(counters.shape)
        uniforms = (hashes // 2**12 + 0.5) / 2**52
        posteriors = self.components.compute_posteriors(_scale_points(self.scaling, rows))
        chosen = (posteriors.cumsum(axis=1)[:, :-1] < uniforms[:, :1]).sum(axis=1)
        _, means, variances = self.components
        scaled = means[chosen] + np.sqrt(variances[chosen]) * ndtri(uniforms[:, 1:])
        draws = np.empty_like(rows)
        draws[:, self.scaling.columns] = self.scaling.inverse_transform(scaled)
        for column, levels in zip(draws.T, self.levels, strict=True):
            if len(levels):
                column[:] = levels[np.searchsorted(levels[:-1] + np.diff(levels) / 2, column)]
        return np.where(self.is_nonnegative, abs(draws), draws)


def _scale_points(scaling: ColumnScaling, points: Floats) -> Floats:
    """Return the scaled `points`, clipped so that the square of an outlier is finite."""
    with np.errstate(over="ignore"):
        return scaling.transform(points).clip(-MAX_SCALED_VALUE, MAX_SCALED_VALUE)


def _find_levels(points: Floats) -> list[Floats]:
    """Return the distinct values of each discrete column, and none of a continuous one."""
    ordered = np.sort(points.T)
    is_first = np.pad(ordered[:, 1:] > ordered[:, :-1], ((0, 0), (1, 0)), constant_values=True)
    n_present = np.count_nonzero(~np.isnan(ordered), axis=1)
    max_levels = np.minimum(np.sqrt(4 * n_present), n_present / 2).clip(max=MAX_LEVELS)
    levels = [np.empty(0)] * len(ordered)
    for column in np.flatnonzero(is_first.sum(axis=1) <= max_levels):
        levels[column] = ordered[column, is_first[column]]
    return levels


def _select_components(points: Floats) -> Components:
    """Return the mixture with the best BIC, among sizes that halve from about sqrt(n_points).

    A larger one than the data supports follows its sampling noise, and draws from it form clumps.
    Complete `points` need no draws, and get the largest one, which assigns new rows best.
    """
    max_size = math.isqrt(len(points))
    if not np.isnan(points).any():
        return _fit_components(points, max_size)
    fits = (_fit_components(points, 2 * max_size >> n) for n in range(max_size.bit_length() + 1))
    return min(fits, key=lambda components: components.compute_bic(points))


def _fit_components(points: Floats, n_components: int) -> Components:
    """Run EM from a k-means partition of the most complete distinct `points`."""
    is_observed, values = ~np.isnan(points), np.nan_to_num(points)
    is_first = find_first_occurrences(values) == np.arange(len(points))
    n_observed = is_observed.sum(axis=1)
    is_seed = is_first & (n_observed >= np.quantile(n_observed[is_first], 1 - MIN_SEED_FRACTION))
    n_components = min(n_components, int(is_seed.sum()) // MIN_COMPONENT_ROWS or 1)
    groups: Ints = KMeans(n_components).partition(values[is_seed], np.random.default_rng(0))
    memberships = np.zeros((len(points), groups.max() + 1))
    memberships[is_seed, groups] = 1

    def estimate_components(posteriors: Floats, previous_means: Floats) -> Components:
        n_distinct = is_first @ posteriors
        is_kept = n_distinct >= min(MIN_COMPONENT_ROWS, n_distinct.max())
        posteriors = posteriors.compress(is_kept, axis=1)
        counts, sums = posteriors.T @ is_observed, posteriors.T @ values
        means = np.divide(sums, counts, out=previous_means[is_kept], where=counts >= 1)
        squares = posteriors.T @ values**2 - 2 * means * sums + counts * means**2
        prior = np.median(squares / np.maximum(counts - 1, 1), axis=0).clip(min=MIN_VARIANCE)
        variances = (squares.clip(min=0) + N_PRIOR_ROWS * prior) / (counts + N_PRIOR_ROWS - 1)
        return Components(posteriors.sum(axis=0), means, variances)

    components = estimate_components(memberships, group_centres(values[is_seed], groups))
    for _ in range(0 if is_observed.all() else N_EM_STEPS):
        components = estimate_components(components.compute_posteriors(points), components.means)
    return components
