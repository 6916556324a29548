"""Each cluster's medians and frequencies, with their effect sizes."""

import math
from functools import cached_property
from itertools import groupby, islice
from typing import Self

import numpy as np
import pandas as pd
from attrs import frozen

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.inspection.clustering import Clustering
from coterie.inspection.contrasts import Contrasts, compare_frequencies, compare_measurements
from coterie.inspection.features import Items, build_profile_table, split_features
from coterie.inspection.formatting import count_digits, format_value
from coterie.inspection.sampling import PAIRWISE_SAMPLE_SIZE, StratifiedSample, draw_sample
from coterie.inspection.traits import Trait, find_traits
from coterie.messages import format_percentage

MAX_PROFILE_ROWS = 20_000  # estimates a frequency to one or two percentage points
MAX_PROFILE_CELLS = 2_000_000  # limits the rows of a wide table, to finish within a second
MAX_PROFILE_ITEMS = 500  # the most frequent items; those in any trait are included too
N_HEADLINE_TRAITS = 2


@frozen(eq=False, slots=False)
class Profiles:
    """The features of a sample of rows, summarized by cluster."""

    sample: StratifiedSample
    measurements: pd.DataFrame
    items: Items

    @classmethod
    def from_clustering(cls, clustering: Clustering) -> Self:
        """Profile a sample of the columns that were clustered on."""
        is_table = isinstance(clustering.data, pd.DataFrame | np.ndarray)
        n_columns = math.prod(clustering.data.shape[1:]) if is_table else 1
        size = int(np.clip(MAX_PROFILE_CELLS // n_columns, PAIRWISE_SAMPLE_SIZE, MAX_PROFILE_ROWS))
        sample = draw_sample(clustering.labels, size)
        similarity = clustering.get_stage("similarity")
        takes_sets = similarity is not None and similarity.data_kind == DataKind.SETS
        table = build_profile_table(clustering, sample.indices)
        return cls(sample, *split_features(table, may_be_codes=takes_sets))

    @classmethod
    def from_table(cls, table: pd.DataFrame, labels: Ints) -> Self:
        """Profile all rows of `table`, which has one for each of `labels`."""
        return cls(draw_sample(labels, len(labels)), *split_features(table, may_be_codes=False))

    @cached_property
    def traits(self) -> list[Trait]:
        """The features that distinguish each cluster, strongest first."""
        return find_traits(self.sample, self.measurements, self._contrasts, self.items)

    @property
    def headlines(self) -> dict[int, str]:
        """The strongest traits of each cluster that has any, as text."""
        return {
            cluster: ", ".join(map(str, islice(group, N_HEADLINE_TRAITS)))
            for cluster, group in groupby(self.traits, lambda trait: trait.cluster)
        }

    @cached_property
    def values(self) -> pd.DataFrame:
        """Each measurement's median and each item's frequency, indexed by cluster."""
        medians = self.measurements.groupby(self.sample.strata).median()
        return self._join_columns(medians, self._frequencies[0])

    @cached_property
    def effects(self) -> pd.DataFrame:
        """For each cell of `values`, its signed strength against the other rows, from -1 to 1."""
        deltas = pd.DataFrame(self._contrasts.deltas.T, columns=self.measurements.columns)
        inside, outside = self._frequencies
        return self._join_columns(deltas, inside - outside).fillna(0)

    @cached_property
    def sources(self) -> dict[str, str]:
        """The column of each category in `values`, and the own name of each flag and item."""
        return {self.items.names[item]: self.items.sources[item] for item in self._selected_items}

    def format_column(self, name: str) -> tuple[dict[int, str], str]:
        """Return a column of `values` as text by cluster, and the text for all rows."""
        column, weights = self.values.loc[:, self.values.columns == name], self.sample.weights
        cells = dict(zip(self.sample.clusters.tolist(), column.iloc[:, 0], strict=True))
        if name not in self.measurements:
            counts = weights @ self.items.rows[:, [self.items.names.index(name)]]
            texts = {cluster: format_percentage(cell) for cluster, cell in cells.items()}
            return texts, format_percentage(float(counts[0] / weights.sum()))
        # Accepting each row in proportion to its weight makes the stratified sample uniform.
        is_accepted = np.random.default_rng(0).random(len(weights)) < weights / weights.max()
        digits, values = count_digits(self.measurements[name]), self.measurements[name][is_accepted]
        texts = {cluster: format_value(cell, digits) for cluster, cell in cells.items()}
        return texts, format_value(values.median() if values.count() else None, digits)

    @cached_property
    def _contrasts(self) -> Contrasts:
        return compare_measurements(self.sample, self.measurements)

    @cached_property
    def _selected_items(self) -> Ints:
        totals = self.sample.weights @ self.items.rows
        is_selected = pd.Index(self.items.names).isin([trait.feature for trait in self.traits])
        is_selected[np.argsort(-totals, kind="stable")[:MAX_PROFILE_ITEMS]] = True
        return np.flatnonzero(is_selected)

    @cached_property
    def _frequencies(self) -> tuple[Floats, Floats]:
        counts = self.sample.membership @ self.items.rows[:, self._selected_items]
        return compare_frequencies(self.sample, counts.toarray())

    def _join_columns(self, by_measurement: pd.DataFrame, by_item: Floats) -> pd.DataFrame:
        """Return the rows of the clusters from two tables that have a row for each stratum."""
        names = [self.items.names[item] for item in self._selected_items]
        clusters = pd.Index(self.sample.clusters, name="cluster")
        parts = by_measurement, pd.DataFrame(by_item, columns=names)
        table = pd.concat([part.iloc[: len(clusters)] for part in parts], axis="columns")
        return table.set_axis(clusters)
