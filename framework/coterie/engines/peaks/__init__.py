"""The peaks engine: select the highest potential, apply the stopping rule, and suppress."""

from coterie.engines.peaks.estimator import Peaks
from coterie.engines.peaks.replay import PotentialReplay
from coterie.engines.peaks.selection import CenterSelector
from coterie.engines.peaks.weighting import as_weights

__all__ = ["CenterSelector", "Peaks", "PotentialReplay", "as_weights"]
