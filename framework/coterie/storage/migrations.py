"""Migrations of the core's saved objects from earlier formats of model files."""

from coterie.data import EvenScale, Schema
from coterie.preprocessing import ColumnScaling
from coterie.registry.records import SavedObject, migration
from coterie.tables import Scaler, TableClusterer


@migration("min-max-scaling", from_format=1)
def _convert_min_max_scaling(saved: SavedObject) -> None:
    saved.factory = ColumnScaling
    saved.params = {"offset": saved.params["low"], "scale": saved.params["span"]}


@migration(Scaler, from_format=1)
def _build_column_scaling(saved: SavedObject) -> None:
    if saved.state:
        saved.state["scaling_"] = ColumnScaling(*map(saved.state.pop, ["offset_", "scale_"]))


@migration(EvenScale, from_format=1)
def _rename_log_offset(saved: SavedObject) -> None:
    saved.params["log_offset"] = saved.params.pop("knee")


@migration(TableClusterer, from_format=1)
def _build_schema(saved: SavedObject) -> None:
    if saved.state:
        columns, roles, spellings = map(saved.state.pop, ["columns_", "roles_", "spellings_"])
        has_names = columns != [f"x{index}" for index in range(len(columns))]
        saved.state["schema_"] = Schema(columns, roles, spellings, has_names)
