"""Simulate the dip of uniform samples, and write the table that the dip test reads.

Run as `python scripts/simulate_dip_table.py`. It takes a few minutes, and is seeded.
"""

from pathlib import Path

import numpy as np

from coterie.compute import map_items
from coterie_uniforce.dip import MIN_P_VALUE, MIN_SAMPLE_SIZE, TABLE_PATH
from coterie_uniforce.dip_statistic import compute_dip

SIZES = [MIN_SAMPLE_SIZE, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100, 200, 500, 2000]
P_VALUES = [0.999, 0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01]
P_VALUES += [0.005, 0.002, 0.001, 0.0005, 0.0002, MIN_P_VALUE]
N_SAMPLES = 500_000  # 50 of them lie beyond the last column


def simulate_quantiles(size: int, n_samples: int = N_SAMPLES) -> list[float]:
    """Return the critical value of sqrt(size) * dip for each of `P_VALUES`."""
    rng = np.random.default_rng(size)
    # Cumulative sums of exponential variates are sorted uniform values, up to scale.
    dips = [compute_dip(rng.standard_exponential(size).cumsum()) for _ in range(n_samples)]
    return list(np.sqrt(size) * np.quantile(dips, 1 - np.array(P_VALUES)))


if __name__ == "__main__":
    lines = ["size," + ",".join(map(str, P_VALUES))]
    for size, row in zip(SIZES, map_items(simulate_quantiles, SIZES), strict=True):
        lines.append(f"{size}," + ",".join(f"{value:.4f}" for value in row))
    Path(str(TABLE_PATH)).write_text("\n".join(lines) + "\n")
