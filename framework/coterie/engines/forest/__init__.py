"""The forest engine: grow a spanning forest over groups, along the edges that pass a test."""

from coterie.engines.forest.builder import ForestBuilder
from coterie.engines.forest.estimator import Forest
from coterie.engines.forest.prototypes import (
    choose_prototypes,
    displace_from_rows,
    fit_local_means,
    fit_pooled_means,
)
from coterie.engines.forest.record import TestedEdges
from coterie.engines.forest.small_groups import dissolve_small_groups
from coterie.engines.forest.ties import remove_ties

__all__ = [
    "Forest",
    "ForestBuilder",
    "TestedEdges",
    "choose_prototypes",
    "displace_from_rows",
    "dissolve_small_groups",
    "fit_local_means",
    "fit_pooled_means",
    "remove_ties",
]
