"""Measures of a clustering's quality, and the registration of the experiments' metrics."""

from coterie.hookspecs import Registrations, hookimpl
from coterie.metrics.bic import compute_bic
from coterie.metrics.dbcv import compute_dbcv
from coterie.metrics.dispersion import compute_calinski_harabasz, compute_davies_bouldin
from coterie.metrics.external import Contingency
from coterie.metrics.noise import encode_reference, isolate_noise
from coterie.metrics.silhouette import compute_cluster_means, compute_silhouettes

__all__ = [
    "Contingency",
    "compute_bic",
    "compute_calinski_harabasz",
    "compute_cluster_means",
    "compute_davies_bouldin",
    "compute_dbcv",
    "compute_silhouettes",
    "encode_reference",
    "isolate_noise",
]

EXTERNAL_METRICS = ("accuracy", "ami", "ari", "nca", "neg-k-error", "nmi", "purity")
INTERNAL_METRICS = ("calinski-harabasz", "dbcv", "neg-davies-bouldin", "silhouette")


@hookimpl
def coterie_metrics() -> Registrations:
    """Register the built-in metrics, each of which is imported on first use."""
    prefix = "coterie.experiments.metrics:score_"
    return {name: prefix + name.replace("-", "_") for name in EXTERNAL_METRICS + INTERNAL_METRICS}
