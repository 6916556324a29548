"""Statistics on a score table, which has a row per data set and a column per algorithm."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from coterie.arrays import Floats
from coterie.errors import DataError
from coterie.experiments.records import COSTS, Status

FAILURE_MARGIN = 1e-7  # ranks a failure below the worst finished run without changing a mean
TIE_DECIMALS = 12  # scores that differ only by floating-point rounding must tie
N_RESAMPLES = 2000  # stabilizes a 95% interval to about two decimals
MAX_ENUMERATED_DIFFERENCES = 13  # SciPy's limit for the permutation test of their signs
FAILURE_RULE = (
    "An algorithm's score on a data set is its mean over the seeds. A run that failed, or has no "
    "score, counts as just worse than the worst run on that data set, and no better than 0. "
    "For a cost, one failed seed disqualifies all. A data set on which no run has a score is left "
    "out."
)


def find_failures(results: pd.DataFrame, metric: str) -> pd.Series:
    """Return whether each run has no score. For a cost, one failed seed disqualifies all seeds."""
    has_failed = (results["status"] != Status.OK) | results[metric].isna()
    cells = [results["dataset"], results["algorithm"]]
    return has_failed.groupby(cells).transform("any") if metric in COSTS else has_failed


def fill_failures(results: pd.DataFrame, metric: str) -> pd.Series:
    """Return each run's score, with those of failures replaced as `FAILURE_RULE` defines."""
    sign = -1 if metric in COSTS else 1
    signed_scores = sign * results[metric].astype(float)
    worst = signed_scores.groupby(results["dataset"]).transform("min")
    penalties = worst.clip(upper=0) - FAILURE_MARGIN
    return sign * signed_scores.mask(find_failures(results, metric), penalties)


def compute_score_table(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one score per data set and algorithm: the mean over the seeds."""
    scored = results.assign(score=fill_failures(results, metric))
    table = scored.pivot_table("score", "dataset", "algorithm", sort=False).dropna()
    if table.empty:
        raise DataError(
            f"No data set has a score for {metric!r}. The columns `error` and `notes` say why."
        )
    return table.round(TIE_DECIMALS)


def rank_algorithms(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return each algorithm's mean rank, mean score with a 95% interval, time and failure count."""
    scores, algorithms = compute_score_table(results, metric), results["algorithm"]
    ranks = stats.rankdata(scores if metric in COSTS else -scores, axis=1)
    low, high = _compute_bootstrap_interval(scores.to_numpy())
    columns = {"mean_rank": ranks.mean(axis=0), "mean": scores.mean(), "low": low, "high": high}
    table = pd.DataFrame(columns).assign(
        median_seconds=results["seconds"].groupby(algorithms).median(),
        failed=(results["status"] != Status.OK).groupby(algorithms).sum(),
    )
    return table.sort_values(["mean_rank", "failed"], kind="stable")


def compare_pairs(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Run Wilcoxon's signed-rank test on each pair of columns, with Holm's correction."""
    pairs = pd.DataFrame(combinations(scores.columns, 2), columns=["first", "second"])
    differences = scores[pairs["first"]].to_numpy() - scores[pairs["second"]].to_numpy()
    differences = differences.round(TIE_DECIMALS)
    gains = -differences if metric in COSTS else differences
    pvalues = np.array([_test_signed_ranks(column[column != 0]) for column in differences.T])
    low, high = _compute_bootstrap_interval(differences)
    return pairs.assign(
        wins=(gains > 0).sum(axis=0),
        ties=(gains == 0).sum(axis=0),
        losses=(gains < 0).sum(axis=0),
        difference=differences.mean(axis=0),
        low=low,
        high=high,
        p=pvalues,
        p_holm=apply_holm_correction(pvalues),
    )


def _test_signed_ranks(differences: Floats) -> float:
    """Return the two-sided p-value of Wilcoxon's test on nonzero `differences`.

    It equals SciPy's default: exact for up to 50 differences, or 13 if some are tied, and
    asymptotic beyond that. SciPy ranks each permutation again, which is 100 times as slow.
    """
    if len(differences) > MAX_ENUMERATED_DIFFERENCES:
        return float(stats.wilcoxon(differences).pvalue)
    ranks, sums = stats.rankdata(abs(differences)), np.zeros(1)
    for rank in ranks:
        sums = np.append(sums - rank, sums + rank)
    return float(np.mean(abs(sums) >= abs(ranks @ np.sign(differences))))


def apply_holm_correction(pvalues: Floats) -> Floats:
    """Return `pvalues` after Holm's step-down adjustment for the family-wise error rate."""
    order = np.argsort(pvalues)
    adjusted = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)[np.argsort(order)]


def find_nonsignificant_spans(
    pairs: pd.DataFrame, order: list[str], alpha: float
) -> list[tuple[int, int]]:
    """Return the first and last index of each maximal run of `order` with no significant pair."""
    indices = {name: index for index, name in enumerate(order)}
    span_ends = [len(order) - 1] * len(order)
    for pair in pairs.loc[pairs["p_holm"] < alpha, ["first", "second"]].to_numpy():
        first, last = sorted(indices[name] for name in pair)
        span_ends[: first + 1] = [min(end, last - 1) for end in span_ends[: first + 1]]
    spans = enumerate(span_ends)
    return [(start, end) for start, end in spans if end > max([start, *span_ends[:start]])]


def _compute_bootstrap_interval(values: Floats) -> tuple[Floats, Floats]:
    """Return the 95% percentile bootstrap interval of each column's mean, resampling rows."""
    if len(values) < 2 or not values.size:
        return (np.full(values.shape[1], np.nan),) * 2
    result = stats.bootstrap(
        (values,), np.mean, n_resamples=N_RESAMPLES, batch=100, method="percentile", rng=0
    )
    return np.asarray(result.confidence_interval.low), np.asarray(result.confidence_interval.high)
