"""Traversal orders for the edges of a forest.

A walk is a generator of lists of edges, each of which decides one merge. When it resumes, it reads
the outcome from the disjoint sets.
"""

import heapq
from collections.abc import Callable, Iterator
from functools import partial
from itertools import starmap
from typing import NamedTuple

import numpy as np
from attrs import define

from coterie.compute import DisjointSet
from coterie.stages.graphs import Edges

MAX_VOTING_EDGES = 8  # further, lighter edges add time but no accuracy
SIZE_EXPONENT = 0.75  # a border grows as size^(1 - 1/d); this is a compromise over dimensions d


class Edge(NamedTuple):
    """A weighted edge between two groups."""

    first: int
    second: int
    weight: float


type Walk = Callable[[Edges, DisjointSet], Iterator[list[Edge]]]


def _sort_by_weight(edges: Edges) -> Iterator[tuple[int, int, float]]:
    order = np.argsort(-edges.weights, kind="stable")
    return zip(*(column[order].tolist() for column in edges), strict=True)


def _iter_edges(edges: Edges, trees: DisjointSet, *, repeat: bool) -> Iterator[list[Edge]]:
    """Yield each edge between two trees, heaviest first; with `repeat`, until none merges."""
    root = trees.root
    while True:
        for first, second, weight in _sort_by_weight(edges):
            if root[first] != root[second]:
                yield [Edge(first, second, weight)]
        is_open = np.take(root, edges.first) != np.take(root, edges.second)
        if not repeat or is_open.all():
            return
        edges = Edges(*(column[is_open] for column in edges))


@define(eq=False)
class _Border:
    """The heaviest edges between two trees, and the total weight of all edges between them."""

    edges: list[Edge]
    weight: float

    def __add__(self, other: _Border) -> _Border:
        edges = sorted(self.edges + other.edges, key=lambda edge: -edge.weight)
        return _Border(edges[:MAX_VOTING_EDGES], self.weight + other.weight)


def _iter_borders(edges: Edges, trees: DisjointSet) -> Iterator[list[Edge]]:
    """Yield the borders between trees, by decreasing weight relative to the smaller tree's size.

    Small trees come first, so clusters are complete before the borders between them are tested. A
    rejected border is queued again when it gains edges, and in a further pass if any trees have
    merged since.
    """
    borders: list[dict[int, _Border]] = [{} for _ in trees.root]
    for edge in starmap(Edge, _sort_by_weight(edges)):
        border = _Border([edge], edge.weight)
        borders[edge.first][edge.second] = borders[edge.second][edge.first] = border

    def make_entry(a: int, b: int) -> tuple[float, int, int]:
        smaller_size = min(trees.size[a], trees.size[b])
        return -borders[a][b].weight / smaller_size**SIZE_EXPONENT, min(a, b), max(a, b)

    has_merged = True
    while has_merged:
        queue = sorted(make_entry(a, b) for a, row in enumerate(borders) for b in row if a < b)
        has_merged = False
        while queue:
            _, a, b = queued = heapq.heappop(queue)
            if b not in borders[a]:
                continue
            if (current := make_entry(a, b)) > queued:  # stale: one of the trees has grown
                heapq.heappush(queue, current)
                continue
            yield borders[a][b].edges
            if (surviving_root := trees.root[a]) == trees.root[b]:
                has_merged = True
                for other in _move_borders(borders, surviving_root, a + b - surviving_root):
                    heapq.heappush(queue, make_entry(surviving_root, other))


def _move_borders(
    borders: list[dict[int, _Border]], surviving_root: int, merged_root: int
) -> Iterator[int]:
    """Move the borders of `merged_root` to `surviving_root`, and yield each adjacent root."""
    while borders[merged_root]:
        other, border = borders[merged_root].popitem()
        del borders[other][merged_root]
        if other != surviving_root:
            if other in borders[surviving_root]:
                border = borders[surviving_root][other] + border
            borders[surviving_root][other] = borders[other][surviving_root] = border
            yield other


WALKS: dict[str, Walk] = {
    "borders": _iter_borders,
    "edges": partial(_iter_edges, repeat=True),
    "edges-once": partial(_iter_edges, repeat=False),
}
