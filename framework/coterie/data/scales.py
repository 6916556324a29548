"""A monotone scale on which the values of a measurement are spread evenly."""

from typing import Self

import numpy as np
from attrs import frozen

from coterie.arrays import Floats
from coterie.registry.records import stored

MIN_SKEWNESS = 1  # amounts and counts are usually above it, and lengths and ages below
LOG_OFFSET_QUANTILE = 0.1  # makes a lognormal or an exponential sample about symmetric


@stored("even-scale")
@frozen
class EvenScale:
    """Maps the range from `low` to ``low + span`` to [0, 1], and clips the values outside it.

    The map is linear or, for right-skewed values, proportional to
    ``log1p((x - low) / log_offset)``. It is invariant to shifting and scaling of the data.
    """

    low: float
    span: float
    log_offset: float | None = None

    @classmethod
    def from_data(cls, values: Floats, clipped_fraction: float) -> Self:
        """Fit a scale to finite `values`, excluding `clipped_fraction` of them at each end."""
        low, high = np.quantile(values, [clipped_fraction, 1 - clipped_fraction]).tolist()
        if low == high:
            return cls(float(values.min()), float(np.ptp(values)) or 1.0)
        shifted = values.clip(low, high) - low
        log_offset = float(np.quantile(shifted[shifted > 0], LOG_OFFSET_QUANTILE))
        linear, logarithmic = cls(low, high - low), cls(low, high - low, log_offset)
        skewness = _compute_skewness(linear.transform(values))
        log_skewness = _compute_skewness(logarithmic.transform(values))
        return logarithmic if skewness > max(MIN_SKEWNESS, abs(log_skewness)) else linear

    def transform(self, values: Floats) -> Floats:
        """Return `values` mapped to [0, 1]. NaN is preserved."""
        shifted: Floats = (values - self.low).clip(0, self.span)
        if self.log_offset is None:
            return shifted / self.span
        log_span = np.log1p(self.span / self.log_offset)
        return np.asarray(np.log1p(shifted / self.log_offset) / log_span)

    def inverse_transform(self, scaled: float) -> float:
        """Return the value that `transform` maps to `scaled`."""
        if self.log_offset is None:
            return self.low + scaled * self.span
        log_span = np.log1p(self.span / self.log_offset)
        return self.low + self.log_offset * float(np.expm1(scaled * log_span))


def _compute_skewness(values: Floats) -> float:
    scores = (values - values.mean()) / values.std()
    return float(np.mean(scores * scores * scores))
