"""The record types of the merge loop.

A *member* is one of the initial groups. Interchangeable members, such as duplicate rows, form an
equivalence *class* and have consecutive indices. A *node* is either a class, which represents each
of its unmerged members, or a cluster of several members. Node ``i`` is class ``i``, and the
clusters follow the classes.
"""

from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints

type Records = Any  # a structured array, whose fields kernels read as attributes

NONE = -1
ABSENT, INACTIVE, ACTIVE = range(3)  # the states of a cell in a cached weight row

NODE = np.dtype(
    [
        ("n_rows", "f8"),
        ("n_copies", "i4"),  # the number of clusters that it represents; 0 once all are merged
        ("min_group", "i4"),  # its lowest group index, which breaks ties
        ("head", "i4"),  # of its linked list of members; for a class, the first unmerged member
        ("class_start", "i4"),  # the index of a class's first member; NONE for a merged cluster
        ("modified_at", "i4"),  # the merge count at its last modification
        ("slot", "i4"),  # the cache slot of its weight row
        # Its best merge candidate. Invariant: the score of every pair is at most the candidate
        # score of one of its nodes. Once either node is modified, the score is only an upper bound.
        ("score", "f8"),
        ("weight", "f8"),
        ("low_group", "i4"),  # the lower `min_group` of the two nodes
        ("high_group", "i4"),
        ("partner", "i4"),
        ("scored_at", "i4"),  # the merge count when the candidate was scored
    ]
)
MEMBER = np.dtype(
    [
        ("group", "i4"),
        ("class_index", "i4"),
        ("node", "i4"),  # the node that contains it
        ("next", "i4"),  # the next member in that node's linked list
        ("run_end", "i4"),  # once it is merged, the members from it up to this index share a node
    ]
)
SLOT = np.dtype(
    [
        ("node", "i8"),
        ("cost", "i8"),  # the number of steps that computing the row took
        ("priority", "i8"),  # increases with cost and recency; the lowest is evicted
        ("threshold", "f8"),  # every inactive entry of the row has a lower score
        ("n_entries", "i8"),
        ("n_active", "i8"),
    ]
)
CELL = np.dtype([("weight", "f8"), ("state", "u1")])
ENTRY = np.dtype([("weight", "f8"), ("node", "u4")])
MERGE = np.dtype([("score", "f8"), ("weight", "f8"), ("low_group", "i8"), ("high_group", "i8")])
COUNTERS = np.dtype([("n_steps", "i8"), ("n_merges", "i8"), ("n_nodes", "i8")])


def create_initial_records(groups: Ints, n_copies: Ints, sizes: Floats) -> tuple[Records, Records]:
    """Return the node and member records before the first merge.

    Parameters
    ----------
    groups : int array of shape (n_members,)
        The group index of each member, sorted by class and then by group index.
    n_copies : int array of shape (n_classes,)
        The number of members in each class.
    sizes : float array of shape (n_classes,)
        The number of rows in one member of each class.

    Returns
    -------
    nodes, members : structured arrays of `NODE` and `MEMBER`
    """
    members = np.zeros(len(groups), MEMBER)
    members["group"], members["next"] = groups, NONE
    members["class_index"] = members["node"] = np.repeat(np.arange(len(n_copies)), n_copies)
    members["run_end"] = np.arange(1, len(groups) + 1)

    nodes = np.zeros(len(n_copies) + len(groups) // 2, NODE)
    nodes["head"] = nodes["class_start"] = nodes["slot"] = nodes["partner"] = NONE
    nodes["score"] = -np.inf
    classes = nodes[: len(n_copies)]
    classes["n_rows"], classes["n_copies"], classes["score"] = sizes, n_copies, np.inf
    classes["head"] = classes["class_start"] = np.cumsum(n_copies) - n_copies
    classes["min_group"] = classes["low_group"] = classes["high_group"] = groups[classes["head"]]
    return nodes, members
