"""The kinds of stage that an estimator can have a slot for."""

from collections.abc import Callable, Mapping
from types import UnionType
from typing import Any, NamedTuple, get_args

from coterie.compute.introspection import get_signature
from coterie.stages import (
    criteria,
    graphs,
    pair_tests,
    partitioners,
    potentials,
    searches,
    similarities,
    stopping,
)


class Kind(NamedTuple):
    """A kind of stage.

    Attributes
    ----------
    registered_as : str
        The registry category of its stages.
    protocol : type or union of types
        The protocol that its stages implement, or the alternatives.
    adapter : callable
        The class that wraps a plain function as a stage.
    job : str
        A verb phrase for what the protocol does, used in error messages.
    adapters_by_arity : dict of int to callable
        The classes that replace `adapter` for a function with that many required parameters.
    """

    registered_as: str
    protocol: type | UnionType
    adapter: Callable[..., Any]
    job: str
    adapters_by_arity: Mapping[int, Callable[..., Any]] = {}

    @property
    def protocol_name(self) -> str:
        """The name of the protocol, or of each alternative, for error messages."""
        alternatives: tuple[Any, ...] = get_args(self.protocol) or (self.protocol,)
        return " or ".join(protocol.__name__ for protocol in alternatives)

    def select_adapter(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return the class that wraps `function` as a stage."""
        parameters = get_signature(function).parameters.values() if self.adapters_by_arity else []
        arity = sum(parameter.default is parameter.empty for parameter in parameters)
        return self.adapters_by_arity.get(arity, self.adapter)


KINDS = {
    "similarity": Kind(
        "similarity", similarities.Similarity, similarities.FunctionSimilarity, "compare rows"
    ),
    "search": Kind("search", searches.NeighborSearch, searches.FunctionSearch, "find neighbors"),
    "potential": Kind(
        "potential", potentials.Potential, potentials.FunctionPotential, "compute potentials"
    ),
    "partitioner": Kind(
        "partitioner", partitioners.Partitioner, partitioners.FunctionPartitioner, "group rows"
    ),
    "graph": Kind("graph", graphs.Graph, graphs.FunctionGraph, "compute edges"),
    "merge": Kind(
        "merge",
        criteria.MergeCriterion | criteria.MemberCriterion,
        criteria.FunctionCriterion,
        "score merges",
        {4: criteria.FunctionMemberCriterion, 6: criteria.FunctionLinkage},
    ),
    "test": Kind("test", pair_tests.PairTest, pair_tests.FunctionTest, "test pairs of groups"),
    "peak-stop": Kind("stop", stopping.PeakRule, stopping.FunctionPeakRule, "select peaks"),
    "merge-stop": Kind(
        "stop",
        stopping.MergeRule | stopping.LabelingRule,
        stopping.FunctionMergeRule,
        "cut a history",
        {2: stopping.FunctionLabelingRule},
    ),
}
