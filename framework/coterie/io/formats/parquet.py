"""Parquet files, whose columns are already named and typed."""

import pandas as pd

from coterie.data.roles import ROW_INDEX
from coterie.data.sheet import Sheet
from coterie.errors import DataError
from coterie.io import limits
from coterie.io.formats.typed import make_typed_sheet
from coterie.io.request import ReadRequest


def is_parquet(content: bytes) -> bool:
    """Return whether `content` is binary and starts with the Parquet signature."""
    return content.startswith(b"PAR1") and b"\0" in content


def read_parquet(request: ReadRequest) -> Sheet:
    """Read the table as pandas does. A stored index becomes the first columns, and is ignored."""
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError as error:
        raise DataError("Parquet requires an extra: pip install 'coterie[parquet]'.") from error
    try:
        file = parquet.ParquetFile(pa.BufferReader(request.content))
        limits.require_table_fits(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.require_size(len(request.content), sum(group.total_byte_size for group in groups))
        table = file.read()
        table.validate(full=True)
        frame = table.to_pandas(integer_object_nulls=True)  # a float would round a long identifier
    except (pa.ArrowException, KeyError, OSError, OverflowError, TypeError, ValueError) as error:
        raise DataError(f"Can't read the Parquet file ({error}). Export it again.") from error
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        return make_typed_sheet(frame)
    roles = dict.fromkeys(range(frame.index.nlevels), ROW_INDEX)
    return make_typed_sheet(frame.reset_index(allow_duplicates=True), roles)
