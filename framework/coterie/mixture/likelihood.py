"""The distribution of the columns within a latent class, as a function of sufficient statistics.

A categorical column is one multinomial draw, a basket is several draws from one multinomial, and a
numeric column is normal, with a variance that is tied across classes. A row's score for a class is
then linear in its features, and the sum of a class's rows is its sufficient statistic.
"""

from math import lgamma

import numpy as np

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import kernel

# A column's weight is its information gain to this power, so that a few informative columns
# outweigh many noisy ones.
WEIGHT_EXPONENT = 0.25
VARIANCE_FLOOR = 0.02  # relative to the column's variance, so that no point mass dominates
# The evidence averages over these Dirichlet concentrations, so that an uninformative column has a
# small penalty.
PRIOR_STRENGTHS = (1, 8, 64)


def compute_prior(counts: Floats, item_columns: Ints) -> Floats:
    """Return Dirichlet pseudo-counts in proportion to `counts`, sqrt(n_values) for each column."""
    totals, n_values = np.bincount(item_columns, counts), np.bincount(item_columns, counts > 0)
    return counts / totals[item_columns] * np.sqrt(n_values)[item_columns]


class ColumnLikelihood:
    """Independent columns, with priors centered on their marginal distribution in `rows`.

    The argument `sums` of each method has the sum of each feature (rows) in each class (columns).

    Parameters
    ----------
    rows : CSR array of shape (n_samples, n_features)
    item_columns : int array of shape (n_items,)
        As `Mixture` takes them, but sorted, and every item must occur.
    """

    def __init__(self, rows: Rows, item_columns: Ints) -> None:
        self._item_columns = item_columns
        self._column_starts = np.flatnonzero(np.diff(item_columns, prepend=-1))
        squares = np.bincount(rows.indices, rows.data**2, rows.shape[1])[:, None]
        counts, squares, n_present = self._split_features(squares)
        self._n_present = np.maximum(n_present, 1)
        self._variances = squares / self._n_present + VARIANCE_FLOOR
        self._prior = compute_prior(counts[:, 0], item_columns)
        self._background = counts / self._sum_columns(counts)[item_columns]
        self._null_log_likelihood = (counts * np.log(self._background)).sum()

    def estimate_weights(self, sums: Floats, sizes: Floats | Ints) -> tuple[Floats, Floats]:
        """Run the M-step: return the coefficient of each feature in the score of each class.

        The second array is for a row of the class, whose items are left out of the class's counts.
        """
        counts, totals, n_present = self._split_features(sums)
        draws, columns, prior = self._sum_columns(counts), self._item_columns, self._prior[:, None]

        def compute_log_ratios(counts: Floats, draws: Floats) -> Floats:
            probabilities = (counts + prior) / (draws + self._sum_columns(prior))[columns]
            return np.log(probabilities / self._background)

        log_ratios = compute_log_ratios(counts, draws)
        own_log_ratios = compute_log_ratios(np.maximum(counts - 1, 0), draws * (1 - 1 / sizes))
        means, variances, numeric_gains = self._fit_normals(totals, n_present)
        item_gains = self._sum_columns(np.vecdot(counts, log_ratios)[:, None])
        gains = np.maximum(np.concatenate([item_gains, numeric_gains]), 1e-9)
        column_weights = gains**WEIGHT_EXPONENT
        column_weights *= gains.sum() / (gains * column_weights).sum()
        slopes = column_weights[len(item_gains) :] * means / variances
        item_weights, numeric_weights = column_weights[columns], [slopes, -slopes * means / 2]
        return (
            np.concatenate([item_weights * log_ratios, *numeric_weights]),
            np.concatenate([item_weights * own_log_ratios, *numeric_weights]),
        )

    def compute_gains(self, sums: Floats) -> tuple[float, float]:
        """Return the log Bayes factors over one class: of the items, and of the numeric columns."""
        counts, totals, n_present = self._split_features(sums)
        by_prior = [self._compute_marginals(counts, each).sum(axis=1) for each in PRIOR_STRENGTHS]
        item_terms = np.logaddexp.reduce(by_prior) - np.log(len(by_prior))
        numeric_gain = self._fit_normals(totals, n_present)[2].sum() - np.log1p(n_present).sum() / 2
        return item_terms.sum() - self._null_log_likelihood, numeric_gain

    def compute_merge_losses(self, sums: Floats, partners: Ints) -> Floats:
        """Return the log-likelihood that is lost by merging each class with its partner."""
        variances = self._fit_normals(*self._split_features(sums)[1:])[1]
        counts, totals, n_present = self._split_features(
            np.concatenate([sums, sums + sums[:, partners]], axis=1)
        )
        terms = self._compute_marginals(counts, 1).sum(axis=0)
        terms += (totals**2 / (n_present + 1) / variances).sum(axis=0) / 2
        separate, merged = terms.reshape(2, -1)
        return np.asarray(separate + separate[partners] - merged)

    def _compute_marginals(self, counts: Floats, prior_strength: float) -> Floats:
        """Return the Dirichlet-multinomial log marginal likelihood of each column in each class."""
        prior = prior_strength * self._prior
        draw_terms = _log_rising_factorials(self._sum_columns(counts), self._sum_columns(prior))
        return self._sum_columns(_log_rising_factorials(counts, prior)) - draw_terms

    def _fit_normals(self, totals: Floats, n_present: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each numeric column's class means, tied variance and log-likelihood gain."""
        means = totals / (n_present + 1)
        variances = self._variances - np.vecdot(means, totals)[:, None] / self._n_present
        return means, variances, self._n_present * np.log(self._variances / variances) / 2

    def _split_features(self, by_feature: Floats) -> tuple[Floats, Floats, Floats]:
        """Split the rows of `by_feature` into items, z-scores and presence indicators."""
        n_items = len(self._item_columns)
        end = (len(by_feature) + n_items) // 2
        return by_feature[:n_items], by_feature[n_items:end], by_feature[end:]

    def _sum_columns(self, by_item: Floats) -> Floats:
        return np.add.reduceat(by_item, self._column_starts)


@kernel
def _log_rising_factorials(counts: Floats, bases: Floats) -> Floats:
    """Compute ``log(gamma(base + count) / gamma(base))``, with one base for each row of counts."""
    result = np.zeros(counts.shape)
    for row, base in enumerate(bases):
        offset = lgamma(base)
        for column, count in enumerate(counts[row]):
            if count:
                result[row, column] = lgamma(base + count) - offset
    return result
