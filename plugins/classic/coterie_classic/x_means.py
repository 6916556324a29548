"""X-means (Pelleg and Moore, ICML 2000)."""

import math

import numpy as np
from attrs import frozen

from coterie import Slot
from coterie.arrays import Floats
from coterie.metrics import compute_bic
from coterie.stages.pair_tests import Evidence, PointTest
from coterie_classic.incremental import IncrementalKMeans


@frozen
class BIC(PointTest):
    """Separates two sets if two spherical Gaussians have a higher BIC than one."""

    def compare(self, first: Floats, second: Floats, rng: np.random.Generator) -> Evidence:
        points, sides = np.vstack([first, second]), np.repeat([0, 1], [len(first), len(second)])
        joined, separate = compute_bic(points, np.zeros_like(sides)), compute_bic(points, sides)
        margin = 0.0 if joined == separate else joined - separate
        # Twice a log-likelihood ratio is on the scale of a squared z-score.
        return Evidence(math.copysign(math.sqrt(2 * abs(margin)), margin))


class XMeans(IncrementalKMeans):
    """X-means: k-means that splits each cluster if that increases the cluster's BIC.

    The search starts from two clusters, and splits by 2-means from a random direction. The result
    is the cut of the merge history with the highest BIC on all rows, which may be one cluster.

    Parameters
    ----------
    test : stage, default="auto"
        "auto" is "bic".
    **params
        Those of `coterie.engines.Divisive`, with `lookahead`, `rejoin` and `denoise` off.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> XMeans().fit(X).n_clusters_
    3
    """

    min_groups = 2
    stage_slots = {
        "partitioner": Slot("partitioner", {"name": "two-means", "init": "random"}),
        "test": Slot("test", "bic"),
        "stop": Slot(
            "merge-stop",
            "best-score",
            shorthands={"n_clusters": "n_clusters"},
            defaults={"score": "bic", "min_clusters": 1, "max_clusters": None, "sample_size": None},
        ),
    }
