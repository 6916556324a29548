"""A plugin in one file: density peaks (Rodriguez and Laio, Science 344, 2014).

coterie cluster FILE --plugin docs/examples/density_peaks.py -a density-peaks
"""

import numpy as np

import coterie
from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks
from coterie.hookspecs import Registrations
from coterie.parameters import AUTO, POSITIVE, is_auto
from coterie.stages import Context
from coterie.stages.similarities import Similarity, nearest, prepared

NEIGHBOR_FRACTION = 0.02  # the paper's rule of thumb for the cutoff
CUTOFF_SAMPLE_SIZE = 500
MAX_CLUSTERS = 30


class DensityPeaks(coterie.Clusterer):
    """Centers are dense rows far from any denser row; other rows join their nearest denser row."""

    stage_slots = {"similarity": coterie.Slot("similarity")}
    rules = {"cutoff": POSITIVE | AUTO}

    def __init__(
        self,
        n_clusters: int | None = None,
        cutoff: float | str = "auto",
        similarity: object = "euclidean",
        sample_size: int | None = 10_000,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.cutoff = cutoff
        self.similarity = similarity
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def find_clusters(self, context: Context) -> Ints:
        rows = context.rows
        similarity = prepared(context.stages["similarity"], rows)
        self.cutoff_ = choose_cutoff(similarity, context) if is_auto(self.cutoff) else self.cutoff
        density = compute_densities(similarity, rows, self.cutoff_)
        order = np.argsort(-density, kind="stable")
        parent, separation = find_nearest_denser(similarity, rows[order])
        scores = density[order] * separation
        centers = np.argsort(-scores, kind="stable")[: self.n_clusters or count_centers(scores)]

        labels = np.full(len(order), -1)
        labels[centers] = np.arange(len(centers))
        for row in np.flatnonzero(labels < 0):  # densest first, so its parent has a label
            labels[row] = labels[parent[row]]
        self.rows_, self.row_labels_ = rows, labels[np.argsort(order)]
        return self.row_labels_

    def label_rows(self, rows: Rows) -> Ints:
        similarity = prepared(self.stages_["similarity"], self.rows_)
        return self.row_labels_[nearest(similarity, rows, self.rows_).indices[:, 0]]


def choose_cutoff(similarity: Similarity, context: Context) -> float:
    sample = context.rows[
        context.rng("cutoff").permutation(context.rows.shape[0])[:CUTOFF_SAMPLE_SIZE]
    ]
    distances = similarity.distances(sample, sample)
    nonzero = distances[distances > 0]
    cutoff = float(np.quantile(nonzero, NEIGHBOR_FRACTION)) if len(nonzero) else 1.0
    context.notes.append(f"Chose cutoff={cutoff:.3g}: {NEIGHBOR_FRACTION:.0%} of pairs are closer.")
    return cutoff


def compute_densities(similarity: Similarity, rows: Rows, cutoff: float) -> Floats:
    def sum_kernels(start: int, stop: int) -> Floats:
        return np.exp(-((similarity.distances(rows[start:stop], rows) / cutoff) ** 2)).sum(axis=1)

    return np.concatenate(map_chunks(sum_kernels, rows.shape[0], block_rows(rows.shape[0])))


def find_nearest_denser(similarity: Similarity, rows: Rows) -> tuple[Ints, Floats]:
    """Return each row's nearest earlier row and its distance; `rows` has decreasing density."""

    def search_block(start: int, stop: int) -> tuple[Ints, Floats]:
        distances = similarity.distances(rows[start:stop], rows[:stop])
        distances[np.arange(stop) >= np.arange(start, stop)[:, None]] = np.inf
        return distances.argmin(axis=1), distances.min(axis=1)

    parents, separations = zip(
        *map_chunks(search_block, rows.shape[0], block_rows(rows.shape[0])), strict=True
    )
    return np.concatenate(parents), np.concatenate(separations)


def count_centers(scores: Floats) -> int:
    """Return the count at which the sorted `scores` drop most. The highest score is infinite."""
    best = np.sort(scores[scores > 0])[::-1][1:MAX_CLUSTERS]
    return int(np.argmax(best[:-1] / best[1:])) + 2 if len(best) > 1 else 1


@coterie.hookimpl
def coterie_algorithms() -> Registrations:
    return {"density-peaks": DensityPeaks}
