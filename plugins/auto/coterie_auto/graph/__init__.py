"""The auto-graph estimator."""

from coterie_auto.graph.estimator import AutoGraph

__all__ = ["AutoGraph"]
