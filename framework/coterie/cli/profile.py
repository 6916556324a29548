"""The description of the clusters by columns that were not clustered on, for ``--profile``."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from attrs import evolve

from coterie.arrays import Ints
from coterie.cli.summary import MAX_LISTED_CLUSTERS
from coterie.data.roles import RoleSpec
from coterie.data.table import Table, build_table
from coterie.data.text import find_name
from coterie.errors import DataError
from coterie.inspection.profiles import Profiles
from coterie.tables import Role

MAX_LISTED_CATEGORIES = 6  # fit on one line


def read_profile(table: Table, names: list[str], roles: Mapping[str, RoleSpec]) -> pd.DataFrame:
    """Return the columns `names` of the file, converted, with a row for each row of `table`.

    A column has its role in `roles`, or the inferred one. A basket has the value of its first row.
    """
    cells = table.sheet.cells
    rows, first_indices = np.unique(table.row_indices, return_index=True)
    frames = []
    for name in dict.fromkeys(find_name(name, cells.columns.tolist()) for name in names):
        sheet = evolve(table.sheet, cells=cells[[name]], default_roles={})
        try:
            column = build_table(sheet, {name: roles[name]} if name in roles else {})
        except DataError as error:
            raise DataError(
                f"--profile can't summarize {name!r}, which is constant, an identifier, a date or "
                f"free text. To use it, pass --role {name}=number or --role {name}=category."
            ) from error
        is_date = column.roles[name] is Role.DATE
        frames.append(column.frame.apply(pd.to_datetime, unit="D") if is_date else column.frame)
    return pd.concat(frames, axis="columns").iloc[first_indices[rows >= 0]]


def describe_profile(profile: pd.DataFrame, labels: Ints) -> Iterator[str]:
    """Yield a table for each column of `profile`, with its median or frequencies by cluster."""
    sizes = pd.Series(labels).value_counts()
    clusters = sorted(sizes.index[:MAX_LISTED_CLUSTERS])
    for name in profile:
        profiles, columns = Profiles.from_table(profile[[name]], labels), {}
        totals = pd.Series(profiles.items.rows.sum(axis=0), profiles.items.names, dtype=float)
        for feature in [*profiles.measurements, *totals.nlargest(MAX_LISTED_CATEGORIES).index]:
            texts, overall = profiles.format_column(feature)
            title = "median" if feature in profiles.measurements else feature
            columns[title] = [*(texts[cluster] for cluster in clusters), overall]
        yield f"Profile by {name}"
        text = pd.DataFrame({"cluster": [*clusters, "overall"], **columns}).to_string(index=False)
        yield from (f"  {line}" for line in text.splitlines())
