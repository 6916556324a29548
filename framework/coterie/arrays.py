"""Type aliases for the arrays that stages exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]

# The input of `fit`: an array, a sparse matrix, a DataFrame, or a list of rows.
type Data = Any

# Encoded rows: a CSR array for sets, else a float64 matrix. Both support `rows[indices]` and
# `rows.shape[0]`. The estimator's `DataKind` determines which of them a stage receives.
type Rows = Any
