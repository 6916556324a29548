"""Size limits on input files. Larger data requires a sample or the Dask extra."""

from coterie.compute.memory import measure_free_memory, require_memory
from coterie.errors import TooLargeError

MAX_BYTES = 4 * 2**30
MAX_LINE_BYTES = 16 * 2**20
MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000

MAX_COMPRESSION_RATIO = 200  # real tables have 3 to 50, and decompression bombs 1,000 or more
RATIO_EXEMPT_BYTES = 128 * 2**20  # small enough to decompress at any ratio
MIN_READER_BYTES = 512 * 2**20  # the interpreter and its libraries, with a wide margin
BYTES_PER_CELL = 16  # the parser's float64, and the copy in the DataFrame


def require_at_most(count: int, limit: int, unit: str) -> None:
    """Raise `TooLargeError` if `count`, a number of `unit`, exceeds `limit`."""
    if count > limit:
        raise TooLargeError(
            f"The file has more than {limit:,} {unit}, which is the limit. "
            "Cluster a sample, and label the other rows with `coterie predict`."
        )


def require_table_fits(row_count: int, column_count: int) -> None:
    """Raise an error if a table of this shape exceeds a limit or the available memory."""
    require_at_most(row_count, MAX_ROWS, "rows")
    require_at_most(column_count, MAX_COLUMNS, "columns")
    require_cells_fit(row_count * column_count)


def require_cells_fit(cell_count: int) -> None:
    """Raise an error if a table of `cell_count` cells exceeds the limit or the available memory."""
    require_at_most(cell_count, MAX_CELLS, "cells")
    require_memory(BYTES_PER_CELL * cell_count, "The table", "Cluster a sample.")


def get_reader_memory_limit(file_size: int) -> int:
    """Return the bytes that a reader's child process may use on a file of `file_size` bytes."""
    return min(MIN_READER_BYTES + MAX_COMPRESSION_RATIO * file_size, measure_free_memory() // 2)


def require_size(compressed_bytes: int, decompressed_bytes: int) -> None:
    """Raise `TooLargeError` if `decompressed_bytes` or the compression ratio exceeds its limit."""
    require_at_most(decompressed_bytes, MAX_BYTES, "bytes")
    if decompressed_bytes > max(RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * compressed_bytes):
        raise TooLargeError(
            f"The file expands to more than {MAX_COMPRESSION_RATIO} times its size, like a "
            "decompression bomb. If you trust it, decompress it or export it as CSV."
        )
