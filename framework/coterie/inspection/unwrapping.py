"""Access to the estimator that did the clustering, inside any estimators that wrap it."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

from sklearn.utils.validation import check_is_fitted

from coterie.arrays import Data
from coterie.base.capabilities import Wrapper
from coterie.base.clusterer import Clusterer
from coterie.stages.history import MergeHistory
from coterie.tables import TableClusterer


@runtime_checkable
class Pipeline(Protocol):
    """scikit-learn's pipeline, as a protocol because its module is slow to import."""

    steps: list[tuple[str, Any]]

    def __getitem__(self, index: slice) -> Any: ...


@runtime_checkable
class ParameterSearch(Protocol):
    """A fitted scikit-learn search, such as ``GridSearchCV``."""

    best_estimator_: Any


@runtime_checkable
class HasMergeHistory(Protocol):
    """An estimator that records its merges, which can be drawn as a dendrogram."""

    merge_history_: MergeHistory


class UnwrappedModel(NamedTuple):
    """The innermost estimator, and the transforms that convert the outer model's input for it."""

    estimator: Any
    transforms: tuple[Callable[[Data], Data], ...]

    def transform(self, data: Data) -> Data:
        """Return `data` as the innermost estimator receives it."""
        for transform in self.transforms:
            data = transform(data)
        return data

    def get_stage(self, slot: str) -> Any:
        """Return the innermost estimator's resolved stage in `slot`, or None."""
        return self.estimator.stages_.get(slot) if isinstance(self.estimator, Clusterer) else None


def unwrap_model(model: Any) -> UnwrappedModel:
    """Unwrap pipelines, parameter searches, and estimators that implement `Wrapper`.

    If `model` is a `TableClusterer`, the transforms start from the output of its `features`.
    """
    check_is_fitted(model)
    transforms = []
    if isinstance(model, TableClusterer):
        model, transforms = model.algorithm_, [model.preparation_.transform]
    while True:
        if isinstance(model, Wrapper):
            model, transform = model.get_wrapped()
            transforms.append(transform)
        elif isinstance(model, Pipeline):
            transforms += [model[:-1].transform] if len(model.steps) > 1 else []
            model = model.steps[-1][1]
        elif isinstance(model, ParameterSearch):
            model = model.best_estimator_
        else:
            return UnwrappedModel(model, tuple(transforms))
