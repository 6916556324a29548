"""Item recommendations from a basket's cluster, ranked by co-occurrence."""

from collections.abc import Collection, Set
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import diags_array, issparse

from coterie.arrays import Bools, Data, Floats, Ints
from coterie.compute import block_rows, map_chunks
from coterie.data import (
    ItemEncoder,
    are_baskets,
    are_flags,
    get_column_names,
    match_columns,
    normalize_input,
)
from coterie.data.item_rows import ItemRows
from coterie.data.roles import is_baskets
from coterie.errors import DataError
from coterie.inspection.clustering import Clustering
from coterie.inspection.features import is_read_as_baskets
from coterie.inspection.sampling import draw_sample
from coterie.parameters import COUNT
from coterie.stages.similarities import Jaccard, nearest
from coterie.tables import Table, TableClusterer

MAX_SEARCHED_BASKETS = 5000  # searched if a model has no `predict`; likely to hold a close match
MAX_CANDIDATES = 1000  # the items of highest prior in a cluster; scoring is linear in their number
PRIOR_STRENGTH = 100  # baskets of evidence that an item has no effect on the choice of the others
CLUSTER_WEIGHT = 0.25  # in an item's prior; the cluster repeats the evidence of the basket's items


def recommend(model: Any, data: Data, baskets: Data = None, n: int = 3) -> pd.DataFrame:
    """Recommend for each basket the items that it most probably lacks.

    Items are ranked by naive Bayes, from how often they occur with each item of the basket, and
    from their frequencies in the basket's cluster and overall. An item that occurs neither in the
    cluster nor with an item of the basket is never recommended.

    Parameters
    ----------
    model : estimator
        A clusterer fitted on baskets, or on a 0/1 matrix. If it has no ``predict``, a basket joins
        the cluster of the most similar one in `data`.
    data : baskets or 0/1 matrix
        The baskets in which items are counted; usually the training data.
    baskets : basket, baskets or 0/1 matrix, optional
        The baskets to recommend items for; by default, all of `data`.
    n : int
        The maximum number of items for a basket.

    Returns
    -------
    DataFrame
        A row for each recommendation, best first: the ``basket``'s index, its ``cluster``, the
        ``item``, its frequency in the cluster (``share``), and the ``lift``, which is that
        frequency divided by its overall frequency. A basket labeled -1 has no rows.

    Examples
    --------
    >>> import coterie
    >>> sales = [{"tea", "jam"}, {"tea", "jam", "bun"}, {"ale", "nuts"}, {"ale", "nuts", "pie"}]
    >>> model = coterie.make("peaks", similarity="jaccard", n_clusters=2).fit(sales)
    >>> recommend(model, sales, {"tea"})
       basket  cluster item  share  lift
    0       0        0  jam    1.0   2.0
    1       0        0  bun    0.5   2.0
    """
    COUNT.check("n", n)
    clustering = Clustering.from_model(model, data)
    encoder, history = _encode_history(clustering)
    if baskets is None:
        queries, labels = history, clustering.labels
    else:
        queries, labels = _label_baskets(clustering, encoder, history, _as_batch(baskets, encoder))
    overall_frequencies = history.sum(axis=0) / history.shape[0]
    log_lifts = _compute_log_lifts(history)
    items, parts = pd.Series(encoder.items), []
    members = pd.Series(clustering.labels).groupby(clustering.labels).indices
    for cluster, rows in pd.Series(labels).groupby(labels).indices.items():
        if cluster != -1 and cluster in members:
            frequencies = history[members[cluster]].sum(axis=0) / len(members[cluster])
            priors = overall_frequencies + CLUSTER_WEIGHT * (frequencies - overall_frequencies)
            basket, item = _rank_items(queries[rows], priors, frequencies > 0, log_lifts, n)
            parts.append(np.column_stack([rows[basket], item, frequencies[item]]))
    table = np.vstack([np.empty((0, 3)), *parts])
    table = table[np.argsort(table[:, 0], kind="stable")]
    basket, item = table[:, :2].T.astype(np.int64)
    result = pd.DataFrame({"basket": basket, "cluster": labels[basket], "item": items.array[item]})
    return result.assign(share=table[:, 2], lift=table[:, 2] / overall_frequencies[item])


def _compute_log_lifts(history: ItemRows) -> ItemRows:
    """Return the smoothed log-lift of each item (columns) given each other, plus a row offset."""
    counts: Floats = history.sum(axis=0)
    n_others = np.diff(history.indptr) - 1
    # A basket has a total weight of 1 for each of its items, or the long ones would dominate.
    pairs: ItemRows = (history.T @ diags_array(1 / n_others.clip(1)) @ history).tocsr()
    pairs.data = np.log1p(pairs.data / (PRIOR_STRENGTH * counts[pairs.indices] / counts.sum()))
    return pairs


def _rank_items(
    baskets: ItemRows, priors: Floats, is_in_cluster: Bools, log_lifts: ItemRows, n: int
) -> tuple[Ints, Ints]:
    """Return the basket index and the item of each basket's `n` best absent items."""
    n_candidates = min(MAX_CANDIDATES + n, int(np.count_nonzero(priors)))
    candidates = np.argsort(-priors, kind="stable")[:n_candidates]
    log_lifts, log_priors = log_lifts[:, candidates], np.log(priors[candidates])

    def rank_block(start: int, stop: int) -> Ints:
        block = baskets[start:stop]
        present = np.unique(block.indices)
        lifts = block[:, present] @ log_lifts[present].toarray()
        scores = np.where((lifts > 0) | is_in_cluster[candidates], lifts + log_priors, -np.inf)
        scores[block[:, candidates].nonzero()] = -np.inf
        rows, ranked = np.arange(len(scores)), []
        for _ in range(min(n, n_candidates)):  # faster than sorting all the candidates
            best = scores.argmax(axis=1)
            ranked.append(np.where(np.isfinite(scores[rows, best]), candidates[best], -1))
            scores[rows, best] = -np.inf
        return np.column_stack(ranked)

    items = np.vstack(map_chunks(rank_block, baskets.shape[0], block_rows(n_candidates)))
    return np.nonzero(items >= 0)[0], items[items >= 0]


def _is_table_of_baskets(model: Any) -> bool:
    return isinstance(model, TableClusterer) and is_baskets(model.roles_)


def _encode_history(clustering: Clustering) -> tuple[ItemEncoder, ItemRows]:
    data = clustering.data.iloc[:, 0] if _is_table_of_baskets(clustering.model) else clustering.data
    if are_baskets(data) or is_read_as_baskets(clustering):
        return ItemEncoder.fit_encode(data, "baskets")
    if not are_flags(data):
        raise DataError("recommend needs baskets: data must be sets of items, or a binary matrix.")
    return ItemEncoder.fit_encode(data, "flags")


def _as_batch(baskets: Data, encoder: ItemEncoder) -> Data:
    """Return a matrix or a list of sets. A row is flags if it has one for each column."""
    if isinstance(baskets, Table):
        return baskets.features
    baskets = normalize_input(baskets)
    if getattr(baskets, "ndim", 1) == 2:
        return baskets
    rows = [baskets] if isinstance(baskets, str) else list(baskets)
    is_nested = all(isinstance(row, Collection) and not isinstance(row, str) for row in rows)
    if isinstance(baskets, Set) or not (rows and is_nested):
        rows = [baskets if isinstance(baskets, Set) else rows]
    is_matrix = all(not isinstance(row, Set) and len(row) == encoder.n_columns for row in rows)
    return np.array(rows) if is_matrix and are_flags(rows) else [frozenset(row) for row in rows]


def _label_baskets(
    clustering: Clustering, encoder: ItemEncoder, history: ItemRows, baskets: Data
) -> tuple[ItemRows, Ints]:
    """Return the encoded `baskets` and their labels; -1 for a basket without a known item."""
    model, data = clustering.model, clustering.data
    if _is_table_of_baskets(model):
        baskets = model.features(baskets).iloc[:, 0]  # spelled as in the training data
    elif isinstance(data, pd.DataFrame):
        baskets = match_columns(baskets, get_column_names(data))
    queries = encoder.encode(baskets)[:, : encoder.n_items]
    if not hasattr(model, "predict"):
        sample = draw_sample(clustering.labels, MAX_SEARCHED_BASKETS).indices
        neighbors = nearest(Jaccard(), queries, history[sample]).indices[:, 0]
        labels = clustering.labels[sample[neighbors]]
    elif encoder.form == "baskets":
        labels = model.predict(baskets)
    elif isinstance(data, pd.DataFrame):
        labels = model.predict(pd.DataFrame(queries.toarray(), columns=data.columns))
    else:
        labels = model.predict(queries if issparse(data) else queries.toarray())
    return queries, np.where(np.diff(queries.indptr) > 0, labels, -1)
