"""Validation and naming of regression targets."""

import numpy as np
from sklearn.utils import check_array

from coterie.arrays import Data, Floats
from coterie.errors import DataError


def as_targets(y: Data, n_rows: int, n_outputs: int | None = None) -> Floats:
    """Validate `y`, and return it as a finite matrix of shape (n_rows, n_outputs)."""
    values = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    targets: Floats = values.reshape(len(values), -1)
    if len(targets) != n_rows:
        raise DataError(f"X has {n_rows} rows, but y has {len(targets)}.")
    if n_outputs not in (None, targets.shape[1]):
        raise DataError(f"y has {targets.shape[1]} columns, but the model has {n_outputs} outputs.")
    return targets


def get_target_names(y: Data) -> list[str]:
    """Return the column names or the series name of `y`, or else "y", or "y0", "y1" and so on."""
    if hasattr(y, "columns"):
        return [str(name) for name in y.columns]
    if shape := np.asarray(y).shape[1:]:
        return [f"y{column}" for column in range(shape[0])]
    return [str(getattr(y, "name", None) or "y")]
