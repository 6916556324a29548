"""Dip-means (Kalogeratos and Likas, NIPS 2012)."""

from coterie import Slot
from coterie_classic.incremental import IncrementalKMeans


class DipMeans(IncrementalKMeans):
    """Dip-means: k-means that splits clusters until the distances within each are unimodal.

    Each round splits the one cluster whose distances have the highest dip, by the best of 10 runs
    of 2-means. The clusters need not be Gaussian.

    Parameters
    ----------
    test : stage, default="auto"
        "auto" is "dip-dist". A higher ``test__alpha`` produces more clusters.
    **params
        Those of `coterie.engines.Divisive`, with `lookahead`, `rejoin` and `denoise` off.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> DipMeans().fit(X).n_clusters_
    3
    """

    max_splits_per_round = 1
    stage_slots = {
        **IncrementalKMeans.stage_slots,
        "partitioner": Slot("partitioner", {"name": "two-means", "init": "random", "n_init": 10}),
        "test": Slot("test", "dip-dist"),
    }
