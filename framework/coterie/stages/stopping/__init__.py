"""Stopping rules: which peaks to accept, or where to cut a merge history."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.stages.stopping.best_score import BestScore
from coterie.stages.stopping.cutting import apply_stopping_rule
from coterie.stages.stopping.excess_of_mass import ExcessOfMass
from coterie.stages.stopping.function import (
    FunctionLabelingRule,
    FunctionMergeRule,
    FunctionPeakRule,
)
from coterie.stages.stopping.modular_silhouette import ModularSilhouette
from coterie.stages.stopping.protocol import (
    LabelingRule,
    MergeRule,
    Peak,
    PeakRule,
    PeakScreen,
    Verdict,
)
from coterie.stages.stopping.rules import Exhaustion, NClusters, Threshold

__all__ = [
    "BestScore",
    "ExcessOfMass",
    "Exhaustion",
    "FunctionLabelingRule",
    "FunctionMergeRule",
    "FunctionPeakRule",
    "LabelingRule",
    "MergeRule",
    "ModularSilhouette",
    "NClusters",
    "Peak",
    "PeakRule",
    "PeakScreen",
    "Threshold",
    "Verdict",
    "apply_stopping_rule",
]


@hookimpl
def coterie_stopping_rules() -> Registrations:
    """Register the built-in stopping rules."""
    return {
        "modular-silhouette": ModularSilhouette,
        "best-score": BestScore,
        "excess-of-mass": ExcessOfMass,
        "exhaustion": Exhaustion,
        "n-clusters": NClusters,
        "threshold": Threshold,
    }
