"""Data larger than memory: a Dask array or DataFrame, or a directory of Parquet files."""

from coterie.partitioned.collections import is_partitioned
from coterie.partitioned.fitting import fit, predict

__all__ = ["fit", "is_partitioned", "predict"]
