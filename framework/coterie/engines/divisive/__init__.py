"""The divisive engine: split groups from the top down, wherever a pair test rejects."""

from coterie.engines.divisive.estimator import Divisive

__all__ = ["Divisive"]
