"""The interface by which a plugin contributes findings, figures and tables."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import pandas as pd
from attrs import frozen

from coterie.errors import ClusteringWarning
from coterie.inspection.clustering import Clustering
from coterie.parameters import Number
from coterie.registry.discovery import get_registry


class Finding(NamedTuple):
    """A detected failure mode of a clustering.

    Attributes
    ----------
    name : str
        A stable identifier, such as "giant-cluster".
    problem, next_step : str
        The description of the failure, and the suggested fix, each in whole sentences.
    """

    name: str
    problem: str
    next_step: str

    def __str__(self) -> str:
        return f"{self.problem} {self.next_step}"


@frozen
class NeighborhoodParameter:
    """The parameter that sets the size of a row's neighborhood.

    Attributes
    ----------
    name : str
        The name under which a user sets it on the estimator.
    value : object
        The value that the fit used. It must be a positive number if `is_similarity` is true.
    is_similarity : bool, default=False
        True for a minimum similarity, which `plot_similarities` marks; False for a radius.
    """

    name: str
    value: Any
    is_similarity: bool = False

    def __attrs_post_init__(self) -> None:
        if self.is_similarity:
            Number(above=0).check(self.name, self.value)

    def describe_change(self, *, widen: bool) -> str:
        """Return the advice that widens or narrows neighborhoods, such as "Increase eps from 2"."""
        suffix = f" from {self.value:.3g}" if isinstance(self.value, Real) else ""
        return f"{'Decrease' if widen == self.is_similarity else 'Increase'} {self.name}{suffix}"


class ReportFigure(NamedTuple):
    """A figure of the HTML report, which consists of one or more images.

    Attributes
    ----------
    plots : list of callable
        For each image, a function that draws on the matplotlib Axes passed to it.
    alt_text, caption : str
    size : (float, float)
        The width and height of each image, in inches. The default is legible on a phone.
    """

    plots: Sequence[Callable[[Any], object]]
    alt_text: str
    caption: str = ""
    size: tuple[float, float] = (5.2, 4.0)


class Diagnostic:
    """The base of the classes that the ``coterie_diagnostics`` hook registers.

    A subclass is instantiated without arguments, and overrides any of the methods. Each receives
    the `Clustering` under inspection. If a method raises, its results are omitted with a warning.

    Attributes
    ----------
    exclusive_findings : tuple of str
        The names of findings that have the same cause, from any diagnostic, in order of priority.
        Only the first of those detected is reported.
    """

    exclusive_findings: ClassVar[tuple[str, ...]] = ()

    def is_applicable(self, clustering: Clustering) -> bool:
        """Return whether the other methods are to be called for `clustering`."""
        return True

    def check(self, clustering: Clustering) -> Iterable[Finding | None]:
        """Return or yield the failures detected in `clustering`. None entries are ignored."""
        return ()

    def get_next_step(self, clustering: Clustering, finding_name: str) -> str | None:
        """Return advice that replaces the ``next_step`` of the finding `finding_name`, or None."""
        return None

    def get_neighborhood_parameter(self, clustering: Clustering) -> NeighborhoodParameter | None:
        """Return the parameter that the advice on cluster sizes refers to, or None."""
        return None

    def list_figures(self, clustering: Clustering) -> Iterable[ReportFigure]:
        """Return or yield the figures to add to the report."""
        return ()

    def list_tables(self, clustering: Clustering) -> Iterable[tuple[str, pd.DataFrame]]:
        """Return or yield the title and the frame of each table. The index is not shown."""
        return ()


class FunctionDiagnostic(Diagnostic):
    """A plain function in the role of `Diagnostic.check`."""

    def __init__(self, function: Callable[[Clustering], Iterable[Finding | None]]) -> None:
        self.function = function

    def check(self, clustering: Clustering) -> Iterable[Finding | None]:
        return self.function(clustering)


def query_diagnostics[Result](
    clustering: Clustering,
    result_type: type[Result],
    query: Callable[[Diagnostic], Iterable[Result | None]],
) -> list[Result]:
    """Call `query` on each applicable diagnostic, and concatenate the results other than None.

    A diagnostic that fails, or whose results are not of `result_type`, is skipped with a warning.
    """
    all_results: list[Result] = []
    for entry in get_registry().get_entries("diagnostic"):
        try:
            factory = entry.factory
            diagnostic = factory() if isinstance(factory, type) else FunctionDiagnostic(factory)
            if diagnostic.is_applicable(clustering):
                results = [result for result in query(diagnostic) or () if result is not None]
                if not all(isinstance(result, result_type) for result in results):
                    raise TypeError(f"expected a list of {result_type.__name__}, got {results!r}")
                all_results += results
        except Exception as error:
            message = f"Skipped the diagnostic {entry.name!r} of {entry.package}: {error!r}"
            warnings.warn(message, ClusteringWarning, stacklevel=1)
    return all_results


def find_neighborhood_parameter(clustering: Clustering) -> NeighborhoodParameter | None:
    """Return the first neighborhood parameter that a diagnostic declares for `clustering`."""
    parameters = query_diagnostics(
        clustering,
        NeighborhoodParameter,
        lambda diagnostic: [diagnostic.get_neighborhood_parameter(clustering)],
    )
    return next(iter(parameters), None)
