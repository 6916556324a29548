"""Selection of theta, `min_size` and, if it is None, `n_clusters`.

ROCK runs at several values of theta, and each merge history is cut in several ways. Each cut
initializes a latent class model, and the cut whose model has the highest evidence is selected.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from coterie import MergeHistory
from coterie.arrays import Ints, Rows
from coterie.compute import map_items, subsample_indices
from coterie.data import DataKind
from coterie.engines import Agglomeration
from coterie.mixture import Mixture, drop_redundant_columns
from coterie.parameters import is_auto
from coterie.stages import Context, resolve_stage
from coterie.stages.similarities import Similarity, prepared
from coterie.stages.stopping import Exhaustion, NClusters
from coterie_rock.links import Links
from coterie_rock.outliers import LargeClusters, count_large_clusters, remove_small_clusters

DEFAULT_SEARCH_ROWS = 2000  # ROCK is fast at any theta, and a cluster of 1% has 20 rows
MIN_ROWS_PER_CLUSTER = 10  # enlarges the search if n_clusters is over 200
N_QUERY_ROWS = 200  # compared with all rows to estimate the quantiles
QUANTILES = (0.5, 0.7, 0.85, 0.93, 0.97, 0.99)  # each about halves the number of neighbors
SIZE_DIVISORS = (3, 8, 20)  # candidates for min_size: the mean cluster size over each of these
MIN_CLUSTER_FRACTION = 0.005  # a candidate for min_size if n_clusters is None
MAX_ROWS_FOR_SINGLETONS = 10  # up to this many rows, one row is too large a fraction to discard
MAX_ITER_NO_IMPROVEMENT = 3  # the evidence is noisy, so the search continues past its maximum
MAX_EXACT_COUNT = 24  # higher counts are tried in steps, and `add_clear_classes` fills the gaps
CLUSTER_PENALTY = 0.005  # per cluster, of the best evidence; real columns are never independent


class Candidate(NamedTuple):
    """A theta and a stopping rule, with the class count and evidence of the resulting model."""

    theta: float
    stop: LargeClusters
    n_found: int
    evidence: float


def can_tune(stages: dict[str, Any]) -> bool:
    """Return whether theta is "auto", the rows are sets, and the stop only counts clusters."""
    graph, stop = stages["graph"], stages["stop"]
    return (
        isinstance(graph, Links)
        and is_auto(graph.theta)
        and isinstance(stop, Exhaustion | NClusters)
        and stages["similarity"].data_kind == DataKind.SETS
    )


def get_search_size(n_clusters: int | None) -> int:
    """Return the maximum number of rows that the search uses."""
    return max(DEFAULT_SEARCH_ROWS, MIN_ROWS_PER_CLUSTER * (n_clusters or 0))


def tune_stages(
    stages: dict[str, Any], context: Context, item_columns: Ints, min_size: int | None
) -> dict[str, Any]:
    """Select theta and the stopping rule on a sample of the rows.

    Parameters
    ----------
    stages : dict
        Unresolved stages for which `can_tune` is true.
    context : Context
        A note on the selection is appended to its notes.
    item_columns : int array
        The table column of each item, as `Mixture` takes it.
    min_size : int or None
        The minimum cluster size, or None to select it.

    Returns
    -------
    stages : dict
        A copy with "graph" and "stop" replaced.
    """
    n_clusters, n_rows = getattr(stages["stop"], "n_clusters", None), context.rows.shape[0]
    sample = subsample_indices(n_rows, get_search_size(n_clusters), context.rng("tuning"))
    rows, n_searched = context.rows[np.sort(sample)], len(sample)
    similarity = resolve_stage(stages["similarity"], context)

    def compute_history(theta: float) -> MergeHistory:
        search_context = Context(rows, stages={"similarity": similarity})
        search_context.stages["graph"] = evolve(stages["graph"], theta=theta)
        search_context.stages["merge"] = resolve_stage(stages["merge"], search_context)
        return Agglomeration.merge_rows(search_context)

    thetas = _list_candidate_thetas(prepared(similarity, rows), rows)
    search_min_size = min_size and max(1, min_size * n_searched // n_rows)
    mixture = Mixture(drop_redundant_columns(rows, item_columns), item_columns)
    best = _select_candidate(compute_history, thetas, mixture, n_clusters, search_min_size)
    stop = evolve(best.stop, min_size=min_size or best.stop.min_size * n_rows // n_searched)
    if n_clusters is None and best.n_found == 1:
        context.notes.append("There are no clusters here: no split increases the evidence.")
    else:
        suffix = "" if n_clusters else " and the number of clusters"
        context.notes.append(
            f"Chose theta={best.theta:g} (of {len(thetas)} tried), min_size={stop.min_size}"
            f"{suffix}, which maximize the evidence of a latent class model."
        )
    return stages | {"graph": evolve(stages["graph"], theta=best.theta), "stop": stop}


def _select_candidate(
    compute_history: Callable[[float], MergeHistory],
    thetas: list[float],
    mixture: Mixture,
    n_clusters: int | None,
    min_size: int | None,
) -> Candidate:
    """Return the candidate nearest its target cluster count, then of highest penalized evidence."""
    n_rows = mixture.n_rows
    if min_size:
        sizes = {min_size}
    elif n_clusters:
        sizes = {max(1, n_rows // (n_clusters * divisor)) for divisor in SIZE_DIVISORS}
    else:
        smallest = 2 if n_rows > MAX_ROWS_FOR_SINGLETONS else 1
        sizes = {smallest, max(1, int(MIN_CLUSTER_FRACTION * n_rows))}

    def evaluate_theta(theta: float) -> list[Candidate]:
        history = compute_history(theta)

        def evaluate_cut(stop: LargeClusters) -> Candidate:
            labels = remove_small_clusters(history.labels_after(stop.cut(history)), stop.min_size)
            fit = mixture.fit(mixture.soften(labels[mixture.positions]))
            return Candidate(theta, stop, fit.n_classes, fit.evidence)

        if n_clusters:
            return [evaluate_cut(LargeClusters(n_clusters, size)) for size in sorted(sizes)]
        return [*_search_n_clusters(evaluate_cut, history, size) for size in sorted(sizes)]

    candidates = [*results for results in map_items(evaluate_theta, thetas, "Choosing theta")]
    penalty = 0.0
    if not n_clusters:
        if not min_size and any(candidate.stop.n_clusters == 1 for candidate in candidates):
            candidates.append(Candidate(thetas[0], LargeClusters(1, n_rows), 1, 0))
        penalty = CLUSTER_PENALTY * max(0, *(candidate.evidence for candidate in candidates))

    def compute_sort_key(candidate: Candidate) -> tuple[int, float]:
        count_error = abs(candidate.n_found - candidate.stop.n_clusters)
        return -count_error, candidate.evidence - penalty * candidate.n_found

    return max(candidates, key=compute_sort_key)


def _list_candidate_thetas(similarity: Similarity, rows: Rows) -> list[float]:
    """Return the `QUANTILES` of the similarities under 1, rounded down to three decimals."""
    values = similarity.similarities(rows[:: -(-rows.shape[0] // N_QUERY_ROWS)], rows)
    values = values[values < 1]
    quantiles = np.quantile(values, QUANTILES, method="lower") if len(values) else np.zeros(1)
    thetas = np.maximum(quantiles, values.min(initial=0.5, where=values > 0))
    return sorted({max(int(1000 * theta) / 1000, 0.001) for theta in thetas.tolist()})


def _search_n_clusters(
    evaluate_cut: Callable[[LargeClusters], Candidate], history: MergeHistory, min_size: int
) -> Iterator[Candidate]:
    """Yield cuts with increasing numbers of clusters, until the evidence stops increasing."""
    counts = count_large_clusters(history, min_size)
    best_evidence, n_unimproved, n_clusters = -np.inf, 0, max(1, int(counts[-1]))
    while True:
        candidate = evaluate_cut(LargeClusters(n_clusters, min_size))
        yield candidate
        n_unimproved = 0 if candidate.evidence > best_evidence else n_unimproved + 1
        best_evidence = max(best_evidence, candidate.evidence)
        if n_unimproved == MAX_ITER_NO_IMPROVEMENT or n_clusters >= counts.max():
            return
        step = 1 if n_clusters < MAX_EXACT_COUNT else n_clusters // 2
        n_clusters = min(n_clusters + step, int(counts.max()))
