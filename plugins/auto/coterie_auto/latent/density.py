"""The outlier score of a row that has both items and standard scores."""

from functools import partial
from typing import Self

import numpy as np
from attrs import frozen

from coterie import stored
from coterie.arrays import Floats, Ints
from coterie.mixture import ClusterDensity, ItemDensity
from coterie_auto.latent.features import FeatureEncoder, Features


@stored("feature-density")
@frozen(eq=False)
class FeatureDensity:
    """The densities of the first `n_items` features, and of the standard scores after them."""

    n_items: int
    items: ItemDensity
    scores: ClusterDensity | None

    @classmethod
    def from_data(cls, rows: Features, labels: Ints, encoder: FeatureEncoder) -> Self:
        """Fit both densities to the classes in `labels`. Baskets have no standard scores."""
        n_items, has_scores = len(encoder.item_columns), bool(encoder.scores)
        select_scores = partial(_select_scores, n_items=n_items)
        scores = ClusterDensity.from_data(rows, labels, select_scores) if has_scores else None
        return cls(n_items, ItemDensity.from_data(rows[:, :n_items], labels), scores)

    def score_rows(self, rows: Features) -> Floats:
        """Return the sum of both log densities."""
        if self.scores is None:
            return self.items.score_rows(rows)
        item_scores = self.items.score_rows(rows[:, : self.n_items])
        return item_scores + self.scores.score_rows(_select_scores(rows, self.n_items))


def _select_scores(rows: Features, n_items: int) -> Floats:
    """Return the standard scores, without the indicators that follow them."""
    return np.asarray(rows[:, n_items : (n_items + rows.shape[1]) // 2].toarray())
