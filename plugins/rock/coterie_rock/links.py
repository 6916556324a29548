"""Links: the number of neighbors that two rows have in common."""

from typing import Literal, Self

from attrs import evolve, field, frozen
from scipy.sparse import issparse

from coterie.arrays import Ints, Rows
from coterie.parameters import AUTO, FLAG, Number, is_auto
from coterie.stages import Context, Stage
from coterie.stages.graphs import Edges, Witnesses
from coterie.stages.similarities import Similarity, prepared, similar_pairs
from coterie_rock.neighbors import deduplicate_sets, estimate_theta

THETA = Number(above=0, below=1) | AUTO


@frozen
class Links(Stage):
    """Weights each pair of rows by its number of common neighbors.

    Parameters
    ----------
    theta : float in (0, 1) or "auto", default="auto"
        The minimum similarity of two neighbors. With "auto", most rows have about 20 neighbors.
    self_neighbors : bool, default=True
        Whether a row is its own neighbor. If so, two neighbors have at least two links.
    """

    theta: float | Literal["auto"] = field(default="auto", validator=THETA)
    self_neighbors: bool = field(default=True, validator=FLAG)

    def resolve(self, context: Context) -> Self:
        if not is_auto(self.theta):
            return self
        similarity = prepared(context.stages["similarity"], context.rows)
        theta = estimate_theta(similarity, context.rows, context.rng("theta"))
        context.notes.append(f"Chose theta={theta:.3g}, at which most rows have neighbors.")
        return evolve(self, theta=theta)

    def witnesses(self, rows: Rows, similarity: Similarity) -> Witnesses:
        distinct, inverse = deduplicate_sets(rows)
        adjacency = similar_pairs(similarity, distinct, distinct, float(self.theta))
        if not issparse(rows):  # rounding can make the similarity asymmetric
            adjacency = adjacency.maximum(adjacency.T).tocsr()
        return Witnesses(inverse, adjacency, self.self_neighbors)

    def edges(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        return self.witnesses(rows, similarity).edges(groups)
