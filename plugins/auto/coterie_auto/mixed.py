"""The choice between the numeric method and latent classes, for data with categories.

Latent classes model the numbers as Gaussians, and so cut a cluster of any other shape into pieces.
The numeric method does not see the categories. Each is used where it loses nothing that is clear.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from attrs import frozen
from sklearn.metrics import adjusted_rand_score

from coterie import stored
from coterie.arrays import Data
from coterie.data import are_flags, as_table, factorize, find_measurements, mark_typed
from coterie.mixture import Mixture
from coterie_auto.evidence import MAX_BOUNDARY_FRACTION, measure_boundary, place_sample
from coterie_auto.inputs import NumericColumns, find_numeric_columns
from coterie_auto.latent import LatentClasses

MIN_ARI = 0.8  # between two partitions that differ only at their boundaries

LATENT_NOTE = "Fitted latent classes, as the data has categories or items."
NUMERIC_NOTE = "Clustered only the numeric columns, as the categories add nothing to them."
CATEGORICAL_NOTE = "Fitted latent classes to the categories, as the numbers have no clear clusters."


class FittedMethod(NamedTuple):
    """A method's name, its fitted estimator, and the conversion of a table to its input."""

    name: str
    model: Any
    imputer: Any = None
    notes: tuple[str, ...] = ()


@stored("categorical-columns")
@frozen
class CategoricalColumns:
    """Selects the columns of a table that are not measurements."""

    column_indices: list[int]

    def transform(self, table: Data) -> Data:
        """Return those columns of `table`."""
        return mark_typed(as_table(table).iloc[:, self.column_indices])


def choose_method(
    rows: Data, fit_numeric: Callable[[], FittedMethod], fit_latent: Callable[[Data], FittedMethod]
) -> tuple[FittedMethod, str]:
    """Fit the method that suits `rows`.

    Parameters
    ----------
    rows : DataFrame, CSR matrix or baskets
    fit_numeric : callable
        Fits the numeric method to the numeric columns of `rows`.
    fit_latent : callable
        Fits latent classes to its argument.

    Returns
    -------
    fitted : FittedMethod
    note : str
        The reason for the choice.
    """
    if isinstance(rows, pd.DataFrame) and _has_only_constant_categories(rows):
        return fit_numeric(), NUMERIC_NOTE
    if isinstance(rows, pd.DataFrame) and find_measurements(rows).any():
        return _choose_for_mixed_table(rows, fit_numeric(), fit_latent)
    return fit_latent(rows), LATENT_NOTE


def _choose_for_mixed_table(
    table: pd.DataFrame, numeric: FittedMethod, fit_latent: Callable[[Data], FittedMethod]
) -> tuple[FittedMethod, str]:
    sample = place_sample(numeric.model, numeric.imputer.transform(table))
    boundary_fraction = measure_boundary(*sample)
    columns = CategoricalColumns(np.flatnonzero(~find_measurements(table)).tolist())
    categories = columns.transform(table)
    # Many correlated measurements would outweigh any categories, and are slow to model one by one.
    is_wide = isinstance(numeric.imputer, NumericColumns)

    if boundary_fraction <= MAX_BOUNDARY_FRACTION:
        if _has_classes_within_clusters(categories, numeric.model):
            return fit_latent(table), LATENT_NOTE
        # The categories can still correct the rows at a boundary, and those with no numbers.
        is_uncertain = boundary_fraction or table.select_dtypes("number").isna().any(axis=None)
        if is_uncertain and not is_wide and _is_correction(corrected := fit_latent(table), numeric):
            return corrected, LATENT_NOTE
        return numeric, NUMERIC_NOTE

    joint = None if is_wide else fit_latent(table)
    has_classes = bool(joint and joint.model.categories_differ_)
    if joint and has_classes and joint.model.is_well_specified_:
        return joint, LATENT_NOTE
    can_fill_clusters = len(categories.drop_duplicates()) >= (numeric.model.n_clusters or 1)
    if can_fill_clusters:
        categorical = fit_latent(categories)._replace(imputer=columns)
        if categorical.model.is_well_specified_:
            return categorical, CATEGORICAL_NOTE
        has_classes |= categorical.model.categories_differ_
    return (joint, LATENT_NOTE) if joint and has_classes else (numeric, NUMERIC_NOTE)


def _is_correction(joint: FittedMethod, numeric: FittedMethod) -> bool:
    """Return whether the categories support `joint`, which differs from `numeric` in few rows."""
    is_similar = adjusted_rand_score(joint.model.labels_, numeric.model.labels_) >= MIN_ARI
    return bool(is_similar and joint.model.categories_differ_)


def _has_classes_within_clusters(categories: pd.DataFrame, numeric_model: Any) -> bool:
    """Return whether the categories' ICL increases if their classes divide the numeric clusters."""
    model = LatentClasses(random_state=numeric_model.random_state).fit(categories)
    if model.n_clusters_ < 2:
        return False
    rows = model.encoder_.drop_redundant_features(model.encode(categories))
    mixture = Mixture(rows, model.encoder_.item_columns)
    clusters, classes = numeric_model.labels_[mixture.positions], model.labels_[mixture.positions]
    crossed = clusters * (model.n_clusters_ + 1) + classes
    return mixture.evaluate(crossed).evidence > mixture.evaluate(clusters).evidence


def _has_only_constant_categories(table: pd.DataFrame) -> bool:
    """Return whether `table` has numbers other than flags, and its other columns are constant."""
    is_numeric = np.isin(range(table.shape[1]), find_numeric_columns(table))
    are_constant = (
        len(factorize(column)[1]) < 2 for _, column in table.loc[:, ~is_numeric].items()
    )
    return any(is_numeric) and all(are_constant) and not are_flags(table.loc[:, is_numeric])
