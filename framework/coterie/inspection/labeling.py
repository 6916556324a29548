"""The choice between a model's fitted labels and its predictions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coterie.arrays import Data, Ints
from coterie.compute import count_cluster_sizes
from coterie.data import select_rows
from coterie.errors import DataError
from coterie.inspection.space import build_space
from coterie.inspection.unwrapping import UnwrappedModel

N_PROBE_CLUSTERS, N_PROBE_ROWS = 8, 20  # enough to distinguish agreement from chance
MIN_AGREEMENT = 0.3  # adjusted for chance: about 1 for the training rows, and 0 for shuffled rows
SMALL_CLUSTER_FRACTION = 0.1  # of the size of the largest cluster


def find_labels(model: Any, unwrapped: UnwrappedModel, data: Data, n_rows: int) -> ArrayLike:
    """Return the fitted labels if `data` is the training data, and predictions otherwise."""
    labels = np.asarray(getattr(model, "labels_", getattr(unwrapped.estimator, "labels_", [])))
    can_predict = hasattr(model, "predict")
    if len(labels) == n_rows and (
        not can_predict or _is_training_data(data, labels, model, unwrapped)
    ):
        return labels
    if not can_predict:
        raise DataError(
            f"{type(unwrapped.estimator).__name__} was fitted on {len(labels):,} rows and has no "
            f"predict method, but data has {n_rows:,} rows. Pass the training data, or labels."
        )
    return np.asarray(model.predict(data))


def _is_training_data(data: Data, labels: Ints, model: Any, unwrapped: UnwrappedModel) -> bool:
    """Return whether predictions for a sample of `data` agree with the fitted `labels`."""
    sizes = count_cluster_sizes(labels)
    clusters = np.argsort(-sizes)[:N_PROBE_CLUSTERS]
    clusters = clusters[sizes[clusters] > 1]
    if len(clusters) < 2:
        return True
    rng = np.random.default_rng(0)
    probes = np.unique([rng.choice(np.flatnonzero(labels == c), N_PROBE_ROWS) for c in clusters])
    predicted = np.asarray(model.predict(select_rows(data, probes)))
    # Assignment by mean similarity maps even training rows to small clusters. Such a prediction is
    # uninformative, so the label of the nearest other probe replaces it.
    is_small = np.isin(predicted, np.flatnonzero(sizes < SMALL_CLUSTER_FRACTION * sizes.max()))
    if is_small.any():
        distances = build_space(unwrapped, data, probes).compute_distances()
        np.fill_diagonal(distances, np.inf)
        predicted = np.where(is_small, labels[probes[distances.argmin(axis=1)]], predicted)
    confusion = np.array(
        [(predicted[labels[probes] == c, None] == clusters).mean(0) for c in clusters]
    )
    is_diagonal = np.eye(len(clusters), dtype=bool)
    return bool(confusion[is_diagonal].mean() - confusion[~is_diagonal].mean() >= MIN_AGREEMENT)
