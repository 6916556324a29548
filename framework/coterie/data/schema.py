"""The column roles and category spellings of a training table, applied to new data."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

import numpy as np
from attrs import field, frozen
from narwhals.dependencies import is_pandas_dataframe
from scipy.sparse import issparse
lazy import pandas as pd

from coterie.arrays import Data
from coterie.data.categories import list_spellings
from coterie.data.columns import (
    as_named_table,
    find_columns,
    get_column_names,
    match_columns,
    require_width,
)
from coterie.data.containers import mark_typed, normalize_input
from coterie.data.conversion import convert_columns
from coterie.data.forms import are_baskets, as_table
from coterie.data.ordinals import describe_levels, find_ordinal_levels
from coterie.data.roles import (
    Column,
    Role,
    RoleSpec,
    describe_columns,
    is_baskets,
    require_features,
)
from coterie.data.type_inference import infer_roles
from coterie.data.values import match_dtypes
from coterie.registry.records import stored


@stored("schema")
@frozen
class Schema:
    """What a fit records about a table's columns, in order to convert new data in the same way.

    Attributes
    ----------
    columns : list of str
        The names of all the training columns, including the ignored ones.
    roles : dict of str to str
        The role of each column that new data must have.
    spellings : dict of str to list of str
        The categories or items of each feature column. The list is empty for other types.
    has_names : bool
        False if the training data had no column names, and `columns` is ``x0``, ``x1``, ...
    levels : dict of str to list of str
        The order of each ordinal column that does not consist of numbers.
    """

    columns: list[str]
    roles: dict[str, str]
    spellings: dict[str, list[str]]
    has_names: bool = True
    levels: dict[str, list[str]] = field(factory=dict)

    @property
    def role_specs(self) -> dict[str, RoleSpec]:
        """`roles`, with the order of each ordinal column in place of its role."""
        return {**self.roles, **self.levels}

    @classmethod
    def from_features(
        cls,
        frame: pd.DataFrame,
        columns: Iterable[str],
        roles: Mapping[str, str],
        has_names: bool,
        levels: dict[str, list[str]],
    ) -> Self:
        """Return a schema with the spellings of the converted training features in `frame`."""
        spellings = {
            name: list_spellings(frame[name]) if dtype.kind == "O" else []
            for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
        }
        role_names = {name: str(role) for name, role in roles.items()}
        return cls(list(columns), role_names, spellings, has_names, levels)

    @classmethod
    def fit_transform(cls, data: Data) -> tuple[Self, Data, list[str]]:
        """Infer the role of each column of a data frame, and convert its features.

        Parameters
        ----------
        data : data frame

        Returns
        -------
        schema : Schema
        features : DataFrame or list of sets
            As `transform` returns them.
        notes : list of str
            The columns that were ignored, and the cells that were not read as they are written.
        """
        frame = as_named_table(data)
        columns = infer_roles(frame, has_user_dtypes=True)
        if match_dtypes(frame, "M").all():  # there is nothing else to cluster on
            columns = dict.fromkeys(columns, Column(Role.DATE))
        require_features(columns)
        roles = {name: role for name, (role, _) in columns.items() if role.is_feature}
        levels = find_ordinal_levels(frame, roles)
        features, notes = convert_columns(frame[list(roles)], roles, levels=levels)
        has_names = get_column_names(data) is not None
        schema = cls.from_features(features, columns, roles, has_names, levels)
        notes = [*_describe_roles(columns, roles), *describe_levels(levels), *notes]
        return schema, schema._format_output(features), notes

    def transform(self, data: Data) -> Data:
        """Select and convert the features of new data.

        Parameters
        ----------
        data : array, sparse matrix, data frame or list

        Returns
        -------
        features : DataFrame or list of sets
            One row for each row of `data`; sets if the only feature is a column of items.
            Baskets, a sparse matrix, and a numeric array of the features are returned unchanged.
        """
        data = normalize_input(data)
        if issparse(data) or are_baskets(data) or self._is_feature_matrix(data):
            return data
        return self._format_output(self.convert(self.select_columns(data)))

    def select_columns(self, data: Data) -> pd.DataFrame:
        """Return the columns of `data` that have a role, under their training names.

        Parameters
        ----------
        data : array, data frame or list of rows
            Columns are matched by name. They are matched by index only if the names cannot be
            compared; `data` must then have all of `columns`, or exactly those in `roles`.

        Returns
        -------
        DataFrame
        """
        data, names = normalize_input(data), list(self.roles)
        table = as_table(data)
        if table.columns.tolist() == names:
            return table
        has_names = get_column_names(data) is not None
        if has_names or (self.has_names and is_pandas_dataframe(data)):
            n_found = len(find_columns(table, names))
            if n_found == len(names) or (has_names and (self.has_names or n_found)):
                matched: pd.DataFrame = match_columns(table, names)
                return matched
        labels = names if table.shape[1] == len(names) else self.columns
        require_width(table.shape[1], len(labels))
        return table.set_axis(labels, axis="columns")[names]

    def convert(self, features: pd.DataFrame) -> pd.DataFrame:
        """Convert feature columns for their roles, with the training data's spellings.

        Parameters
        ----------
        features : DataFrame
            The columns in `spellings`.

        Returns
        -------
        DataFrame
        """
        converted, _ = convert_columns(features, self.roles, ".", self.spellings, self.levels)
        typed: pd.DataFrame = mark_typed(converted)
        return typed

    def _is_feature_matrix(self, data: Data) -> bool:
        is_numeric = isinstance(data, np.ndarray) and data.dtype.kind in "biuf"
        has_categories = any(self.spellings.values())
        return is_numeric and not has_categories and data.shape[1:] == (len(self.roles),)

    def _format_output(self, features: pd.DataFrame) -> Data:
        if is_baskets(self.roles):
            return features.iloc[:, 0].tolist()
        if not self.has_names and len(self.roles) == len(self.columns):
            features = features.set_axis(range(len(self.columns)), axis="columns")
        return mark_typed(features)


def _describe_roles(columns: Mapping[str, Column], roles: Mapping[str, str]) -> Iterator[str]:
    """Yield notes on the columns that are ignored, or that only `TableClusterer` can split."""
    if ignored := describe_columns(columns, {Role.IGNORE}):
        yield f"Ignored {ignored}. To use such a column, set its role in TableClusterer(roles=...)."
    compound = describe_columns(columns, {Role.ITEMS, Role.SEQUENCE})
    if compound and not is_baskets(roles):
        yield f"Treated each cell of {compound} as a category. TableClusterer splits such cells."
