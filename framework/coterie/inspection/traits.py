"""The features that distinguish each cluster from the other rows.

A trait's strength is an effect size from 0 to 1. For an item, it is the difference between its
frequencies inside and outside the cluster. For a measurement, it is Cliff's delta, which equals
that difference on a binary column and is insensitive to units and outliers.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.inspection.contrasts import CENTRAL_QUANTILES, Contrasts, as_numbers
from coterie.inspection.features import Items
from coterie.inspection.formatting import count_digits, format_pair
from coterie.inspection.sampling import StratifiedSample
from coterie.messages import format_percentage

MAX_TRAITS = 6
MIN_STRENGTH = 0.1  # a smaller effect is negligible, even if it is significant
INDIRECT_TRAIT_WEIGHT = 0.7  # for ranking: absences and central ranges are less informative
DATE_ADJECTIVES = {"high": "late", "low": "early"}


class Trait(NamedTuple):
    """One way in which a cluster differs from all other rows."""

    cluster: int
    feature: str

    kind: str
    """For a measurement "high", "low" or "middling"; for an item "common" or "rare"."""

    inside: Any
    """The median or the frequency in the cluster."""

    outside: Any
    """The median or the frequency among the other rows."""

    strength: float

    phrase: str
    """Such as "high income"."""

    figures: str
    """Such as "82,000 vs 41,000"."""

    def __str__(self) -> str:
        return f"{self.phrase} ({self.figures})"


def find_traits(
    sample: StratifiedSample, measurements: pd.DataFrame, contrasts: Contrasts, items: Items
) -> list[Trait]:
    """Return up to `MAX_TRAITS` traits for each cluster, in descending order of importance."""
    if np.count_nonzero(sample.counts) < 2:
        return []
    traits = []
    for stratum, item_traits in enumerate(_find_item_traits(sample, items)):
        candidates = (
            (measurements.iloc[:, index], kind, strength)
            for index, kind, strength in _rank_measurements(contrasts, stratum)
        )
        described = (_describe_measurement(sample, stratum, *item) for item in candidates)
        cluster_traits = [*islice(filter(None, described), MAX_TRAITS), *item_traits]
        cluster_traits.sort(key=lambda trait: _get_sort_key(trait.kind, trait.strength))
        traits += cluster_traits[:MAX_TRAITS]
    return traits


def _get_sort_key(kind: str, strength: float) -> float:
    return -strength * (INDIRECT_TRAIT_WEIGHT if kind in ("rare", "middling") else 1)


def _compute_min_strengths(counts: Ints, totals: Ints | int) -> Floats:
    """Return twice the standard error of a difference in frequency; at most 1."""
    inside, outside = np.maximum(counts, 1), np.maximum(totals - counts, 1)
    min_strengths: Floats = np.clip(np.sqrt(1 / inside + 1 / outside), MIN_STRENGTH, 1 - 1e-9)
    return min_strengths


def _rank_measurements(contrasts: Contrasts, stratum: int) -> Iterator[tuple[int, str, float]]:
    """Yield the index, kind and strength of the columns that distinguish `stratum`, best first."""
    deltas, concentrations = contrasts.deltas[:, stratum], contrasts.concentrations[:, stratum]
    counts = contrasts.counts
    min_strengths = _compute_min_strengths(counts[:, stratum], counts.sum(axis=1))
    # The range is estimated from the cluster itself, which biases its concentration upward.
    is_middling = concentrations > np.maximum(abs(deltas) + MIN_STRENGTH, 2 * min_strengths)
    strengths = np.where(is_middling, concentrations, abs(deltas))
    indices = np.flatnonzero(strengths >= min_strengths)
    scores = (strengths * np.where(is_middling, INDIRECT_TRAIT_WEIGHT, 1))[indices]
    for index in indices[np.argsort(-scores, kind="stable")].tolist():
        kind = "middling" if is_middling[index] else "high" if deltas[index] > 0 else "low"
        yield index, kind, float(strengths[index])


def _describe_measurement(
    sample: StratifiedSample, stratum: int, column: pd.Series, kind: str, strength: float
) -> Trait | None:
    """Return the trait, or None if the medians (means, if tied) contradict its direction."""
    values, name, is_date = as_numbers(column), str(column.name), column.dtype.kind == "M"
    is_inside, is_present = sample.strata == stratum, ~np.isnan(values)
    cluster_values, other_values = values[is_inside & is_present], values[~is_inside & is_present]
    weights = sample.weights[~is_inside & is_present]

    def restore_units(*numbers: float) -> list[Any]:
        return [column.min() + pd.Timedelta(seconds=n) if is_date else float(n) for n in numbers]

    def format_values(*numbers: float) -> tuple[str, str]:
        first, second = restore_units(*numbers)
        return format_pair(first, second, count_digits(column))

    medians = float(np.median(cluster_values)), _compute_median(other_values, weights)
    if kind == "middling":
        bounds = np.quantile(cluster_values, CENTRAL_QUANTILES, method="nearest")
        low, high = format_values(*bounds)
        figures = f"mostly {low}" if low == high else f"{low} to {high}"
    else:
        statistics, prefix = medians, ""
        if medians[0] == medians[1]:
            statistics = cluster_values.mean(), float(np.average(other_values, weights=weights))
            prefix = "mean "
        if (statistics[0] > statistics[1]) != (kind == "high"):
            return None
        figures = prefix + " vs ".join(format_values(*statistics))
    phrase = f"{DATE_ADJECTIVES.get(kind, kind) if is_date else kind} {name}"
    inside, outside = restore_units(*medians)
    cluster = int(sample.clusters[stratum])
    return Trait(cluster, name, kind, inside, outside, strength, phrase, figures)


def _compute_median(values: Floats, weights: Floats) -> float:
    if weights.min() == weights.max():
        return float(np.median(values))
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _find_item_traits(sample: StratifiedSample, items: Items) -> Iterator[list[Trait]]:
    """Yield each cluster's strongest item traits, with at most one category of any column."""
    counts, sizes = sample.membership @ items.rows, sample.sizes
    totals = sample.weights @ items.rows
    min_strengths = _compute_min_strengths(sample.counts, len(sample.indices))

    def iter_traits(stratum: int) -> Iterator[Trait]:
        stratum_counts = counts[[stratum]].toarray()[0]
        inside = stratum_counts / sizes[stratum]
        outside = (totals - stratum_counts) / (sizes.sum() - sizes[stratum])
        differences = inside - outside
        candidates, seen_sources = np.flatnonzero(abs(differences) >= min_strengths[stratum]), set()
        scores = np.maximum(differences, -INDIRECT_TRAIT_WEIGHT * differences)[candidates]
        for item in candidates[np.argsort(-scores, kind="stable")]:
            if items.sources[item] not in seen_sources:
                seen_sources.add(items.sources[item])
                cluster, name = int(sample.clusters[stratum]), items.names[item]
                yield _describe_item(cluster, name, float(inside[item]), float(outside[item]))

    return ([*islice(iter_traits(stratum), MAX_TRAITS)] for stratum in range(len(sample.clusters)))


def _describe_item(cluster: int, name: str, inside: float, outside: float) -> Trait:
    kind, prefix = "common", ""
    if inside < outside:
        kind, prefix = "rare", "never " if inside == 0 else "less often "
    figures = f"{format_percentage(inside)} vs {format_percentage(outside)}"
    return Trait(
        cluster, name, kind, inside, outside, abs(inside - outside), prefix + name, figures
    )
