"""Memory limits: block sizes, and a check before large allocations."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from coterie.errors import TooLargeError

BLOCK_CELLS = 2**19  # 4 MB of float64: amortizes Python's overhead, and fits in cache
MIN_CHECKED_BYTES = 2**26  # smaller allocations do not justify a system call
USABLE_FRACTION = 0.8  # the rest is for temporaries that the estimates omit

PROCESS_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")
# By controller name, which is empty in version 2: the limit, the usage, and the reclaimable cache.
CGROUP_FIELDS = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def block_rows(n_columns: int) -> int:
    """Return the number of rows in a block of about 4 MB.

    Parameters
    ----------
    n_columns : int
        The number of float64 values in each row of the block.

    Returns
    -------
    n_rows : int
        At least 1.
    """
    return max(1, BLOCK_CELLS // max(1, n_columns))


def measure_free_memory() -> int:
    """Return the available bytes: the host's, or fewer if a container limits this process."""
    return min([psutil.virtual_memory().available, *_iter_cgroup_free_bytes()])


def _iter_cgroup_free_bytes() -> Iterator[int]:
    """Yield the unused part of the limit of each control group that contains this process."""
    for line in PROCESS_CGROUPS.read_text().splitlines() if PROCESS_CGROUPS.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller not in CGROUP_FIELDS:
            continue
        limit_name, usage_name, cache_name = CGROUP_FIELDS[controller]
        path = Path(group.lstrip("/"))
        for directory in (CGROUP_ROOT / controller / each for each in (path, *path.parents)):
            with suppress(OSError, ValueError):  # not mounted here, or the limit is "max"
                limit = int((directory / limit_name).read_text())
                usage = int((directory / usage_name).read_text())
                statistics = (directory / "memory.stat").read_text().splitlines()
                cache_bytes = int(dict(map(str.split, statistics)).get(cache_name, 0))
                yield max(0, limit - usage + cache_bytes)


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise a `TooLargeError` if `n_bytes` is over 80% of the available memory.

    Parameters
    ----------
    n_bytes : float
        The estimated size of the allocation.
    what : str
        The subject of the error message, such as "The graph".
    remedy : str
        The last sentence of the message, which names the parameter to change.
    """
    if n_bytes <= MIN_CHECKED_BYTES:
        return
    if n_bytes > USABLE_FRACTION * (free := measure_free_memory()):
        raise TooLargeError(
            f"{what} needs about {n_bytes / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. {remedy}"
        )
