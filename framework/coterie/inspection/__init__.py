"""Explanations, diagnoses and recommendations from a fitted model."""

from coterie.inspection.clustering import Clustering
from coterie.inspection.diagnosis import diagnose
from coterie.inspection.diagnostic import Diagnostic, Finding, NeighborhoodParameter, ReportFigure
from coterie.inspection.drift import Drift, detect_drift
from coterie.inspection.explanation import Explanation, explain
from coterie.inspection.recommendation import recommend

__all__ = [
    "Clustering",
    "Diagnostic",
    "Drift",
    "Explanation",
    "Finding",
    "NeighborhoodParameter",
    "ReportFigure",
    "detect_drift",
    "diagnose",
    "explain",
    "recommend",
]
