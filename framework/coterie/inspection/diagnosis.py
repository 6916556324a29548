"""Detection of the known failure modes of a clustering."""

from typing import Any

from numpy.typing import ArrayLike

from coterie.arrays import Data
from coterie.inspection.checks.inputs import check_dominant_feature, check_empty_baskets
from coterie.inspection.checks.sizes import check_giant_cluster, check_singletons
from coterie.inspection.clustering import Clustering
from coterie.inspection.diagnostic import Finding, query_diagnostics


def diagnose(model: Any, data: Data, *, labels: ArrayLike | None = None) -> list[Finding]:
    """Detect known failure modes in a fit, with the general checks and those of all plugins.

    Parameters
    ----------
    model : estimator
        Any fitted clusterer, or a pipeline that ends in one.
    data : table, matrix or baskets
        The training data, or new data if the model has ``predict``.
    labels : int array, optional
        The labels to diagnose; by default, the model's labels for `data`.

    Returns
    -------
    list of Finding
        Each has a ``name``, a ``problem`` and a ``next_step``. Causes in the data come first.

    Examples
    --------
    >>> import coterie
    >>> baskets = [{"tea", "jam"}, {"tea", "jam"}, {"ale", "pie"}, {"ale", "pie"}, set()]
    >>> model = coterie.make("peaks", similarity="jaccard", n_clusters=2).fit(baskets)
    >>> [finding.name for finding in diagnose(model, baskets)]
    ['empty-baskets']
    """
    return diagnose_clustering(Clustering.from_model(model, data, labels))


def diagnose_clustering(clustering: Clustering) -> list[Finding]:
    """Return the findings of `diagnose` for rows that are already labeled."""
    results = [
        check_empty_baskets(clustering),
        check_dominant_feature(clustering),
        *query_diagnostics(clustering, Finding, lambda diagnostic: diagnostic.check(clustering)),
        check_singletons(clustering),
        check_giant_cluster(clustering),
    ]
    findings = [finding for finding in results if finding]
    detected_names, suppressed_names = {finding.name for finding in findings}, set()
    for names in query_diagnostics(clustering, tuple, lambda item: [item.exclusive_findings]):
        suppressed_names.update([name for name in names if name in detected_names][1:])
    return [
        _replace_next_step(clustering, finding)
        for finding in findings
        if finding.name not in suppressed_names
    ]


def _replace_next_step(clustering: Clustering, finding: Finding) -> Finding:
    """Return `finding` with the algorithm-specific advice of a diagnostic, if there is any."""
    next_steps = query_diagnostics(
        clustering, str, lambda diagnostic: [diagnostic.get_next_step(clustering, finding.name)]
    )
    return finding._replace(next_step=next_steps[0]) if next_steps else finding
