"""Merge criteria, which score the merge of two clusters."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.stages.criteria.average import AverageLinkage
from coterie.stages.criteria.average_link import AverageLink
from coterie.stages.criteria.complete import CompleteLinkage
from coterie.stages.criteria.function import (
    FunctionCriterion,
    FunctionLinkage,
    FunctionMemberCriterion,
)
from coterie.stages.criteria.linkage import Linkage, SizeConstraint
from coterie.stages.criteria.modularity import Modularity
from coterie.stages.criteria.protocol import (
    Clusters,
    MemberCriterion,
    MemberScorer,
    MergeCriterion,
    Scorer,
)
from coterie.stages.criteria.single import SingleLinkage
from coterie.stages.criteria.ward import WardLinkage

__all__ = [
    "AverageLink",
    "AverageLinkage",
    "Clusters",
    "CompleteLinkage",
    "FunctionCriterion",
    "FunctionLinkage",
    "FunctionMemberCriterion",
    "Linkage",
    "MemberCriterion",
    "MemberScorer",
    "MergeCriterion",
    "Modularity",
    "Scorer",
    "SingleLinkage",
    "SizeConstraint",
    "WardLinkage",
]


@hookimpl
def coterie_merge_criteria() -> Registrations:
    """Register the built-in merge criteria."""
    return {
        "modularity": Modularity,
        "average": AverageLinkage,
        "average-link": AverageLink,
        "complete": CompleteLinkage,
        "single": SingleLinkage,
        "ward": WardLinkage,
    }
