"""The peers of `auto` on embeddings, cells, images and tables, with their usual settings."""

import random

import numpy as np
from sklearn.neighbors import NearestNeighbors, kneighbors_graph


def label_noise(rows, labels):
    """Give each noise row the label of its nearest clustered row."""
    is_clustered = labels >= 0
    if is_clustered.all() or not is_clustered.any():
        return labels
    index = NearestNeighbors(n_neighbors=1).fit(rows[is_clustered])
    nearest = index.kneighbors(rows[~is_clustered], return_distance=False)[:, 0]
    filled = labels.copy()
    filled[~is_clustered] = labels[is_clustered][nearest]
    return filled


def run_evoc(rows):
    from evoc import EVoC

    return EVoC(random_state=0).fit_predict(np.ascontiguousarray(rows, np.float32))


def run_leiden(rows):
    import igraph

    random.seed(0)
    graph = igraph.Graph(len(rows), np.transpose(kneighbors_graph(rows, 15).nonzero())).simplify()
    return np.array(graph.community_leiden("modularity").membership)


def run_umap_hdbscan(rows):
    from fast_hdbscan import HDBSCAN
    from umap import UMAP

    embedding = UMAP(n_components=min(5, rows.shape[1]), min_dist=0, random_state=0, n_jobs=1)
    return HDBSCAN(min_cluster_size=15).fit_predict(embedding.fit_transform(rows))


PEERS = {"EVoC": run_evoc, "Leiden": run_leiden, "UMAP with HDBSCAN": run_umap_hdbscan}
