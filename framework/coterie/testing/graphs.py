"""The conformance check of graphs."""

import numpy as np

from coterie.arrays import Ints
from coterie.base.composition import StageSpec
from coterie.stages.graphs import Edges, OnDemandGraph, has_distances
from coterie.testing.harness import prepare_stage, require
from coterie.testing.samples import TRUE_LABELS


def check_graph(spec: StageSpec) -> None:
    """Check a graph's edges for several groups, for single rows, and for one group.

    Parameters
    ----------
    spec : str, dict, stage or function
        The graph, in any form that an estimator accepts.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    with prepare_stage("graph", spec) as (stage, context):
        rows, similarity = context.rows, context.stages["similarity"]
        singletons = np.arange(len(TRUE_LABELS))
        for groups in (singletons // 10, singletons, singletons * 0):
            if has_distances(stage):
                _, _, lengths = measured = stage.compute_lengths(rows, groups, similarity)
                _check_pairs(measured, groups)
                require(((lengths >= 0) & (lengths < np.inf)).all(), "lengths are finite and >= 0")
            _, _, weights = edges = stage.edges(rows, groups, similarity)
            _check_pairs(edges, groups)
            require(((weights > 0) & np.isfinite(weights)).all(), "weights are positive and finite")
            if isinstance(stage, OnDemandGraph):
                on_demand = stage.witnesses(rows, similarity).edges(groups)
                is_same = sorted(zip(*edges, strict=True)) == sorted(zip(*on_demand, strict=True))
                require(is_same, "witnesses and edges describe the same graph")


def _check_pairs(edges: Edges, groups: Ints) -> None:
    first, second, weights = edges
    require(first.shape == second.shape == weights.shape, "edge arrays have one length")
    are_ordered = (first >= 0) & (first < second) & (second <= groups.max())
    require(are_ordered.all(), "an edge joins two groups, with first < second")
    require(len(set(zip(first, second, strict=True))) == len(first), "no pair occurs twice")
    require(len(first) or not groups.any(), "close groups have edges")
