"""The similarity, adjacency and link matrices of the paper, for inspecting small data sets."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from coterie.arrays import Floats, Ints
from coterie.compute import require_memory
from coterie.engines import Agglomeration
from coterie_rock.links import Links

BYTES_PER_CELL = 24  # the matrix and two temporaries


class LinkAgglomeration(Agglomeration):
    """An agglomeration on the graph "links", whose dense matrices are computed on access."""

    @property
    def theta_(self) -> float:
        """The minimum similarity of two neighbors."""
        return float(self._get_links().theta)

    @property
    def similarity_matrix_(self) -> Floats:
        """The similarity of each pair of clustered rows."""
        check_is_fitted(self)
        if not hasattr(self, "rows_"):
            raise AttributeError("The model was saved without its rows. Refit it to get matrices.")
        n_rows = self.rows_.shape[0]
        description = f"A {n_rows:,} x {n_rows:,} matrix"
        require_memory(BYTES_PER_CELL * n_rows**2, description, "Fit with a smaller sample_size.")
        return self.fitted_similarity().similarities(self.rows_, self.rows_)

    @property
    def adjacency_matrix_(self) -> NDArray[np.int32]:
        """1 for each pair of neighbors, and 0 for other pairs."""
        adjacency = (self.similarity_matrix_ >= self.theta_).astype(np.int32)
        if not self._get_links().self_neighbors:
            np.fill_diagonal(adjacency, 0)
        return adjacency

    @property
    def link_matrix_(self) -> Ints:
        """The number of common neighbors of each pair of rows. The diagonal has the degrees."""
        adjacency = self.adjacency_matrix_.astype(np.float32)  # exact up to 2^24 rows
        return (adjacency @ adjacency.T).astype(np.int64)

    def _get_links(self) -> Links:
        graph = self.stages_["graph"]
        if not isinstance(graph, Links):
            raise AttributeError("theta_, adjacency_matrix_ and link_matrix_ need graph='links'.")
        return graph
