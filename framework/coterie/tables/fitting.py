"""How every interface that takes a raw table prepares it for any estimator, and fits that."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from coterie.arrays import Data, Ints
from coterie.base.capabilities import Capabilities
from coterie.data import DataKind, match_dtypes
from coterie.errors import DataError
from coterie.parameters import is_auto
from coterie.preprocessing.preparation import Preparation


def configure_preparation(requested: Preparation, capabilities: Capabilities) -> Preparation:
    """Adapt a preparation to an algorithm.

    Parameters
    ----------
    requested : Preparation
        Its explicit values of ``impute`` and ``scale`` are kept.
    capabilities : Capabilities
        Those of the algorithm.

    Returns
    -------
    Preparation
        An unfitted copy.
    """
    preparation: Preparation = clone(requested)
    preparation.kind = str(capabilities.data_kind)
    if is_auto(preparation.impute) and capabilities.data_kind != DataKind.PRECOMPUTED:
        preparation.impute = not capabilities.takes_missing_values
    if is_auto(preparation.scale) and capabilities.scales_input:
        preparation.scale = "none"
    return preparation


def fit_labels(estimator: Any, features: Data) -> Ints:
    """Fit `estimator`, and return its labels after checking that each row has an integer."""
    features, params = get_categorical_arguments(estimator, features)
    if hasattr(estimator, "fit_predict"):
        labels = np.asarray(estimator.fit_predict(features, **params))
    else:
        labels = np.asarray(estimator.fit(features, **params).labels_)
    n_rows = features.shape[0] if issparse(features) else len(features)
    if labels.shape != (n_rows,) or (labels != labels.astype(np.int64)).any():
        raise DataError(
            f"The algorithm must return an integer label for each of the {n_rows} rows, not "
            f"{labels.dtype} labels of shape {labels.shape}."
        )
    return labels.astype(np.int64)


def get_categorical_arguments(estimator: Any, features: Data) -> tuple[Data, dict[str, list[int]]]:
    """Return the arguments for a ``fit`` such as that of KPrototypes, which takes ``categorical``.

    A missing category becomes a category of its own.
    """
    if not (isinstance(features, pd.DataFrame) and has_fit_parameter(estimator, "categorical")):
        return features, {}
    indices = np.flatnonzero(~match_dtypes(features, "iuf")).tolist()
    categories = features.iloc[:, indices].astype(str).fillna("")
    return features.assign(**categories), {"categorical": indices}
