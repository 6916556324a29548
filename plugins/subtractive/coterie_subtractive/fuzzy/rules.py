"""First-order Sugeno rules, over inputs and outputs scaled to [0, 1].

The consequent of a rule is the global linear trend plus a correction that is linear in the offsets
from the rule's center. A penalty on the corrections thus shrinks a rule with few rows toward the
trend. An ELSE rule with constant firing strength and no correction dominates far from all centers.
"""

from typing import NamedTuple, Self

import numpy as np
from attrs import frozen
from scipy.special import softmax

from coterie import stored
from coterie.arrays import Floats, Ints
from coterie.compute import block_rows, map_chunks
from coterie.stages.similarities import Euclidean, nearest
from coterie_subtractive.fuzzy.least_squares import RidgeSolution, solve_ridge

# The ELSE rule's firing strength, relative to that of the nearest rule at the training row farthest
# from all centers. The ELSE rule dominates from about one sigma beyond that row.
FALLBACK_FRACTION = 0.01


class Dataset(NamedTuple):
    """Scaled inputs and outputs, and the residuals of the outputs from the linear trend."""

    inputs: Floats
    outputs: Floats
    residuals: Floats

    def select(self, indices: Ints) -> Dataset:
        """Return the rows at `indices`."""
        return Dataset(*(values[indices] for values in self))

    def split(self, fraction: float, rng: np.random.RandomState) -> tuple[Dataset, Dataset]:
        """Return random training and validation sets, or all rows twice if one would be empty."""
        order, cut = rng.permutation(len(self.inputs)), int(fraction * len(self.inputs))
        return (self.select(order[cut:]), self.select(order[:cut])) if cut else (self, self)


def append_intercept(values: Floats) -> Floats:
    """Append a 1 along the last axis."""
    return np.concatenate([values, np.ones((*values.shape[:-1], 1))], axis=-1)


def fit_trend(inputs: Floats, outputs: Floats) -> Floats:
    """Fit a linear model by ridge regression, and return its slopes above its intercepts."""
    input_mean, output_mean = inputs.mean(axis=0), outputs.mean(axis=0)
    slopes, *_ = solve_ridge(lambda rows: rows - input_mean, inputs, outputs - output_mean, None)
    return np.vstack([slopes, output_mean - input_mean @ slopes])


@stored("sugeno-premises")
@frozen(eq=False)
class Premises:
    """The antecedents of the rules: a product of Gaussian memberships, one for each input."""

    centers: Floats
    sigmas: Floats

    log_fallback: float
    """The logarithm of the ELSE rule's firing strength."""

    @classmethod
    def from_centers(cls, inputs: Floats, centers: Floats, sigmas: Floats) -> Self:
        """Create rules with common `sigmas`, and an ELSE rule that is negligible on `inputs`."""
        max_distance = nearest(Euclidean(), inputs / sigmas, centers / sigmas).distances.max()
        log_fallback = np.log(FALLBACK_FRACTION) - max_distance**2 / 2
        return cls(centers, np.tile(sigmas, (len(centers), 1)), log_fallback)

    def compute_strengths(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Compute the firing strength of each rule.

        Parameters
        ----------
        inputs : matrix of shape (n_rows, n_inputs)

        Returns
        -------
        strengths : matrix of shape (n_rows, n_rules)
            Normalized to sum to 1 together with the ELSE rule.
        offsets : array of shape (n_rows, n_rules, n_inputs)
            The offsets from the centers, in sigmas.
        """
        offsets = (inputs[:, None] - self.centers) / self.sigmas
        log_strengths = np.full((len(inputs), len(self.centers) + 1), self.log_fallback)
        log_strengths[:, :-1] = np.einsum("nrd,nrd->nr", offsets, offsets) / -2
        return softmax(log_strengths, axis=1)[:, :-1], offsets

    def build_design(self, inputs: Floats) -> Floats:
        """Return the design matrix: each rule's offsets and intercept, times its strength."""
        strengths, offsets = self.compute_strengths(inputs)
        return (strengths[:, :, None] * append_intercept(offsets)).reshape(len(inputs), -1)

    def fit_corrections(self, dataset: Dataset, alpha: float | None) -> RidgeSolution:
        """Fit the rules' corrections to the residuals of `dataset`, with the penalty `alpha`."""
        return solve_ridge(self.build_design, dataset.inputs, dataset.residuals, alpha)

    def compute_corrections(self, inputs: Floats, corrections: Floats) -> Floats:
        """Return the amount that the rules add to the trend, for each row and output."""

        def compute_block(start: int, stop: int) -> Floats:
            return self.build_design(inputs[start:stop]) @ corrections

        return np.concatenate(map_chunks(compute_block, len(inputs), block_rows(len(corrections))))
