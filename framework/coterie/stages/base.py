"""The base class of stages, and the context in which they are resolved."""

import zlib
from contextvars import ContextVar
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from coterie.arrays import Floats, Rows
from coterie.data import DataKind


@attrs.frozen(eq=False)
class Context:
    """The state of one fit, which its estimator and its stages share.

    Attributes
    ----------
    rows : array or CSR array
        The encoded rows, or a sample of them if the estimator samples.
    weights : float array or None
        The sample weight of each row.
    n_clusters : int or None
        The requested number of clusters.
    seed : int
        The seed from which `rng` derives its streams.
    stages : dict
        The stages that have been resolved so far, by parameter name.
    notes : list of str
        One sentence for each automatic choice. The list becomes the model's ``notes_``.
    cache : dict
        Results that several stages of the fit need, such as the nearest neighbors of the rows.
    """

    rows: Rows
    weights: Floats | None = None
    n_clusters: int | None = None
    seed: int = 0
    stages: dict[str, Any] = attrs.Factory(dict)
    notes: list[str] = attrs.Factory(list)
    cache: dict[str, Any] = attrs.Factory(dict)

    def rng(self, purpose: str) -> np.random.Generator:
        """Create an independent random generator for one purpose.

        A recipe whose automatic values are resolved skips some draws. Independent streams let it
        reproduce the fit nonetheless.

        Parameters
        ----------
        purpose : str
            The name of the stream. It is part of the seed, so renaming it changes the draws.

        Returns
        -------
        rng : Generator
        """
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])


current_context: ContextVar[Context | None] = ContextVar("context", default=None)
"""The context of the running fit, for the methods of stages that receive only rows."""


class Stage:
    """The base class of stages. A stage is a frozen attrs class whose fields are its parameters."""

    accepts: ClassVar[frozenset[DataKind]] = frozenset(DataKind)
    """The kinds of data that the stage supports."""

    def conflict(self, other: Any) -> str | None:
        """Check whether this stage is compatible with another stage of the same estimator.

        Parameters
        ----------
        other : stage

        Returns
        -------
        reason : str or None
            The reason why they are incompatible, or None if they are compatible.
        """
        return None

    def resolve(self, context: Context) -> Self:
        """Replace each "auto" parameter with a value that is estimated from the data.

        Parameters
        ----------
        context : Context

        Returns
        -------
        stage : Stage
            A copy, or this stage if it has no automatic parameter.
        """
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, as a scikit-learn estimator does.

        Parameters
        ----------
        deep : bool, default=True
            Ignored.

        Returns
        -------
        params : dict
        """
        return get_stage_params(self)

    def __sklearn_clone__(self) -> Self:
        return self


def get_stage_params(stage: Any) -> dict[str, Any]:
    """Return the parameters of `stage`, which need not derive from `Stage`."""
    fields = attrs.fields(type(stage)) if attrs.has(type(stage)) else ()
    return {field.alias: getattr(stage, field.name) for field in fields if field.init}


def resolve_stage(stage: Any, context: Context) -> Any:
    """Resolve the automatic parameters of a stage, which need not derive from `Stage`.

    Parameters
    ----------
    stage : stage
    context : Context

    Returns
    -------
    stage : stage
        The result of ``stage.resolve(context)``, or `stage` if it has no such method.
    """
    return stage.resolve(context) if hasattr(stage, "resolve") else stage
