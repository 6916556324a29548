"""A mixture of independent columns, fitted by classification EM (Celeux and Govaert, 1992).

A row is left out of the counts of its own class when it is assigned. Otherwise its own items
would favor that class, and small classes would keep their initial rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import count_cluster_sizes, normalize_labels
from coterie.errors import DataError
from coterie.mixture.assignment import (
    Assignment,
    Parameters,
    run_em_step,
    run_hard_em,
    sum_by_class,
)
from coterie.mixture.classes import Classes
from coterie.mixture.likelihood import ColumnLikelihood

MAX_SOFT_ITER = 8  # enough to balance the class sizes; hard EM, which is cheaper, continues


class Fit(NamedTuple):
    """A partition and its evidence, in nats per row."""

    labels: Ints
    classes: Classes
    evidence: float
    """The integrated classification likelihood (ICL), relative to the one-class model."""

    entropy: float
    """The entropy of the class proportions."""

    item_evidence: float
    """The items' part of the evidence; at most 0 if their distribution is equal in all classes."""

    runners_up: Ints
    """Each row's best class other than its own."""

    margins: Floats
    """The score of each row's own class minus that of its runner-up."""

    @property
    def n_classes(self) -> int:
        """The number of classes, none of which is empty."""
        return len(self.classes.offsets)

    def find_partners(self) -> Ints:
        """Return the most common runner-up of each class's rows."""
        pairs = self.labels * self.n_classes + self.runners_up
        votes = np.bincount(pairs, minlength=self.n_classes**2).reshape(self.n_classes, -1)
        return np.asarray(votes.argmax(axis=1))


class Mixture:
    """A latent class model of `rows`, with priors centered on their marginal distribution.

    Parameters
    ----------
    rows : CSR array of shape (n_samples, n_features)
        Item indicators, then the z-score of each numeric column, then an indicator of each z-score
        that is present.
    item_columns : int array of shape (n_items,)
        The multinomial that each item belongs to: its table column, or 0 for basket items.

    Attributes
    ----------
    positions : int array
        The indices of the non-empty rows. Every `labels` array covers only these rows.
    n_rows : int
        The number of non-empty rows.
    rows, item_columns
        The arguments, without the empty rows and the items that do not occur.
    """

    def __init__(self, rows: Rows, item_columns: Ints) -> None:
        if not rows.nnz:
            raise DataError("Every row is empty, so there is nothing to cluster.")
        items = np.unique(rows.indices[rows.indices < len(item_columns)])  # those that occur
        items = items[np.argsort(item_columns[items], kind="stable")]
        self._features = np.append(items, np.arange(len(item_columns), rows.shape[1]))
        self.positions = np.flatnonzero(np.diff(rows.indptr))
        self.n_rows = len(self.positions)
        self.rows = rows[self.positions][:, self._features]
        self.item_columns = normalize_labels(item_columns[items])
        self._likelihood = ColumnLikelihood(self.rows, self.item_columns)

    def start(self, n_classes: int, rng: np.random.Generator | None = None) -> Ints:
        """Compute an initial partition by spherical k-means from farthest-first seeds.

        Such seeds reach small classes, and need no randomness. The k-means is spherical because
        a Euclidean one would assign most baskets to one diffuse class, whose mean is near 0.

        Parameters
        ----------
        n_classes : int
            The number of seeds, unless there are fewer distinct rows.
        rng : numpy.random.Generator, optional
            Draws the first seed. By default, that is the first row.

        Returns
        -------
        int array of shape (n_rows,)
        """
        rows, labels = self.rows, np.zeros(self.n_rows, np.int64)
        norms, min_distances = rows.power(2).sum(axis=1), np.full(self.n_rows, np.inf)
        seed = rng.integers(self.n_rows) if rng else 0
        for label in range(n_classes):
            products = rows @ rows[seed : seed + 1].toarray()[0]
            distances = (norms + norms[seed] - 2 * products).round(9)  # exact in any column order
            labels[distances < min_distances] = label
            min_distances = np.minimum(min_distances, distances)
            if min_distances[seed := min_distances.argmax()] == 0:  # every distinct row is a seed
                break

        def fit_directions(sums: Floats, sizes: Ints) -> Parameters:
            directions = sums / np.linalg.norm(sums, axis=0)
            return directions, directions, np.zeros(len(sizes))

        return run_hard_em(rows, labels, fit_directions).labels

    def fit(self, labels: Ints) -> Fit:
        """Run classification EM until the labels converge.

        Parameters
        ----------
        labels : int array of shape (n_rows,)
            The initial partition, numbered consecutively from 0, with -1 for an unassigned row.

        Returns
        -------
        Fit
        """
        return self._create_fit(run_hard_em(self.rows, labels, self._estimate))

    def balance(self, fit: Fit) -> Fit:
        """Refit with equal class proportions, if the data does not support every class.

        Surplus classes have the most evidence when they are nearly empty, which is of no use to a
        user who requested them.

        Parameters
        ----------
        fit : Fit

        Returns
        -------
        Fit
            `fit` itself if it has evidence, and each class below the mean size adds to that.
        """
        is_small = np.bincount(fit.labels) < self.n_rows / fit.n_classes
        losses = self.merge_losses(fit.labels, fit.find_partners())
        if fit.n_classes == 1 or (fit.evidence > 0 and (losses[is_small] > 0).all()):
            return fit

        def estimate(sums: Floats, sizes: Ints) -> Parameters:
            return *self._likelihood.estimate_weights(sums, sizes), np.zeros(len(sizes))

        return self._create_fit(run_hard_em(self.rows, fit.labels, estimate))

    def soften(self, labels: Ints) -> Ints:
        """Refine a partition by EM with soft assignments.

        Unlike hard assignments, they let a small class gain rows from a much larger one.

        Parameters
        ----------
        labels : int array of shape (n_rows,)
            The initial partition, with -1 for an unassigned row.

        Returns
        -------
        int array of shape (n_rows,)
            The most probable class of each row.
        """

        def score_classes(sums: Floats, sizes: Floats | Ints) -> Floats:
            weights = self._likelihood.estimate_weights(sums, sizes)[0]
            return np.asarray(self.rows @ weights + np.log(sizes))

        labels = normalize_labels(labels if labels.max() >= 0 else labels + 1)
        scores = score_classes(sum_by_class(self.rows, labels), count_cluster_sizes(labels))
        labels = scores.argmax(axis=1)
        for _ in range(MAX_SOFT_ITER):
            posteriors = softmax(scores, axis=1)
            scores = score_classes(self.rows.T @ posteriors, posteriors.sum(axis=0) + 1)
            new_labels = scores.argmax(axis=1)
            if (new_labels == labels).all() or len(np.unique(new_labels)) < scores.shape[1]:
                break
            labels = new_labels
        return normalize_labels(labels)

    def scores(self, classes: Classes) -> Floats:
        """Compute each row's score for each class.

        Parameters
        ----------
        classes : Classes
            Classes that were fitted by this mixture.

        Returns
        -------
        float array of shape (n_rows, n_classes)
        """
        return np.asarray(self.rows @ classes.weights + classes.offsets)

    def merge_losses(self, labels: Ints, partners: Ints) -> Floats:
        """Estimate the log-likelihood that is lost by merging each class with its partner.

        Parameters
        ----------
        labels : int array of shape (n_rows,)
        partners : int array of shape (n_classes,)
            The class to merge each class with.

        Returns
        -------
        float array of shape (n_classes,)
        """
        losses = self._likelihood.compute_merge_losses(sum_by_class(self.rows, labels), partners)
        sizes = np.bincount(labels)
        for part in sizes, sizes[partners]:
            losses += part * np.log(part / (sizes + sizes[partners]))
        return losses

    def evaluate(self, labels: Ints) -> Fit:
        """Compute the classes and the evidence of a partition, without moving any row.

        Parameters
        ----------
        labels : int array of shape (n_rows,)
            They need not be consecutive, and -1 is a class like any other.

        Returns
        -------
        Fit
        """
        return self._create_fit(
            run_em_step(self.rows, normalize_labels(labels + 1), self._estimate)
        )

    def _estimate(self, sums: Floats, sizes: Ints) -> Parameters:
        return *self._likelihood.estimate_weights(sums, sizes), np.log(sizes)

    def _create_fit(self, assignment: Assignment) -> Fit:
        """Return the classes and the ICL of a partition."""
        labels, sums, weights, offsets, runners_up, margins = assignment
        proportions = np.bincount(labels) / self.n_rows
        entropy = float(-proportions @ np.log(proportions))
        gains = self._likelihood.compute_gains(sums) if entropy else (0, 0)
        penalty = (len(proportions) - 1) * np.log(self.n_rows) / 2
        evidence = (sum(gains) - penalty) / self.n_rows - entropy
        classes = Classes(self._features, weights, offsets)
        return Fit(labels, classes, evidence, entropy, gains[0] / self.n_rows, runners_up, margins)
