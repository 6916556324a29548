"""The Gaussian potential, and the upper bounds that avoid most of its exact sums."""

from coterie.stages.potentials.gaussian.stage import Gaussian

__all__ = ["Gaussian"]
