"""The choice between the density method and the graph method, for numeric rows."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics import adjusted_rand_score

from coterie.arrays import Data, Floats, Ints, Rows
from coterie.stages.searches import N_SHARED_NEIGHBORS
from coterie_auto.evidence import (
    MAX_BOUNDARY_FRACTION,
    N_COMPARED_ROWS,
    measure_boundary,
    measure_likelihood,
    measure_skewness,
    measure_variance_excess,
    select_compared_rows,
)
from coterie_auto.graph.embedding import is_wide
from coterie_auto.inputs import MIN_DENSE_FRACTION, NumericColumns
from coterie_auto.levels import place_points
from coterie_auto.mixed import FittedMethod

NUMERIC, GRAPH = "auto-numeric", "auto-graph"

MAX_DENSITY_FEATURES = 3  # up to here, density is estimated well, and shapes matter most
MIN_MODULARITY_GAIN = 0.2  # samples without clusters stay below 0.16, if they are dense
MIN_COMPETING_GAIN = 0.05  # below it, the graph's clusters are worse than the density method's
MIN_AGREEMENT = 0.3  # the ARI of the two methods; it is higher if their clusters are nested
MIN_VARIANCE_EXCESS = 1.15  # sparse matrices of independent columns stay below it
MAX_SKEWNESS = 0.05  # Gaussian and uniform clusters stay below it, even where they overlap

type MethodFitter = Callable[..., FittedMethod]


def choose_numeric_method(
    rows: Data, n_clusters: int | None, fit_method: MethodFitter
) -> tuple[FittedMethod, str]:
    """Fit the method that suits the numeric columns of `rows`.

    Parameters
    ----------
    rows : DataFrame or CSR matrix
    n_clusters : int or None
    fit_method : callable
        Fits the method of that name to the numeric columns, with any parameters given by keyword.
        It may be called twice with the same arguments.

    Returns
    -------
    fitted : FittedMethod
    note : str
        The reason for the choice, or "" if the graph method was not considered.
    """
    if rows.shape[0] < 4 * (N_SHARED_NEIGHBORS + 1):  # every neighborhood would span clusters
        return fit_method(NUMERIC), ""
    matrix = NumericColumns.from_data(rows).transform(rows)
    if is_wide(matrix) and (choice := _choose_by_modularity(matrix, n_clusters, fit_method)):
        return choice
    numeric = fit_method(NUMERIC)
    model = numeric.model
    if len(model.scaling_.scale) <= MAX_DENSITY_FEATURES:
        return numeric, ""
    if model.n_clusters_ < 2:
        return numeric, "Clustered by density, as the graph method would impose clusters."
    if 2 * sum(len(groups.centers) for groups in model.isolated_groups_) > model.n_clusters_:
        return numeric, "Clustered by density, as gaps surround most of its clusters."

    points = numeric.imputer.transform(rows)
    sample = select_compared_rows(model, points)
    points, labels = place_points(model, points[sample]), model.labels_[sample]
    if measure_boundary(points, labels) <= MAX_BOUNDARY_FRACTION:
        return numeric, "Clustered by density, as gaps separate its clusters."
    # Few rows seldom show skewness, and with n_clusters, likelihoods are the better evidence.
    is_compared = n_clusters and len(model.labels_) <= N_COMPARED_ROWS
    if not is_compared and measure_skewness(points, labels) <= MAX_SKEWNESS:
        return numeric, "Clustered by density, as its clusters are symmetric."

    return _compare_fits(points, sample, n_clusters, fit_method)


def _compare_fits(
    points: Floats, sample: Ints, n_clusters: int | None, fit_method: MethodFitter
) -> tuple[FittedMethod, str]:
    """Choose between the fits of both methods, on the `points` of the rows `sample`."""
    numeric, graph = fit_method(NUMERIC), fit_method(GRAPH)
    labels, graph_labels = numeric.model.labels_[sample], graph.model.labels_[sample]
    is_touching = measure_boundary(points, graph_labels) > MAX_BOUNDARY_FRACTION
    if is_touching and not n_clusters and graph.model.modularity_gain_ < MIN_COMPETING_GAIN:
        return numeric, "Clustered by density, as the neighbor graph has no communities."
    if not n_clusters and adjusted_rand_score(labels, graph_labels) < MIN_AGREEMENT:
        return numeric, "Clustered by density, as the neighbor graph contradicts its clusters."
    candidates = {"the density method": numeric, "the neighbor graph": graph}
    if n_clusters:
        candidates["the whitened neighbor graph"] = fit_method(GRAPH, whiten=True)

    def rank_candidate(name: str) -> tuple[int, float]:
        candidate = candidates[name].model
        n_excess = abs(candidate.n_clusters_ - (n_clusters or 0))
        return n_excess, -measure_likelihood(points, candidate.labels_[sample])

    name = min(candidates, key=rank_candidate)
    reason = "its clusters are the most likely under a Gaussian mixture"
    if not n_clusters and len({each.model.n_clusters_ for each in candidates.values()}) > 1:
        reason = "it finds fewer clusters, and both methods tend to split skewed ones"
    return candidates[name], f"Compared {len(candidates)} fits, and chose {name}, as {reason}."


def _choose_by_modularity(
    matrix: Rows, n_clusters: int | None, fit_method: MethodFitter
) -> tuple[FittedMethod, str] | None:
    """Return the graph method and the reason, if the wide `matrix` has communities or is noise."""
    is_sparse = issparse(matrix)
    sample = matrix[:: matrix.shape[0] // N_COMPARED_ROWS + 1]
    is_mostly_zero = is_sparse or np.mean(sample != 0) < MIN_DENSE_FRACTION
    if is_mostly_zero and not n_clusters and measure_variance_excess(matrix) < MIN_VARIANCE_EXCESS:
        note = "Found no clusters, as the mostly zero columns are independent."
        return fit_method(GRAPH, n_clusters=1), note
    graph = fit_method(GRAPH)
    if (gain := graph.model.modularity_gain_) >= MIN_MODULARITY_GAIN:
        evidence = f"its modularity exceeds that of a Gaussian sample by {gain:.2f}"
        return graph, f"Clustered the neighbor graph of the wide rows, as {evidence}."
    if is_sparse:
        return None
    whitened = fit_method(GRAPH, whiten=True)
    if (gain := whitened.model.modularity_gain_ - max(gain, 0)) < MIN_MODULARITY_GAIN:
        return None
    evidence = f"whitening increases its excess modularity by {gain:.2f}"
    return whitened, f"Clustered the neighbor graph of the whitened rows, as {evidence}."
