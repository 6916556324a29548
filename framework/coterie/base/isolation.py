"""Isolated groups: clusters that an empty gap surrounds, and that a fit has merged with others.

A sample misses rare groups, and no model of bounded size resolves thousands of them. Such a group
is a strongly connected component of the k-nearest-neighbor graph, with no other one near it.
"""

from typing import NamedTuple

import numpy as np
from attrs import frozen
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import find_first_occurrences, subsample_indices
from coterie.neighbors import find_approximate_neighbors, find_nearest_points
from coterie.preprocessing import ColumnScaling
from coterie.registry.records import stored
from coterie.stages.partitioners import close_gaps, group_centres, split_rows

N_NEIGHBORS = 10  # fewer would disconnect unimodal data; a group needs more rows than this
MIN_RECALL = 0.95  # a lower one splits small groups at the borders of the search's cells
GAP_STDS = 6  # the gap ends this many standard deviations beyond the mean distance to the center
SMALL_GROUP_SIZE = 30  # a smaller group needs a proportionally wider gap, to rule out chance
MAX_INTRUDER_RATIO = 0.05  # the rows of other components in the gap, per row of the group
MAX_GAP_FRACTION = 0.2  # of a ball's rows; a uniform density has over a third in the gap
MIN_SEPARATION = 5  # of two halves, in standard deviations; a uniform has 3.5, and a ring 4.1
INITIAL_SUBSET_SIZE = 1024  # for each criterion; the first graph then takes about 0.05 s
SUBSET_GROWTH = 4  # all earlier subsets then cost a third of the last one
MAX_FULL_SEARCH_RATIO = 8  # to the subset size; a subset of fewer points would save little
N_RANDOM_CENTERS = 16  # beside the clusters' means, which may lie outside of curved clusters


@stored("isolated-groups")
@frozen(eq=False)
class IsolatedGroups:
    """A ball around the center of each group, in the space that `scaling` maps to."""

    centers: Floats
    radii: Floats
    scaling: ColumnScaling | None = None

    def assign(self, rows: Floats) -> Ints:
        """Return the index of each row's nearest center, or -1 if it is outside of that ball."""
        points = self.scaling.transform(rows) if self.scaling else rows
        indices, distances = _find_nearest_center(points, self.centers)
        return np.where(distances <= self.radii[indices], indices, -1)


class _Components(NamedTuple):
    """The components of a subset of the points, as indices of distinct points."""

    isolated: list[Ints]
    retained: Ints


def find_isolated_groups(
    points: Floats, labels: Ints, rng: np.random.Generator
) -> IsolatedGroups | None:
    """Find the isolated groups that share their cluster with a larger component.

    Large data is searched in growing subsets, until one reveals no new group. Each subset holds a
    uniform sample, the points that the clusters' means represent worst, and all points near the
    groups of the previous subset. Data without such groups thus costs one small graph.

    Parameters
    ----------
    points : float array of shape (n_points, n_features)
    labels : int array of shape (n_points,)
        The clusters of the fit, or -1.
    rng : Generator

    Returns
    -------
    IsolatedGroups or None
    """
    n_points, size = len(points), INITIAL_SUBSET_SIZE
    is_covered = is_selected = np.zeros(n_points, bool)
    while True:
        is_sampled = np.full(n_points, n_points <= MAX_FULL_SEARCH_RATIO * size)
        if not is_sampled.any():
            is_sampled[subsample_indices(n_points, size, rng)] = True
            is_selected = is_covered | _find_remote(points, labels, size, rng)
        subset = np.flatnonzero(is_sampled | is_selected)
        groups, retained = _find_components(points, subset, labels[subset], is_sampled[subset], rng)
        if groups and len(subset) == n_points:
            break
        were_covered = is_covered
        if groups:
            groups, is_covered = _confirm_groups(points, groups)
        if not groups:
            return None
        if all(were_covered[group].mean() > 0.5 for group in groups):
            break
        size *= SUBSET_GROWTH

    balls = _enclose_groups(points, [*_split_group(points, group) for group in groups])
    clearances = find_nearest_points(balls.centers, points[retained], 1).distances[:, 0]
    return IsolatedGroups(balls.centers, np.maximum(balls.radii, clearances / 2))


def _find_remote(points: Floats, labels: Ints, count: int, rng: np.random.Generator) -> Bools:
    """Flag the `count` points farthest from all centers, and the farthest of each center's cell."""
    sample = subsample_indices(len(points), MAX_FULL_SEARCH_RATIO * INITIAL_SUBSET_SIZE, rng)
    sample = sample[labels[sample] >= 0]
    means = group_centres(points[sample], close_gaps(labels[sample]))
    centers = np.vstack([means, points[sample[:N_RANDOM_CENTERS]]])
    cells, distances = _find_nearest_center(points, centers)
    is_remote = np.zeros(len(points), bool)
    is_remote[np.argpartition(-distances, count)[:count]] = True
    cells = cells.astype(np.min_scalar_type(len(centers)))  # so that they are radix sorted
    for members in split_rows(np.arange(len(points)), cells):
        n_near = max(len(members) - count // N_RANDOM_CENTERS, 0)
        is_remote[members[np.argpartition(distances[members], n_near)[n_near:]]] = True
    return is_remote


def _confirm_groups(points: Floats, groups: list[Ints]) -> tuple[list[Ints], Bools]:
    """Return the groups whose gap is also empty among all points, and the points in their balls.

    The edge of a subset can look like a gap, as where it cuts off the tail of a cluster. The gap
    starts halfway between the group's mean distance from its center and the radius of its ball.
    """
    balls = _enclose_groups(points, groups)
    indices, distances = _find_nearest_center(points, balls.centers)
    is_enclosed = distances <= balls.radii[indices]
    mean_radii = np.array([_compute_radii(points[group]).mean() for group in groups])
    is_in_gap = is_enclosed & (distances > ((mean_radii + balls.radii) / 2)[indices])
    n_enclosed, n_in_gap = (np.bincount(indices, flags) for flags in (is_enclosed, is_in_gap))
    confirmed = np.flatnonzero(n_in_gap < MAX_GAP_FRACTION * n_enclosed)
    return [groups[index] for index in confirmed], is_enclosed & np.isin(indices, confirmed)


def _find_components(
    points: Floats, subset: Ints, labels: Ints, weights: Bools, rng: np.random.Generator
) -> _Components:
    """Return the isolated components that dominate no cluster, and the rows of all the others."""
    firsts, inverse = np.unique(find_first_occurrences(points[subset]), return_inverse=True)
    distinct = subset[firsts]
    if len(distinct) <= N_NEIGHBORS + 1:
        return _Components([], distinct)
    neighbors = find_approximate_neighbors(points[distinct], N_NEIGHBORS, MIN_RECALL, rng).indices
    offsets = np.arange(0, neighbors.size + 1, N_NEIGHBORS)
    edges = np.ones(neighbors.size), neighbors.ravel(), offsets
    graph: csr_array[np.float64] = csr_array(edges, (len(distinct),) * 2)
    components = connected_components(graph, connection="strong")[1]

    # The small term ranks the components that have no weighted row.
    overlaps = csr_array((weights + 1 / len(subset), (components[inverse], labels + 1)))
    is_dominant = np.zeros(overlaps.shape[0], bool)
    is_dominant[np.ravel(overlaps.argmax(axis=0))[np.unique(labels[labels >= 0]) + 1]] = True
    is_kept = is_dominant | (np.bincount(components) > N_NEIGHBORS)
    is_member = is_kept[components]
    groups = split_rows(distinct[is_member], (np.cumsum(is_kept) - 1)[components[is_member]])
    is_isolated = _test_isolation([points[group] for group in groups], ~is_dominant[is_kept])
    isolated = [group for group, flag in zip(groups, is_isolated, strict=True) if flag]
    retained = [group for group, flag in zip(groups, is_isolated, strict=True) if not flag]
    return _Components(isolated, np.concatenate(retained))


def _test_isolation(groups: list[Floats], is_candidate: Bools) -> Bools:
    """Flag each candidate whose ball holds almost no point of the other groups.

    Distances omit the columns in which most of the candidate's values are equal, because the gaps
    between the values of a discrete column separate no clusters.
    """
    centers = np.array([group.mean(axis=0) for group in groups])
    extents = np.array([_compute_radii(group).max() for group in groups])
    is_isolated = np.zeros(len(groups), bool)
    for index in np.flatnonzero(is_candidate):
        group, center = groups[index], centers[index]
        is_varying = np.mean(group == np.sort(group, axis=0)[len(group) // 2], axis=0) < 0.5
        radius = _compute_gap_radius(group)
        is_near = np.sqrt((centers - center) ** 2 @ is_varying) <= extents + radius
        n_enclosed = sum(
            np.count_nonzero((groups[other] - center) ** 2 @ is_varying <= radius**2)
            for other in np.flatnonzero(is_near)
            if other != index
        )
        is_isolated[index] = n_enclosed <= MAX_INTRUDER_RATIO * len(group)
    return is_isolated


def _find_nearest_center(points: Floats, centers: Floats) -> tuple[Ints, Floats]:
    indices, distances = find_nearest_points(points, centers, 1)
    return indices[:, 0], distances[:, 0]


def _enclose_groups(points: Floats, groups: list[Ints]) -> IsolatedGroups:
    centers = np.array([points[group].mean(axis=0) for group in groups])
    radii = np.array([_compute_gap_radius(points[group]) for group in groups])
    return IsolatedGroups(centers, radii)


def _compute_radii(group: Floats) -> Floats:
    radii: Floats = np.linalg.norm(group - group.mean(axis=0), axis=1)
    return radii


def _compute_gap_radius(group: Floats) -> float:
    """Return the distance from the center of `group` at which its surrounding gap ends."""
    radii, n_stds = _compute_radii(group), GAP_STDS * max(1, SMALL_GROUP_SIZE / len(group))
    return float(radii.mean() + n_stds * radii.std())


def _split_group(points: Floats, group: Ints) -> list[Ints]:
    """Split `group` recursively at Otsu's threshold on its principal axis, if that is a valley."""
    centered = points[group] - points[group].mean(axis=0)
    scores = np.linalg.svd(centered, full_matrices=False).U[:, 0]  # mean 0, sum of squares 1
    order, size = np.argsort(scores), len(group)
    counts = np.arange(N_NEIGHBORS + 1, size - N_NEIGHBORS)
    balances = counts * (size - counts) / size
    explained = np.cumsum(scores[order])[counts - 1] ** 2 / balances
    is_valley = explained / balances > MIN_SEPARATION**2 * (1 - explained) / size
    if not len(counts) or not is_valley[best := explained.argmax()]:
        return [group]
    return [*_split_group(points, np.sort(half)) for half in np.split(group[order], [counts[best]])]
