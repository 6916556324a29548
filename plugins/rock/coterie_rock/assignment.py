"""Rules that assign new rows to clusters. Ties go to the lowest cluster index."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, count_cluster_sizes, map_chunks
from coterie.errors import ParameterError
from coterie.stages.similarities import Similarity, map_similar_pairs
from coterie_rock.goodness import compute_neighbor_exponent
from coterie_rock.links import Links
from coterie_rock.neighbors import deduplicate_sets


def validate_assignment_rule(rule: str, stages: dict[str, Any], rows: Rows) -> None:
    """Raise a `ParameterError` if ``assign=rule`` is incompatible with `stages` or `rows`."""
    if rule == "neighbours" and not isinstance(stages["graph"], Links):
        raise ParameterError("assign='neighbours' needs the graph 'links'. Use 'nearest'.")
    if rule == "profile" and not issparse(rows):
        raise ParameterError("assign='profile' needs a similarity of sets. Use 'nearest'.")


def assign_by_consensus(
    similarity: Similarity, rows: Rows, members: Rows, labels: Ints, theta: float
) -> Ints:
    """Assign each row to the cluster that contains all its neighbors, and so its nearest member.

    Parameters
    ----------
    similarity : Similarity
    rows : CSR array or float array
        The rows to assign.
    members : CSR array or float array
        The clustered rows.
    labels : int array
        The cluster of each member.
    theta : float
        The minimum similarity of two neighbors.

    Returns
    -------
    labels : int array
        -1 for a row whose neighbors are not in exactly one cluster.
    """
    shifted = labels + 1  # the outliers count as cluster 0
    distinct, counts = _count_memberships(members, shifted, np.ones(shifted.max() + 1))

    def assign_block(neighbors: csr_array[np.bool_]) -> Ints:
        votes = csr_array(neighbors @ counts)
        first_clusters = np.append(votes.indices, 0)[votes.indptr[:-1]].astype(np.int64)
        return np.where(np.diff(votes.indptr) == 1, first_clusters - 1, -1)

    return np.concatenate(map_similar_pairs(assign_block, similarity, rows, distinct, theta))


def assign_by_similarity(similarity: Similarity, rows: Rows, members: Rows, labels: Ints) -> Ints:
    """Assign each row to the cluster with the highest mean similarity.

    Parameters
    ----------
    similarity : Similarity
    rows : CSR array or float array
        The rows to assign.
    members : CSR array or float array
        The clustered rows.
    labels : int array
        The cluster of each member.

    Returns
    -------
    labels : int array
        -1 for a row whose similarity to every member is 0.
    """

    def assign_block(means: Floats) -> Ints:
        return np.where(means.any(axis=1), means.argmax(axis=1), -1)

    return _map_mean_similarities(assign_block, similarity, rows, members, labels)


def compute_mean_similarities(
    similarity: Similarity, rows: Rows, members: Rows, labels: Ints
) -> Floats:
    """Return the mean similarity of `rows` to each cluster's `members`, as (n_rows, n_clusters)."""
    return _map_mean_similarities(np.asarray, similarity, rows, members, labels)


def assign_by_neighbors(
    similarity: Similarity, rows: Rows, members: Rows, labels: Ints, theta: float
) -> Ints:
    """Assign each row by the paper's rule: maximize (neighbors in a cluster) / (its size + 1)^f.

    Parameters
    ----------
    similarity : Similarity
    rows : CSR array or float array
        The rows to assign.
    members : CSR array or float array
        The clustered rows.
    labels : int array
        The cluster of each member.
    theta : float
        The minimum similarity of two neighbors.

    Returns
    -------
    labels : int array
        -1 for a row with no neighbor in any cluster.
    """
    expected = (count_cluster_sizes(labels) + 1.0) ** compute_neighbor_exponent(theta)
    distinct, counts = _count_memberships(members, labels, np.ones(len(expected)))

    def assign_block(neighbors: csr_array[np.bool_]) -> Ints:
        votes = csr_array(neighbors @ counts).tocoo()
        scores = votes.data / expected[votes.col]
        best_scores = np.zeros(votes.shape[0])
        best_clusters = np.full(votes.shape[0], len(expected))
        np.maximum.at(best_scores, votes.row, scores)
        is_best = scores == best_scores[votes.row]
        np.minimum.at(best_clusters, votes.row[is_best], votes.col[is_best].astype(np.int64))
        return np.where(best_scores > 0, best_clusters, -1)

    return np.concatenate(map_similar_pairs(assign_block, similarity, rows, distinct, theta))


def _count_memberships(members: Rows, labels: Ints, divisors: Floats) -> tuple[Rows, Rows]:
    """Return the distinct non-outlier members, and their counts by cluster over `divisors`."""
    is_member = labels >= 0
    distinct, inverse = deduplicate_sets(members[is_member])
    labels = labels[is_member]
    return distinct, csr_array((1 / divisors[labels], (inverse, labels)))


def _map_mean_similarities[Scalar: np.generic](
    function: Callable[[Floats], NDArray[Scalar]],
    similarity: Similarity,
    rows: Rows,
    members: Rows,
    labels: Ints,
) -> NDArray[Scalar]:
    """Apply `function` to the mean similarities of each block of `rows` to the clusters."""
    sizes = count_cluster_sizes(labels).astype(float)
    distinct, fractions = _count_memberships(members, labels, sizes)

    def map_block(start: int, stop: int) -> NDArray[Scalar]:
        return function((fractions.T @ similarity.similarities(distinct, rows[start:stop])).T)

    block_size = block_rows(max(fractions.shape))
    return np.concatenate(map_chunks(map_block, rows.shape[0], block_size, "Labeling"))
