"""The agglomeration engine: repeatedly merge the pair of clusters with the highest score."""

from coterie.engines.agglomeration.estimator import Agglomeration

__all__ = ["Agglomeration"]
