"""The hooks of a plugin. Each returns a mapping of names to the classes that it registers.

A value may also be a plain function, or a "module:name" string that is imported on first use.
The order in which hooks are called has no effect.
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import pluggy

hookspec = pluggy.HookspecMarker("coterie")
hookimpl = pluggy.HookimplMarker("coterie")

type Registrations = Mapping[str, Callable[..., Any] | str]


class Hooks(Protocol):
    """Implement any of these in a module, each as a function marked with `hookimpl`."""

    @hookspec
    def coterie_similarities(self) -> Registrations:
        """Register measures of distance and similarity between blocks of rows."""

    @hookspec
    def coterie_searches(self) -> Registrations:
        """Register searches, which find each row's nearest neighbors."""

    @hookspec
    def coterie_potentials(self) -> Registrations:
        """Register potentials, which define each row's density and a center's suppression."""

    @hookspec
    def coterie_partitioners(self) -> Registrations:
        """Register partitioners, which divide the rows into small groups."""

    @hookspec
    def coterie_graphs(self) -> Registrations:
        """Register graphs, which connect groups by weighted edges."""

    @hookspec
    def coterie_merge_criteria(self) -> Registrations:
        """Register criteria that score a merge from an edge's weight and two cluster sizes."""

    @hookspec
    def coterie_pair_tests(self) -> Registrations:
        """Register tests of whether two sets of points belong to one cluster."""

    @hookspec
    def coterie_stopping_rules(self) -> Registrations:
        """Register rules that accept peaks, or that cut a merge history."""

    @hookspec
    def coterie_algorithms(self) -> Registrations:
        """Register scikit-learn estimators."""

    @hookspec
    def coterie_metrics(self) -> Registrations:
        """Register functions that score a run of an experiment."""

    @hookspec
    def coterie_diagnostics(self) -> Registrations:
        """Register subclasses of `coterie.inspection.Diagnostic`, or plain check functions."""
