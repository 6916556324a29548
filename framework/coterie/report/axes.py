"""The colors and helpers that a model's plots share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
lazy from matplotlib import pyplot

from coterie.arrays import Ints
from coterie.errors import ParameterError
from coterie.inspection.unwrapping import unwrap_model

TEXT_COLOR, ACCENT_COLOR, MUTED_COLOR, ALERT_COLOR = "#1c2430", "#1f77b4", "#98a2b3", "#c0392b"
MAX_SHOWN_CLUSTERS = 24
# A cluster is omitted if it is at most this large both in rows and relative to the largest.
SMALL_CLUSTER_SIZE, SMALL_CLUSTER_FRACTION = 4, 0.1


def resolve_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or pyplot's current Axes if it is None."""
    return pyplot.gca() if ax is None else ax


def select_shown_clusters(sizes: Ints) -> Ints:
    """Return the labels of the clusters to show, in descending order of size."""
    largest = np.argsort(-sizes, kind="stable")[:MAX_SHOWN_CLUSTERS]
    threshold = min(SMALL_CLUSTER_SIZE, SMALL_CLUSTER_FRACTION * sizes.max(initial=0))
    return largest[sizes[largest] > threshold]


def require_estimator(model: Any, expected_type: type, subject: str, example: str) -> Any:
    """Return the innermost estimator of `model`, which must be an `expected_type`."""
    estimator = unwrap_model(model).estimator
    if not isinstance(estimator, expected_type):
        raise ParameterError(
            f"{type(estimator).__name__} has no {subject} to draw. This plot is for algorithms "
            f"such as {example!r}."
        )
    return estimator
