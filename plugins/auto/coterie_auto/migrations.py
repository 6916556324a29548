"""Migrations of this plugin's saved objects from earlier formats of model files."""

from coterie import SavedObject, migration
from coterie.preprocessing import ColumnScaling
from coterie_auto.inputs import NearestDonors, NumericImputer
from coterie_auto.latent.features import StandardScore


@migration("column-scaling", from_format=1)
def _convert_column_scaling(saved: SavedObject) -> None:
    saved.factory = ColumnScaling
    saved.params["offset"] = saved.params.pop("origins")
    saved.params["scale"] = saved.params.pop("units")


@migration("filled-numbers", from_format=1)
def _convert_donors(saved: SavedObject) -> None:
    saved.factory = NumericImputer
    donors = NearestDonors(saved.params["donors"])
    saved.params = {"column_indices": saved.params["positions"], "mixture": donors}


@migration(StandardScore, from_format=1)
def _rename_score_fields(saved: SavedObject) -> None:
    new_names = {"position": "column_index", "pile": "point_mass", "spread": "std"}
    saved.params = {new_names.get(name, name): value for name, value in saved.params.items()}
