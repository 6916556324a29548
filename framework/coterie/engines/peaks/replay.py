"""Recomputation of a fitted model's potential, center by center, on a sample of its rows."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from coterie.arrays import Floats, Rows
from coterie.engines.peaks.estimator import Peaks
from coterie.stages import Context
from coterie.stages.potentials import Field, Suppression, sample_rows
from coterie.stages.similarities import Similarity, prepared

SAMPLE_SIZE = 1500  # all pairs take tens of milliseconds, and a cluster of 2% still has 30 rows
CENTER_WEIGHT = 1e-9  # relative to a sampled row: negligible, but a field needs positive weights


class PotentialReplay(NamedTuple):
    """A potential field over a model's centers, in order of selection, followed by sampled rows."""

    rows: Rows
    similarity: Similarity
    field: Field
    weights: Floats
    initial_potentials: Floats
    n_centers: int

    @staticmethod
    def is_available(model: Peaks) -> bool:
        """Return whether `model` has its training rows, which a model file may omit."""
        return "distinct_rows_" in vars(model)

    @classmethod
    def from_model(cls, model: Peaks, max_centers: int) -> Self:
        """Build the field. It is exact if the sample contains every row.

        Parameters
        ----------
        model : Peaks
            A fitted model for which `is_available` is true.
        max_centers : int
            The maximum number of centers to include.

        Returns
        -------
        PotentialReplay
        """
        potential, centers = model.stages_["potential"], model.cluster_centers_[:max_centers]
        centers, n_centers = model.scale_rows(centers), centers.shape[0]
        context = Context(model.distinct_rows_, model.distinct_weights_)
        rows, weights = sample_rows(context, SAMPLE_SIZE)
        similarity, blocks = prepared(model.stages_["similarity"], rows), [centers, rows]
        rows = vstack(blocks, "csr") if isinstance(rows, csr_array) else np.vstack(blocks)
        rows = potential.stretch(rows)
        weights = np.append(np.full(n_centers, CENTER_WEIGHT * weights.min()), weights)
        field = potential.field(rows, weights, similarity)
        initial_potentials = field.potentials(np.arange(len(weights)))
        return cls(rows, similarity, field, weights, initial_potentials, n_centers)

    def compute_suppression(self, centers: Iterable[int]) -> Suppression:
        """Return the cumulative suppression from selecting the rows at `centers`, in order."""
        totals = Suppression(np.zeros(len(self.weights)), np.full(len(self.weights), np.inf))
        for center in centers:
            potential = max(self.initial_potentials[center] - totals.losses[center], 0)
            self.field.suppress(center, potential, totals)
        return totals
