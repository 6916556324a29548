"""Verifying that every pass over a table reads its rows in the same order."""

import numpy as np
lazy import pandas as pd

from coterie.arrays import Data
from coterie.errors import DataError

MAX_HASHED_ROWS = 1024  # per partition; enough, as a shuffle moves contiguous blocks of rows


def compute_order_fingerprint(partition: Data) -> bytes:
    """Return a hash of a table's row order. It is empty for an array, whose order is fixed."""
    if not hasattr(partition, "iloc"):
        return b""
    rows = pd.DataFrame(partition.iloc[:: len(partition) // MAX_HASHED_ROWS + 1])
    # Sets and other objects may hash differently in each process.
    hashes = pd.util.hash_pandas_object(rows.loc[:, rows.dtypes != np.dtype(object)])
    return hashes.to_numpy().tobytes()


def require_same_order(partition: Data, fingerprint: bytes) -> Data:
    """Return `partition`, or raise a `DataError` if its row order doesn't match `fingerprint`."""
    if compute_order_fingerprint(partition) != fingerprint:
        raise DataError(
            "The table's rows differ from one pass to the next, as after a merge or a shuffle. "
            "Write it to Parquet first, or persist() it."
        )
    return partition
