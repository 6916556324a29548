"""What an estimator declares about itself, so that no caller inspects its parameters."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

from attrs import field, frozen
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter
lazy from sklearn.compose import ColumnTransformer

from coterie.arrays import Data
from coterie.data import DataKind

# In order of priority: spectral clustering has the first and the last.
K_PARAMS = ("n_clusters", "num_clusters", "n_components")


@frozen(kw_only=True)
class Capabilities:
    """The input that an estimator accepts, and the preparation that it does itself.

    Attributes
    ----------
    data_kind : DataKind
        The kind of rows that it clusters.
    takes_missing_values : bool
        Whether missing cells may be passed to it. If not, they are imputed first.
    scales_input : bool
        Whether it scales numeric columns itself, or must receive them unscaled. If so, they are
        scaled first only on request.
    fixed_scaling : {"standard", "minmax", "robust"}, optional
        The scaling that it applies whatever the data. `coterie.sweep` scores it under this scaling.
    prescaled_params : dict
        The parameters to set when the user has chosen a scaling, so that the estimator keeps it.
    """

    data_kind: DataKind = DataKind.NUMERIC
    takes_missing_values: bool = False
    scales_input: bool = False
    fixed_scaling: str | None = None
    prescaled_params: Mapping[str, Any] = field(factory=dict)


@runtime_checkable
class DeclaresCapabilities(Protocol):
    """An estimator that declares its capabilities. It need not derive from `Clusterer`."""

    def get_capabilities(self) -> Capabilities:
        """Return the capabilities under the current parameters."""


class Wrapped(NamedTuple):
    """A fitted inner estimator, and the function that converts the outer input for it."""

    estimator: Any
    transform: Callable[[Data], Data]


@runtime_checkable
class Wrapper(Protocol):
    """An estimator that delegates its clustering to another."""

    def get_wrapped(self) -> Wrapped:
        """Return the fitted inner estimator."""


def get_capabilities(estimator: Any) -> Capabilities:
    """Return the capabilities of any scikit-learn estimator.

    Parameters
    ----------
    estimator : estimator
        One that declares nothing takes complete numeric rows, or distances if its scikit-learn
        tags say that its input is pairwise. A pipeline whose first step is an encoder takes
        mixed rows, as does an estimator whose ``fit`` has the parameter ``categorical``.

    Returns
    -------
    Capabilities
    """
    if isinstance(estimator, DeclaresCapabilities):
        return estimator.get_capabilities()
    if hasattr(estimator, "named_steps") and _can_encode_categories(estimator[0]):
        return Capabilities(data_kind=DataKind.MIXED)
    if has_fit_parameter(estimator, "categorical"):
        return Capabilities(data_kind=DataKind.MIXED)
    is_pairwise = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise
    # Only some of scikit-learn's clusterers set the tag, and all of them name the metric alike.
    metric = getattr(estimator, "metric", None)
    if is_pairwise or metric == "precomputed":
        return Capabilities(data_kind=DataKind.PRECOMPUTED)
    return Capabilities(scales_input=metric == "haversine")


def find_k_param(estimator: Any) -> str | None:
    """Return the parameter that sets the number of clusters, which may be an inner estimator's."""
    params = estimator.get_params(deep=False)
    if own := next((name for name in K_PARAMS if name in params), None):
        return own
    inner = params["steps"][-1:] if hasattr(estimator, "named_steps") else params.items()
    for name, value in inner:
        is_clusterer = hasattr(value, "fit_predict") and not isinstance(value, type)
        if is_clusterer and (param := find_k_param(value)):
            return f"{name}__{param}"
    return None


def _can_encode_categories(step: Any) -> bool:
    """Return whether the first step of a pipeline accepts non-numeric columns."""
    if not hasattr(step, "__sklearn_tags__") or isinstance(step, ColumnTransformer):
        return True
    tags = get_tags(step)
    return tags.input_tags.categorical or tags.input_tags.string or tags.no_validation
