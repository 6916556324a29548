"""The two forests of auto-numeric: over density modes, and over Gaussian components."""

from coterie.arrays import Ints
from coterie.engines import ForestBuilder, dissolve_small_groups
from coterie.stages.base import Context
from coterie.stages.graphs import CentreDistance
from coterie.stages.similarities import Euclidean
from coterie_auto.numeric.gaussian_mixture import MIN_COMPONENT_ROWS, GaussianMixture, project_pca
from coterie_auto.numeric.log_concave import LogConcave

# Divided by a component's fraction of all rows, as small splits are often spurious.
SIZE_PENALTY = 0.5
BIC_GAIN_WEIGHT = 0.4  # a large BIC gain with tied covariances is evidence for the valleys
MIN_CLUSTER_SIZE = 10  # smaller components are outliers, unless they hold a tenth of their cluster


def make_density_forest(context: Context) -> ForestBuilder:
    """Return the builder of a forest on the stages "graph" and "test"."""
    graph, test = context.stages["graph"], context.stages["test"]
    return ForestBuilder(graph, test, getattr(test, "reach", "trees"), "edges")


def merge_1d_components(labels: Ints, context: Context) -> Ints:
    """Merge the adjacent clusters of one feature that pass the log-concave test.

    In one dimension, a single random gap is enough to disconnect a cluster.
    """
    builder = ForestBuilder(CentreDistance(1), LogConcave(), None, "edges")
    return builder.find_trees(context.rows, labels, context.rng("test"))


def split_by_mixture(context: Context, n_total: int) -> Ints:
    """Split one cluster between the components that the stage "component_test" separates.

    Parameters
    ----------
    context : Context
        Its rows are those of the cluster.
    n_total : int
        The number of rows in all clusters.

    Returns
    -------
    int array of shape (n_samples,)
    """
    points, rng = context.rows, context.rng("mixture")
    partitioner, test = context.stages["component_partitioner"], context.stages["component_test"]
    if isinstance(partitioner, GaussianMixture):
        groups, bic_gain = partitioner.fit_components(points)
    else:
        groups, bic_gain = partitioner.partition(points, rng), 0.0
    if not groups.any():
        return groups
    n_groups, points = int(groups.max()) + 1, project_pca(points)
    min_size = min(max(len(points) // MIN_CLUSTER_SIZE, MIN_COMPONENT_ROWS), MIN_CLUSTER_SIZE)
    groups = dissolve_small_groups(Euclidean(), points, groups, min_size, 1)
    if isinstance(test, LogConcave):
        threshold = max(test.threshold, SIZE_PENALTY * n_groups * n_total / len(points))
        test = LogConcave(threshold - BIC_GAIN_WEIGHT * bic_gain)
    builder = ForestBuilder(context.stages["component_graph"], test, None, "edges")
    return builder.find_trees(points, groups, rng)
