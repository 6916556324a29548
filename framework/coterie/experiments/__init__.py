"""Comparisons of algorithms, sweeps of a parameter, and the stability of a result."""

# Lazy, so that a worker process imports only what a run needs.
lazy from coterie.experiments.comparison import Comparison
lazy from coterie.experiments.config import read_experiment
lazy from coterie.experiments.directory import open_comparison
lazy from coterie.experiments.estimators import FunctionClusterer
lazy from coterie.experiments.experiment import compare
lazy from coterie.experiments.resampling import Stability, stability
lazy from coterie.experiments.scoring import Outcome
lazy from coterie.experiments.sweeps import Sweep, sweep

__all__ = [
    "Comparison",
    "FunctionClusterer",
    "Outcome",
    "Stability",
    "Sweep",
    "compare",
    "open_comparison",
    "read_experiment",
    "stability",
    "sweep",
]
