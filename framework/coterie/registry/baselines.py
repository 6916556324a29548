"""scikit-learn's clusterers, registered as baselines for comparisons and as partitioners."""

from coterie.hookspecs import Registrations, hookimpl


@hookimpl
def coterie_algorithms() -> Registrations:
    """Register the baselines."""
    return {
        "affinity-propagation": "sklearn.cluster:AffinityPropagation",
        "agglomerative": "sklearn.cluster:AgglomerativeClustering",
        "birch": "sklearn.cluster:Birch",
        "bisecting-kmeans": "sklearn.cluster:BisectingKMeans",
        "dbscan": "sklearn.cluster:DBSCAN",
        "gaussian-mixture": "sklearn.mixture:GaussianMixture",
        "hdbscan": "sklearn.cluster:HDBSCAN",
        "kmeans": "sklearn.cluster:KMeans",
        "mean-shift": "sklearn.cluster:MeanShift",
        "minibatch-kmeans": "sklearn.cluster:MiniBatchKMeans",
        "optics": "sklearn.cluster:OPTICS",
        "spectral": "sklearn.cluster:SpectralClustering",
    }


@hookimpl
def coterie_diagnostics() -> Registrations:
    """Register the advice on the baselines' radii."""
    return {"baselines": "coterie.diagnostics:BaselineDiagnostic"}
