import numpy as np
import pytest
from sklearn.datasets import make_blobs

from coterie.stages import Context
from coterie.stages.partitioners import KMeans, close_gaps, group_centres, lloyd, split_rows

X, TRUE_LABELS = make_blobs(1000, 3, centers=12, cluster_std=0.1, random_state=0)


@pytest.mark.parametrize(
    ("n_rows", "n_clusters", "n_groups"), [(5, None, 1), (60, None, 10), (900, None, 90), (9, 7, 9)]
)
def test_auto_n_groups_depends_on_n_rows_and_n_clusters(n_rows, n_clusters, n_groups):
    assert KMeans().resolve(Context(X[:n_rows], n_clusters=n_clusters)).n_groups == n_groups


def test_no_group_spans_separated_clusters():
    groups = KMeans(24).partition(X, np.random.default_rng(0))
    assert len(set(zip(groups, TRUE_LABELS, strict=True))) == len(set(groups)) == 24


def test_n_groups_is_at_most_distinct_row_count():
    groups = KMeans(50).partition(np.tile(X[:3], (40, 1)), np.random.default_rng(0))
    assert sorted(groups[:3]) == [0, 1, 2]
    assert (groups.reshape(40, 3) == groups[:3]).all()


def test_lloyd_converges_and_drops_empty_groups():
    groups, centers, errors = lloyd(X, np.vstack([X[:5], [1e3] * 3]), tolerance=0)
    squared = ((X[:, None] - centers) ** 2).sum(axis=2)
    assert len(centers) == 5
    assert (squared.argmin(axis=1) == groups).all()
    assert errors == pytest.approx(squared.min(axis=1))


def test_centroids_and_blocks_are_ordered_by_group_index():
    groups = close_gaps(np.array([7, 2, 7, 4]))
    rows = np.array([[1.0], [2.0], [5.0], [8.0]])
    assert groups.tolist() == [2, 0, 2, 1]
    assert group_centres(rows, groups).ravel().tolist() == [2, 8, 3]
    assert [block.ravel().tolist() for block in split_rows(rows, groups)] == [[2], [8], [1, 5]]
