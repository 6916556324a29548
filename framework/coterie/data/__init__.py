"""The input boundary: conversion of what a user passes to the rows that stages work on.

Data passes through three steps. `normalize_input` converts the containers of other libraries, a
`Schema` assigns roles to the columns of a data frame and converts them, and an `Encoder`
produces the rows of one `DataKind`.
"""

from coterie.data.columns import as_named_table, get_column_names, match_columns, require_width
from coterie.data.containers import mark_typed, normalize_input
from coterie.data.encoders import DataKind, Encoder
from coterie.data.forms import (
    Form,
    are_baskets,
    are_flags,
    as_table,
    detect_form,
    reject_ambiguous_lists,
    select_rows,
)
from coterie.data.items import ItemEncoder
from coterie.data.matrix import MatrixEncoder
from coterie.data.mixed import MixedEncoder
from coterie.data.numeric import NumericEncoder
from coterie.data.scales import EvenScale
from coterie.data.schema import Schema
from coterie.data.values import (
    NUMERIC_KINDS,
    as_float_matrix,
    as_floats,
    factorize,
    find_measurements,
    is_numeric,
    match_dtypes,
)

ENCODERS: dict[DataKind, type[Encoder]] = {
    DataKind.NUMERIC: NumericEncoder,
    DataKind.SETS: ItemEncoder,
    DataKind.MIXED: MixedEncoder,
    DataKind.PRECOMPUTED: MatrixEncoder,
}

__all__ = [
    "ENCODERS",
    "NUMERIC_KINDS",
    "DataKind",
    "Encoder",
    "EvenScale",
    "Form",
    "ItemEncoder",
    "MatrixEncoder",
    "MixedEncoder",
    "NumericEncoder",
    "Schema",
    "are_baskets",
    "are_flags",
    "as_float_matrix",
    "as_floats",
    "as_named_table",
    "as_table",
    "detect_form",
    "factorize",
    "find_measurements",
    "get_column_names",
    "is_numeric",
    "mark_typed",
    "match_columns",
    "match_dtypes",
    "normalize_input",
    "reject_ambiguous_lists",
    "require_width",
    "select_rows",
]
