"""`stability`: how much a clustering changes when the data is resampled or perturbed."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import coo_array, csr_array
from scipy.spatial.distance import cdist

from coterie.arrays import Data, Floats, Ints
from coterie.base.capabilities import get_capabilities
from coterie.compute import count_cluster_sizes, count_clusters, report_progress
from coterie.data import DataKind, mark_typed, select_rows
from coterie.data.values import find_nonbinary_numbers
from coterie.errors import ParameterError
from coterie.experiments.datasets import is_dense_numeric
from coterie.experiments.estimators import make_estimator, make_seeder
from coterie.experiments.sources import load_dataset
from coterie.metrics import Contingency
from coterie.parameters import COUNT, FRACTION, Number
from coterie.preprocessing import ColumnScaling
from coterie.tables import TableClusterer
from coterie.tables.fitting import fit_labels


class Stability(NamedTuple):
    """The result of `coterie.stability`. Each score is a mean over the refits of one method.

    Attributes
    ----------
    model : TableClusterer
        Fitted on all the data. It takes raw rows, and has its algorithm's fitted attributes.
    partition : DataFrame
        For "bootstrap" and "perturbation": the mean, standard deviation and minimum of the ARI with
        the model's labels, and the fraction of refits with the same number of clusters. Each
        row labeled -1 counts as alone, so agreeing on noise earns nothing.
    clusters : DataFrame
        Each cluster's size, and its Jaccard similarity to its best match (Hennig 2007). Above 0.75
        a cluster is stable; below 0.5 it has dissolved.
    centres : DataFrame or None
        For a model with numeric centers: the distance from each to the nearest refitted center on
        min-max scaled columns, and the fraction of refits in which the two are mutually nearest.
    """

    model: TableClusterer
    partition: pd.DataFrame
    clusters: pd.DataFrame
    centres: pd.DataFrame | None


def stability(
    algorithm: Any,
    data: Any,
    *,
    repeats: int = 20,
    noise: float = 0.05,
    label: str | None = None,
    preprocess: Any = "auto",
    random_state: int = 0,
) -> Stability:
    """Refit an algorithm on resampled rows and on perturbed values, and compare the results.

    Parameters
    ----------
    algorithm, data, label, preprocess
        One algorithm and one data set, as `compare` takes them.
    repeats : int, default 20
        The number of refits by each method. Each refit has its own seed.
    noise : float, default 0.05
        The standard deviation of the noise added to numbers, as a fraction of their column's. It
        is also the probability that a category is replaced by another row's, or an item is dropped.
    random_state : int, default 0
        The seed of the resampling, the noise and the refits.

    Returns
    -------
    Stability

    Examples
    --------
    >>> result = stability({"name": "kmeans", "n_clusters": 3}, "iris", repeats=3)
    >>> result.clusters.loc[result.model.labels_[0]].tolist()
    [50.0, 1.0, 1.0]
    """
    COUNT.check("repeats", repeats)
    FRACTION.check("noise", noise)
    Number(at_least=0, whole=True).check("random_state", random_state)
    estimator = make_estimator(algorithm)
    capabilities = get_capabilities(estimator)
    dataset, raw_data = load_dataset(data, label=label, preprocess=preprocess)
    if dataset.is_precomputed or capabilities.data_kind == DataKind.PRECOMPUTED:
        raise ParameterError("Stability needs the rows themselves, not precomputed distances.")
    model, features = raw_data.fit_model(estimator), dataset.prepare(capabilities).features
    labels, scaling = model.labels_, _fit_center_scaling(model.algorithm_, features)

    rng, make_seeded = np.random.default_rng(random_state), make_seeder(estimator)
    partition, clusters, centers = {}, {"size": count_cluster_sizes(labels)}, {}
    for method, resample in METHODS.items():
        agreements, jaccards, shifts = [], [], []
        for repeat in range(repeats):
            report_progress(method, repeat, repeats)
            indices, resampled = resample(features, noise, rng)
            refit_labels = fit_labels(refit := make_seeded(int(rng.integers(2**31))), resampled)
            ari = Contingency.from_labels(labels[indices], refit_labels).compute_ari()
            agreements.append((ari, count_clusters(refit_labels) == model.n_clusters_))
            jaccards.append(_match_clusters(labels[indices], refit_labels, len(clusters["size"])))
            if scaling:
                shifts.append(_match_centers(model.algorithm_, refit, scaling))
        aris, is_same_k = np.transpose(agreements)
        partition[method] = [aris.mean(), aris.std(), aris.min(), is_same_k.mean()]
        clusters[method] = pd.DataFrame(jaccards).mean().to_numpy()
        if shifts:
            centers[f"{method}_shift"], centers[f"{method}_recurs"] = np.mean(shifts, axis=0)
    return Stability(
        model,
        pd.DataFrame.from_dict(partition, "index", columns=["ari", "sd", "lowest", "same_k"]),
        pd.DataFrame(clusters).rename_axis("cluster"),
        pd.DataFrame(centers).rename_axis("centre") if centers else None,
    )


def _draw_bootstrap(features: Data, noise: float, rng: Generator) -> tuple[Ints, Data]:
    """Draw rows with replacement, and keep each once: duplicates would form density peaks."""
    n_rows = features.shape[0]
    indices = np.unique(rng.integers(n_rows, size=n_rows))
    return indices, select_rows(features, indices)


def _add_noise(features: Data, noise: float, rng: Generator) -> tuple[Ints, Data]:
    indices = np.arange(features.shape[0])
    perturbed: Data
    if isinstance(features, csr_array):
        perturbed = features.copy()
        perturbed.data[rng.random(perturbed.nnz) < noise] = 0
        perturbed.eliminate_zeros()
    elif features.ndim == 1:
        baskets = (sorted(basket, key=repr) for basket in features)
        kept = (frozenset(item for item in items if rng.random() >= noise) for items in baskets)
        perturbed = np.fromiter(kept, object, len(indices))
    else:
        frame = _add_table_noise(pd.DataFrame(features), noise, rng)
        perturbed = mark_typed(frame) if isinstance(features, pd.DataFrame) else frame.to_numpy()
    return indices, perturbed


def _add_table_noise(frame: pd.DataFrame, noise: float, rng: Generator) -> pd.DataFrame:
    """Add Gaussian noise to the numbers, and replace other cells with those of random rows."""
    is_number, n_rows = find_nonbinary_numbers(frame), len(frame)
    numbers = frame.loc[:, is_number]
    parts = [numbers + noise * numbers.std(ddof=0).to_numpy() * rng.standard_normal(numbers.shape)]
    for _, column in frame.loc[:, ~is_number].items():
        donors = np.where(
            rng.random(n_rows) < noise, rng.integers(n_rows, size=n_rows), range(n_rows)
        )
        parts.append(column.iloc[donors].set_axis(column.index).to_frame())
    return pd.concat(parts, axis="columns")[frame.columns]


METHODS: dict[str, Callable[[Data, float, Generator], tuple[Ints, Data]]] = {
    "bootstrap": _draw_bootstrap,
    "perturbation": _add_noise,
}


def _match_clusters(labels: Ints, refit_labels: Ints, n_clusters: int) -> Floats:
    """Return each cluster's highest Jaccard similarity to a refitted one, or NaN if it is empty."""
    is_clustered = (labels >= 0) & (refit_labels >= 0)
    pairs = labels[is_clustered], refit_labels[is_clustered]
    shape = n_clusters, max(1, refit_labels.max() + 1)
    overlaps = coo_array((np.ones(is_clustered.sum()), pairs), shape)
    overlaps.sum_duplicates()
    sizes = np.bincount(labels[labels >= 0], minlength=n_clusters)
    unions = sizes[overlaps.row] + count_cluster_sizes(refit_labels)[overlaps.col] - overlaps.data
    jaccards = np.where(sizes > 0, 0.0, np.nan)
    np.maximum.at(jaccards, overlaps.row, overlaps.data / unions)
    return jaccards


def _fit_center_scaling(algorithm: Any, features: Data) -> ColumnScaling | None:
    """Return the min-max scaling of `features`, if the algorithm's centers are points in them."""
    centers = getattr(algorithm, "cluster_centers_", None)
    if not (isinstance(centers, np.ndarray) and is_dense_numeric(features)):
        return None
    points = np.asarray(features, dtype=float)
    is_comparable = centers.shape[1:] == points.shape[1:] and np.isfinite(points).all()
    return ColumnScaling.from_range(points) if is_comparable else None


def _match_centers(algorithm: Any, refit: Any, scaling: ColumnScaling) -> Floats:
    """Return each center's distance to the nearest of `refit`, and whether that is mutual."""
    old, new = (np.asarray(model.cluster_centers_, float) for model in (algorithm, refit))
    distances = cdist(scaling.transform(old), scaling.transform(new))
    is_mutual = distances.argmin(axis=0)[distances.argmin(axis=1)] == np.arange(len(distances))
    return np.array([distances.min(axis=1), is_mutual])
