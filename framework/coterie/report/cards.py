"""The report's view of the profiles: a card for each cluster, and comparison tables.

Values are shown only as statistics of several rows, so that the page discloses no row.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from matplotlib.colors import to_hex

from coterie.inspection import Explanation
from coterie.inspection.profiles import Profiles
from coterie.inspection.traits import Trait
from coterie.messages import format_list
from coterie.report.axes import select_shown_clusters
from coterie.report.scatter import get_cluster_colors

MAX_COMPARED_CLUSTERS, MAX_COMPARED_FEATURES = 12, 25
MIN_ITEM_FREQUENCY = 0.05  # an item less frequent than this in every cluster is omitted
MIN_DESCRIBED_ROWS = 5  # the medians and modes of fewer rows are close to one of them
MIN_ITEM_COUNT = 3  # a rarer category or item may identify a row
MAX_SHOWN_CELLS, MAX_SHOWN_ITEMS = 30, 12


class Card(NamedTuple):
    """One cluster's row of `Explanation.clusters`, its traits, and its medians and modes."""

    label: int
    color: str
    summary: dict[str, Any]
    traits: list[Trait]
    cells: list[tuple[str, str]]
    is_described: bool


class FeatureComparison(NamedTuple):
    """One feature's value in each cluster and in all rows, and its signed effect sizes."""

    feature: str
    texts: list[str]
    effects: list[float]
    overall: str


def make_cards(explanation: Explanation, profiles: Profiles) -> list[Card]:
    """Return the cards of the largest clusters in descending order of size, then that of noise."""
    clusters = explanation.clusters
    sizes = clusters["size"].drop(-1, errors="ignore")
    labels = sizes.index[select_shown_clusters(sizes.to_numpy())].tolist()
    labels += [-1] if -1 in clusters.index else []
    names = profiles.measurements.columns[:MAX_SHOWN_CELLS]
    medians, cards = {name: profiles.format_column(name)[0] for name in names}, []
    for label, color in zip(labels, get_cluster_colors(labels), strict=True):
        row = clusters.loc[[label]].astype(object).iloc[0]
        summary: dict[str, Any] = dict(zip(clusters.columns, row, strict=True))
        size, traits, cells = summary["size"], [], []
        if is_described := size >= MIN_DESCRIBED_ROWS and label in profiles.values.index:
            cells = [(name, texts[label]) for name, texts in medians.items()]
            cells += _list_modes(profiles, label, size)
            if clusters["size"].sum() - size >= MIN_DESCRIBED_ROWS:  # a trait describes those too
                traits = [trait for trait in profiles.traits if trait.cluster == label]
        cards.append(Card(label, to_hex(color), summary, traits, cells, is_described))
    return cards


def _list_modes(profiles: Profiles, label: int, size: int) -> Iterator[tuple[str, str]]:
    """Yield each categorical column with its mode, then the items that most rows have."""
    frequencies = profiles.values.iloc[:, profiles.measurements.shape[1] :].loc[[label]].iloc[0]
    frequent = frequencies[frequencies * size >= MIN_ITEM_COUNT]
    frequent = frequent.sort_values(ascending=False, kind="stable")
    modes, items = dict[str, str](), []
    for name, frequency in zip(map(str, frequent.index), frequent, strict=True):
        if (source := profiles.sources[name]) != name:
            modes.setdefault(source, name.removeprefix(f"{source} = "))
        elif frequency >= 1 / 2:
            items.append(name)
    sources = [source for source in dict.fromkeys(profiles.sources.values()) if source in modes]
    yield from ((source, modes[source]) for source in sources[:MAX_SHOWN_CELLS])
    if items:
        yield "most have", format_list(items, MAX_SHOWN_ITEMS)


def compare_features(profiles: Profiles, cards: list[Card]) -> Iterator[FeatureComparison]:
    """Yield the features to compare, preferring the clusters' strongest traits."""
    if not cards:
        return
    labels, sizes = [card.label for card in cards], [card.summary["size"] for card in cards]
    frequencies = profiles.values.iloc[:, profiles.measurements.shape[1] :].loc[labels]
    maxima = frequencies.loc[:, frequencies.mul(sizes, axis="index").max() >= MIN_ITEM_COUNT].max()
    items = maxima[maxima >= MIN_ITEM_FREQUENCY].sort_values(ascending=False).index
    candidates = dict.fromkeys([*profiles.measurements.columns, *items])
    ranked = sorted((rank, t.feature) for card in cards for rank, t in enumerate(card.traits))
    names = dict.fromkeys([*(name for _, name in ranked if name in candidates), *candidates])
    is_shown = profiles.effects.columns.isin(list(names)[:MAX_COMPARED_FEATURES])
    for name, effects in profiles.effects.loc[labels, is_shown].items():
        texts, overall = profiles.format_column(str(name))
        yield FeatureComparison(str(name), [texts[n] for n in labels], list(effects), overall)
