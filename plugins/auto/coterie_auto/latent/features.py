"""Encoding of tables and baskets as the sparse features of a latent class model."""

from typing import Self, cast

import numpy as np
import pandas as pd
from attrs import evolve, frozen
from scipy.sparse import csr_array, hstack, issparse

from coterie import stored
from coterie.arrays import Data, Floats, Ints
from coterie.compute import block_rows
from coterie.data import (
    EvenScale,
    Form,
    ItemEncoder,
    are_baskets,
    as_floats,
    as_table,
    find_measurements,
    require_width,
)
from coterie.mixture import drop_features, drop_redundant_columns
from coterie.preprocessing import find_copies

type Features = csr_array[np.float64]

CLIPPED_FRACTION = 0.01  # at each end, so that a few outliers do not get a class of their own
MIN_POINT_MASS = 0.1  # a smaller fraction of rows at the minimum barely distorts a Gaussian


@stored("standard-score")
@frozen
class StandardScore:
    """A measurement, standardized after its transformation by an `EvenScale`.

    A point mass at the column's minimum, such as a spend of zero, fits no Gaussian and would be
    mistaken for a class. Membership in it is encoded as a category, and its rows have no score.
    """

    column_index: int
    point_mass: float | None
    scale: EvenScale
    mean: float
    std: float

    @classmethod
    def from_data(cls, column_index: int, column: pd.Series) -> Self:
        """Fit the score of `column`, which is at `column_index` in its table."""
        values = as_floats(column.dropna())
        is_minimum = values == values.min()
        point_mass = float(values.min()) if np.mean(is_minimum) > MIN_POINT_MASS else None
        values = values if point_mass is None else values[~is_minimum]
        scale = EvenScale.from_data(values, CLIPPED_FRACTION)
        scaled = scale.transform(values)
        return cls(column_index, point_mass, scale, float(scaled.mean()), float(scaled.std()))

    def encode(self, table: pd.DataFrame) -> Floats:
        """Return the score of each row, or NaN if its value is missing or in the point mass."""
        values = as_floats(table.iloc[:, self.column_index])
        scores = (self.scale.transform(values) - self.mean) / self.std
        if self.point_mass is None:
            return scores
        return np.where(values <= self.point_mass, np.nan, scores)


@stored("latent-class-encoder")
@frozen(eq=False)
class FeatureEncoder:
    """Encodes a row as its items, its standard scores, and an indicator for each score present."""

    n_columns: int | None
    scores: list[StandardScore]
    items: ItemEncoder | None = None

    @classmethod
    def fit_encode(cls, data: Data) -> tuple[Self, Features]:
        if issparse(data) or are_baskets(data):
            items, rows = ItemEncoder.fit_encode(data)
            return cls(items.n_columns, [], items), rows
        table = as_table(data)
        scores = [
            StandardScore.from_data(index, table.iloc[:, index])
            for index in np.flatnonzero(find_measurements(table)).tolist()
        ]
        encoder = cls(table.shape[1], scores)
        categories = encoder._select_categories(table)
        if not categories.shape[1]:
            return encoder, encoder._join_features(None, table)
        items, rows = ItemEncoder.fit_encode(categories, read_as=Form.TABLE)
        encoder = evolve(encoder, items=items)
        return encoder, encoder._join_features(rows, table)

    def encode(self, data: Data) -> Features:
        if self.items and self.items.form != Form.TABLE:
            return self.items.encode(data)
        table = as_table(data)
        require_width(table.shape[1], self.n_columns or 0)
        rows = self.items.encode(self._select_categories(table)) if self.items else None
        return self._join_features(rows, table)

    def drop_redundant_features(self, rows: Features) -> Features:
        """Return the encoded `rows` without the columns that are a function of another."""
        n_items = len(self.item_columns)
        if len(self.scores) > 1:
            sample = rows[:: -(-rows.shape[0] // block_rows(len(self.scores))), n_items:]
            scores, is_present = np.hsplit(sample.toarray(), 2)
            is_copy = find_copies(np.where(is_present, scores, np.nan), np.ones(len(self.scores)))
            rows = drop_features(rows, np.concatenate([np.zeros(n_items, bool), is_copy, is_copy]))
        return cast(Features, drop_redundant_columns(rows, self.item_columns))

    @property
    def item_columns(self) -> Ints:
        """The index of the categorical variable that each item is a value of."""
        return self.items.item_columns if self.items else np.empty(0, np.int64)

    def _select_categories(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the columns without a score, followed by an indicator for each point mass."""
        has_score = np.isin(range(table.shape[1]), [score.column_index for score in self.scores])
        differences = (
            as_floats(table.iloc[:, score.column_index]) - score.point_mass
            for score in self.scores
            if score.point_mass is not None
        )
        indicators = [pd.Series(np.sign(each).clip(0), table.index) for each in differences]
        return pd.concat([table.loc[:, ~has_score], *indicators], axis=1)

    def _join_features(self, items: Features | None, table: pd.DataFrame) -> Features:
        blocks = [] if items is None else [items[:, : len(self.item_columns)]]
        if self.scores:
            scores = np.column_stack([score.encode(table) for score in self.scores])
            blocks.append(csr_array(np.hstack([np.nan_to_num(scores), ~np.isnan(scores)])))
        return csr_array(hstack(blocks, "csr"))
