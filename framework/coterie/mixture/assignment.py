"""Hard assignment of sparse rows to linear classes, iterated to convergence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import count_cluster_sizes, kernel

type Indices = NDArray[np.uint32]
type Parameters = tuple[Floats, Floats, Floats]
"""Each class's weights, its weights for its own rows, and its offset."""

type MStep = Callable[[Floats, Ints], Parameters]
"""Estimates the parameters from each class's sums and size."""


class Assignment(NamedTuple):
    """A partition, its classes' parameters, and each row's margin over its best other class."""

    labels: Ints
    sums: Floats
    weights: Floats
    offsets: Floats
    runners_up: Ints
    margins: Floats


def run_hard_em(rows: Rows, labels: Ints, estimate: MStep) -> Assignment:
    """Alternate the M-step `estimate` with moving each row to its best class.

    The iteration stops when no row moves, or no fewer than before, as a few may oscillate. No
    class becomes empty, and a row labeled -1 is always assigned.
    """
    if labels.min() < 0:
        labels = np.where(labels < 0, run_em_step(rows, labels, estimate).runners_up, labels)
    previous_n_moves = np.inf
    while True:
        step = run_em_step(rows, labels, estimate)
        is_moved = step.margins < 0
        is_moved &= (np.bincount(labels, is_moved) < np.bincount(labels))[labels]
        if not 0 < (n_moves := int(is_moved.sum())) < previous_n_moves:
            return step
        labels, previous_n_moves = np.where(is_moved, step.runners_up, labels), n_moves


def run_em_step(rows: Rows, labels: Ints, estimate: MStep) -> Assignment:
    """Estimate the classes of `labels`, and compare each row's own class with the others."""
    sums = sum_by_class(rows, labels)
    weights, own_weights, offsets = estimate(sums, count_cluster_sizes(labels))
    ranking = _rank_classes(*_get_arrays(rows), weights, own_weights, offsets, labels)
    return Assignment(labels, sums, weights, offsets, *ranking)


def sum_by_class(rows: Rows, labels: Ints) -> Floats:
    """Return the sum of each feature (rows) over each class (columns), without the label -1."""
    sums = np.zeros((rows.shape[1], labels.max() + 1))
    _add_rows(*_get_arrays(rows), labels, sums)
    return sums


def _get_arrays(rows: Rows) -> tuple[Indices, Indices, Floats]:
    """Return the CSR arrays with unsigned indices, which a kernel need not check for wraparound."""
    unsigned = f"u{rows.indices.itemsize}"
    return rows.indptr.view(unsigned), rows.indices.view(unsigned), rows.data


@kernel
def _add_rows(
    indptr: Indices, features: Indices, values: Floats, labels: Ints, sums: Floats
) -> None:
    """Add each CSR row to the column of `sums` for its label, skipping the label -1."""
    for row, label in enumerate(labels):
        if label >= 0:
            for entry in range(indptr[row], indptr[row + 1]):
                sums[features[entry], label] += values[entry]


@kernel
def _rank_classes(
    indptr: Indices,
    features: Indices,
    values: Floats,
    weights: Floats,
    own_weights: Floats,
    offsets: Floats,
    labels: Ints,
) -> tuple[Ints, Floats]:
    """Return each CSR row's best class but its own, and the margin of its own class over that.

    This is the argmax of a sparse matrix product, with the scores of only one row in memory.
    """
    runners_up, margins = np.zeros(len(labels), np.int64), np.zeros(len(labels))
    scores = np.empty(len(offsets))
    for row, label in enumerate(labels):
        own_score, best_score = offsets[label], -np.inf
        for index in range(len(scores)):
            scores[index] = offsets[index]
        for entry in range(indptr[row], indptr[row + 1]):
            value, feature = values[entry], features[entry]
            own_score += value * own_weights[feature, label]
            for index in range(len(scores)):
                scores[index] += value * weights[feature, index]
        for index in range(len(scores)):
            if scores[index] > best_score and index != label:
                runners_up[row], best_score = index, scores[index]
        margins[row] = own_score - best_score
    return runners_up, margins
