import numpy as np
from scipy.cluster import hierarchy

from coterie.compute import DisjointSet, build_merge_tree


def test_merge_tree_and_disjoint_set_match_scipy():
    rng = np.random.default_rng(0)
    sizes, pairs = rng.integers(1, 9, 40), rng.integers(40, size=(50, 2))
    oracle, sets = hierarchy.DisjointSet(range(40)), DisjointSet(sizes)
    expected_sets = [{leaf} for leaf in range(40)]
    for first, second in pairs.tolist():
        if oracle.merge(first, second):
            sets.merge(first, second)
            expected_sets.append(oracle.subset(first))
    for leaf, root in enumerate(sets.root):
        assert set(sets.members[root]) == oracle.subset(leaf)
        assert sets.size[root] == sizes[sets.members[root]].sum()

    children, node_sizes = build_merge_tree(pairs, sizes)
    assert [expected_sets[a] | expected_sets[b] for a, b in children] == expected_sets[40:]
    assert node_sizes.tolist() == [sizes[list(leaves)].sum() for leaves in expected_sets]
