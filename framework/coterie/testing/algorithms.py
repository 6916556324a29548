"""The conformance check of an algorithm."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from coterie.base.capabilities import get_capabilities
from coterie.base.composition import configure_estimator
from coterie.recipes import make, recipe
from coterie.storage.archive import load, save
from coterie.testing.harness import require
from coterie.testing.samples import TRUE_LABELS, make_sample_data

MIN_ARI = 0.9


def check_algorithm(algorithm: Any) -> None:
    """Check that a registered algorithm conforms to the estimator contract.

    It must find three well-separated clusters, and return the same labels on any number of threads
    and after cloning, pickling, saving or recreation from its recipe. scikit-learn's
    `check_estimator` covers the rest of the contract.

    Parameters
    ----------
    algorithm : str, dict, class or estimator
        A registered name, a recipe, or a registered class or an instance of one.

    Raises
    ------
    AssertionError
        If a requirement is not met. The message names it.
    """
    is_recipe = isinstance(algorithm, str | Mapping)
    model = make(algorithm) if is_recipe else configure_estimator(algorithm, {})
    kind = get_capabilities(model).data_kind
    if "n_clusters" in (params := model.get_params()):
        model.set_params(n_clusters=3)
    data = make_sample_data(kind)
    labels = model.fit_predict(data)
    require(np.array_equal(data, make_sample_data(kind)), "fit doesn't modify the data")
    require(labels.shape == TRUE_LABELS.shape, "each row has a label")
    require(labels.dtype.kind == "i", "labels are integers")
    is_consecutive = labels.min() >= -1 and np.bincount(labels[labels >= 0]).all()
    require(is_consecutive, "clusters are 0, 1, ... without gaps, and -1 is noise")
    require(adjusted_rand_score(TRUE_LABELS, labels) >= MIN_ARI, "the three clusters are found")

    single_threaded = clone(model).set_params(**{"n_jobs": 1} if "n_jobs" in params else {})
    require(np.array_equal(single_threaded.fit_predict(data), labels), "a fit on one thread agrees")
    recreated = make(recipe(model))
    require(np.array_equal(recreated.fit_predict(data), labels), "the recipe reproduces the labels")
    with TemporaryDirectory() as directory:
        save(model, path := Path(directory, "model.coterie"))
        copies = load(path), pickle.loads(pickle.dumps(model))
    if hasattr(model, "predict"):
        predicted = model.predict(data)
        require(adjusted_rand_score(labels, predicted) >= MIN_ARI, "predict agrees with fit")
        are_same = (np.array_equal(copy.predict(data), predicted) for copy in copies)
        require(all(are_same), "a saved or pickled model predicts the same labels")
