"""Stages: the swappable parts of an algorithm.

Each subpackage contains one kind: its protocol, the built-in stages, and an adapter for functions.
"""

from coterie.stages.base import Context, Stage, resolve_stage

__all__ = ["Context", "Stage", "resolve_stage"]
