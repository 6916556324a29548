"""Global k-means++, the paper's overclustering."""

from functools import partial
from typing import Literal, Self

import numpy as np
from attrs import evolve, field, frozen

from coterie.arrays import Floats, Ints
from coterie.compute import map_items, report_progress
from coterie.data import DataKind
from coterie.parameters import AUTO, COUNT
from coterie.stages import Context, Stage
from coterie.stages.partitioners import lloyd

DEFAULT_N_GROUPS = 50  # the value of K in the paper
# Relative decrease in squared error; later runs continue to refine earlier centers.
TOLERANCE = 1e-3


@frozen
class GlobalKMeans(Stage):
    """Global k-means++: adds one center at a time, keeping the best of several k-means runs.

    Parameters
    ----------
    n_groups : int or "auto", default="auto"
        The number of groups. "auto" is 50, or `n_clusters` if that is larger.
    n_candidates : int, default=10
        The number of rows that are tried as each new center, sampled as in k-means++.
    """

    accepts = frozenset({DataKind.NUMERIC})

    n_groups: int | Literal["auto"] = field(default="auto", validator=COUNT | AUTO)
    n_candidates: int = field(default=10, validator=COUNT)

    def resolve(self, context: Context) -> Self:
        return evolve(self, n_groups=self._choose_n_groups(context.n_clusters or 1))

    def partition(self, rows: Floats, rng: np.random.Generator) -> Ints:
        n_groups = self._choose_n_groups()
        run = partial(lloyd, rows, tolerance=TOLERANCE)
        best = run(rows[:1])
        for n_centers in range(1, n_groups):
            report_progress("Adding centers", n_centers, n_groups)
            n_candidates = min(self.n_candidates, int(np.count_nonzero(best.errors)))
            if n_candidates == 0:
                break
            probabilities = best.errors / best.errors.sum()
            candidates = rng.choice(rows, n_candidates, replace=False, p=probabilities)
            initializations = [np.vstack([best.centres, candidate]) for candidate in candidates]
            best = min(map_items(run, initializations), key=lambda solution: solution.errors.sum())
        return best.groups

    def _choose_n_groups(self, min_groups: int = 1) -> int:
        return max(DEFAULT_N_GROUPS, min_groups) if self.n_groups == "auto" else self.n_groups
