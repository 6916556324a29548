"""Conformance checks, to call from a plugin's tests.

Each takes a name, a dict, an instance or a function, and raises an `AssertionError` that names
the requirement that is not met.
"""

from coterie.testing.algorithms import check_algorithm
from coterie.testing.criteria import check_merge_criterion
from coterie.testing.graphs import check_graph
from coterie.testing.merging import (
    check_pair_test,
    check_partitioner,
)
from coterie.testing.peaks import check_potential
from coterie.testing.searches import check_search
from coterie.testing.similarities import check_similarity
from coterie.testing.stopping import check_stopping_rule

__all__ = [
    "check_algorithm",
    "check_graph",
    "check_merge_criterion",
    "check_pair_test",
    "check_partitioner",
    "check_potential",
    "check_search",
    "check_similarity",
    "check_stopping_rule",
]
