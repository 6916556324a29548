"""The description of each cluster, in the data's original column names and units."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import ArrayLike

from coterie.arrays import Data, Floats, Ints
from coterie.inspection.clustering import Clustering
from coterie.inspection.cohesion import compute_mean_silhouette, measure_cohesion
from coterie.inspection.features import build_display_table
from coterie.inspection.profiles import Profiles
from coterie.inspection.sampling import MAX_CLUSTERS, StratifiedSample
from coterie.inspection.traits import Trait


@frozen(eq=False, repr=False)
class Explanation:
    """Tables that describe the clusters. Noise has the label -1.

    Attributes
    ----------
    clusters : DataFrame
        For each cluster: ``size``, ``share``, its ``headline`` traits, the index of its
        ``typical_row``, the mean `measure` ``within`` it and ``between`` it and the other
        clusters, the ``nearest`` cluster, and its mean ``silhouette``.
    traits : DataFrame
        The distinguishing features of each cluster, strongest first: the ``feature``, the ``kind``
        of difference, the median or frequency ``inside`` and ``outside``, a ``strength`` up to 1,
        and a description as a ``phrase`` and its ``figures``.
    profiles : DataFrame
        For each cluster, each measurement's median and each category's or item's frequency.
    measurements : list of str
        The columns of `profiles` that are medians.
    typical_rows : DataFrame
        Each cluster's medoid, among its rows with few missing cells.
    measure : str
        Such as "Jaccard similarity" or "Euclidean distance".
    silhouette : float or None
        The mean over the clustered rows. If it is undefined, `notes` state the reason.
    notes : list of str
    """

    clusters: pd.DataFrame
    traits: pd.DataFrame
    profiles: pd.DataFrame
    measurements: list[str]
    typical_rows: pd.DataFrame
    measure: str
    silhouette: float | None
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([repr(self.clusters), *self.notes])


def explain(model: Any, data: Data, *, labels: ArrayLike | None = None) -> Explanation:
    """Describe the clusters that a fitted model finds in `data`.

    Sizes are exact. On large data, other values are estimated from a sample stratified by cluster.

    Parameters
    ----------
    model : estimator
        Any fitted clusterer, or a pipeline that ends in one.
    data : table, matrix or baskets
        The training data, or new data if the model has ``predict``.
    labels : int array, optional
        The labels to explain; by default, the model's labels for `data`.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> import coterie
    >>> table = pd.DataFrame({"age": [21, 23, 25, 61, 63, 65]})
    >>> model = coterie.make("peaks", n_clusters=2).fit(table)
    >>> explain(model, table).clusters[["size", "headline", "typical_row"]].values.tolist()
    [[3, 'low age (23 vs 63)', 1], [3, 'high age (63 vs 23)', 4]]
    """
    clustering = Clustering.from_model(model, data, labels)
    return explain_clustering(clustering, Profiles.from_clustering(clustering))


def explain_clustering(clustering: Clustering, profiles: Profiles) -> Explanation:
    """Return the result of `explain` for rows that are already labeled and profiled."""
    cohesion, mean_distances = measure_cohesion(clustering)
    table = build_display_table(clustering, clustering.sample.indices)
    medoids = table.iloc[_find_medoids(clustering.sample, mean_distances, table)]

    sizes = pd.Series(clustering.labels).value_counts().sort_index().rename_axis("cluster")
    clusters = pd.DataFrame({"size": sizes, "share": sizes / sizes.sum()})
    headlines = pd.Series(profiles.headlines, dtype=str)
    clusters["headline"] = headlines.reindex(sizes.index, fill_value="")
    clusters["typical_row"] = pd.Series(list(medoids.index), cohesion.index, dtype=object)
    clusters = clusters.join(cohesion)

    notes = list(_list_sampling_notes(clustering, profiles.sample))
    if reason := _explain_undefined_silhouette(clustering):
        clusters["silhouette"], notes = np.nan, [reason, *notes]
    return Explanation(
        clusters=clusters,
        traits=pd.DataFrame(profiles.traits, columns=list(Trait._fields)),
        profiles=profiles.values,
        measurements=profiles.measurements.columns.tolist(),
        typical_rows=medoids.set_axis(cohesion.index.rename("cluster")),
        measure=clustering.sample_space.measure,
        silhouette=compute_mean_silhouette(clustering, cohesion),
        notes=notes,
    )


def _find_medoids(sample: StratifiedSample, mean_distances: Floats, table: pd.DataFrame) -> Ints:
    """Return each cluster's medoid. Incomplete rows have biased distances, and are avoided."""
    n_missing, medoids = table.isna().sum(axis="columns").to_numpy(), []
    for stratum in np.flatnonzero(sample.clusters >= 0):
        members = np.flatnonzero(sample.strata == stratum)
        members = members[n_missing[members] <= np.median(n_missing[members])]
        medoids.append(members[mean_distances[members].argmin()])
    return np.array(medoids, dtype=np.int64)


def _explain_undefined_silhouette(clustering: Clustering) -> str | None:
    if clustering.n_clusters < 2:
        count = "there is only one" if clustering.n_clusters else "there is none"
        return f"There is no silhouette: it requires two clusters, and {count}."
    if clustering.sizes.max() == 1:
        return "There is no silhouette: every cluster has one row."
    return None


def _list_sampling_notes(clustering: Clustering, profile_sample: StratifiedSample) -> Iterable[str]:
    n_rows = len(clustering.labels)
    if profile_sample.counts[-1]:
        yield f"Only the {MAX_CLUSTERS} largest clusters are described and compared."
    subjects = "Traits and profiles", "Cohesion and typical rows"
    for subject, sample in zip(subjects, (profile_sample, clustering.sample), strict=True):
        if len(sample.indices) < n_rows:
            yield f"{subject} come from a sample of {len(sample.indices):,} of the {n_rows:,} rows."
