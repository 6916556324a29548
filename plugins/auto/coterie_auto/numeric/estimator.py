"""The auto-numeric estimator."""

import warnings

import numpy as np
from attrs import evolve

import coterie
from coterie import Capabilities, Slot
from coterie.arrays import Floats, Ints
from coterie.compute import convert_labels, find_first_occurrences, normalize_labels
from coterie.engines import fit_local_means, remove_ties
from coterie.errors import ClusteringWarning
from coterie.parameters import AUTO, FLAG, OneOf, is_auto
from coterie.preprocessing import ColumnScaling, ScaleSetting, fit_scaling
from coterie.stages.base import Context
from coterie.stages.similarities import Euclidean, nearest
from coterie_auto.numeric.pipeline import cluster_points


class AutoNumeric(coterie.ScoringClusterer, coterie.RobustClusterer):
    """Clusters numeric rows and estimates the number of clusters, with no tuning.

    A forest over density modes splits the rows at gaps and density valleys, for clusters of any
    shape. Each of its clusters is then split at density steps, and between overlapping Gaussian
    components. Data with none of these is one cluster.

    Parameters
    ----------
    n_clusters : int, optional
        The number of clusters, if it is known.
    scale : bool, "auto" or "log", default="auto"
        Whether to standardize the columns. "auto" rescales them as far as their units differ, and
        takes logarithms of long-tailed amounts. See `coterie.preprocessing.fit_scaling`.
    search : name, dict, stage or function, default="auto"
        The neighbor search. "auto" is "approximate".
    partitioner, graph, test : name, dict, stage or function, default="auto"
        The stages of the forest that finds gaps and valleys: "density-modes", "contact", "saddle".
    step_partitioner : name, dict, stage or function, default="auto"
        Splits each of those clusters, without a test. "auto" is "plateaus".
    component_partitioner, component_graph, component_test : name, dict, stage or function
        The stages of the forest that splits each cluster further. "auto" is "gaussian-mixture",
        the pruned "contact" graph and "log-concave".
    sample_size : int or None, default=10000
        The maximum number of rows to fit on. The others are labeled as in `predict`.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    labels_ : int array
        Each row's cluster, numbered from 0.
    n_clusters_ : int
    notes_ : list of str
        The automatic choices of the fit, with their reasons.
    scale_ : bool or str
        True if the columns were standardized, False if they kept their units, and else `scale`.
    scaling_ : ColumnScaling
    prototypes_, prototype_labels_ : arrays
        Local means of the scaled rows, with their clusters. Each row, in training too, is assigned
        to the cluster of the nearest prototype.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> model = AutoNumeric().fit(load_wine().data)
    >>> model.n_clusters_, model.scale_
    (3, True)
    """

    stage_slots = {
        "search": Slot("search", "approximate"),
        "partitioner": Slot("partitioner", "density-modes"),
        "graph": Slot("graph", "contact"),
        "test": Slot("test", "saddle"),
        "step_partitioner": Slot("partitioner", "plateaus"),
        "component_partitioner": Slot("partitioner", "gaussian-mixture"),
        "component_graph": Slot("graph", "contact", defaults={"prune": True}),
        # A log-likelihood gain that a small unimodal sample seldom reaches.
        "component_test": Slot("test", {"name": "log-concave", "threshold": 4.0}),
    }
    rules = {"scale": FLAG | AUTO | OneOf("log")}

    scale_: ScaleSetting
    scaling_: ColumnScaling
    prototypes_: Floats
    prototype_labels_: Ints

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        scale: ScaleSetting = "auto",
        search: object = "auto",
        partitioner: object = "auto",
        graph: object = "auto",
        test: object = "auto",
        step_partitioner: object = "auto",
        component_partitioner: object = "auto",
        component_graph: object = "auto",
        component_test: object = "auto",
        sample_size: int | None = 10_000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.search = search
        self.partitioner = partitioner
        self.graph = graph
        self.test = test
        self.step_partitioner = step_partitioner
        self.component_partitioner = component_partitioner
        self.component_graph = component_graph
        self.component_test = component_test
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def get_capabilities(self) -> Capabilities:
        prescaled_params = {"scale": False} if is_auto(self.scale) else {}
        return Capabilities(scales_input=True, prescaled_params=prescaled_params)

    def find_clusters(self, context: Context) -> Ints:
        fit = fit_scaling(context.rows, self.scale)
        scaling = fit.reduce()
        magnitude = np.median(abs(scaling.transform(context.rows)).max(axis=1)) or 1
        self.scaling_, self.scale_ = evolve(scaling, scale=scaling.scale * magnitude), fit.setting
        context.notes.extend(fit.notes)
        rows = self.place(context.rows)
        # Any jitter is as good as another, so a fixed one keeps the seed from changing the result.
        distinct, points, inverse = remove_ties(rows, evolve(context, seed=0))
        if points is distinct:
            representatives = inverse[find_first_occurrences(rows)]
        else:  # a row's own jitter must not decide its label
            representatives = nearest(Euclidean(), rows, points).indices[:, 0]
        labels = normalize_labels(cluster_points(evolve(context, rows=points))[representatives])
        labels = self._fit_prototypes(rows, labels)
        if labels.max() + 1 < (context.n_clusters or 1):
            warnings.warn(
                f"Found {labels.max() + 1} of n_clusters={context.n_clusters} clusters, because "
                "the data has too few distinct rows. Decrease n_clusters.",
                ClusteringWarning,
                stacklevel=4,
            )
        return labels

    def place(self, rows: Floats) -> Floats:
        """Transform encoded rows to the space in which distances are measured.

        Parameters
        ----------
        rows : float array of shape (n_samples, n_features)

        Returns
        -------
        float array of shape (n_samples, n_varying_features)
        """
        return self.scaling_.transform(rows)

    def label_rows(self, rows: Floats) -> Ints:
        indices = nearest(Euclidean(), self.place(rows), self.prototypes_).indices
        return self.prototype_labels_[indices[:, 0]]

    def _fit_prototypes(self, points: Floats, labels: Ints) -> Ints:
        """Store the local means that label any of `points`, and return those labels."""
        means, mean_labels = fit_local_means(points, labels)
        closest = nearest(Euclidean(), points, means).indices[:, 0]
        used, labels = np.unique(closest), normalize_labels(mean_labels[closest])
        self.prototypes_ = means[used]
        self.prototype_labels_ = convert_labels(mean_labels[used], mean_labels[closest], labels)
        return labels
