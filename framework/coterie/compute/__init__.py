"""Shared computation: kernels, threads, memory limits, progress, sampling and deduplication."""

from coterie.compute.disjoint_sets import DisjointSet, build_merge_tree, find_roots
from coterie.compute.duplicates import find_first_occurrences
from coterie.compute.kernels import inner_kernel, kernel, passed_kernel
from coterie.compute.labels import (
    convert_labels,
    count_cluster_sizes,
    count_clusters,
    normalize_labels,
)
from coterie.compute.memory import block_rows, require_memory
from coterie.compute.ordering import order_columns, order_rows
from coterie.compute.progress import report_progress, watching_progress
from coterie.compute.sampling import sample_clusters, subsample_indices
from coterie.compute.threads import map_chunks, map_items, using_threads

__all__ = [
    "DisjointSet",
    "block_rows",
    "build_merge_tree",
    "convert_labels",
    "count_cluster_sizes",
    "count_clusters",
    "find_first_occurrences",
    "find_roots",
    "inner_kernel",
    "kernel",
    "map_chunks",
    "map_items",
    "normalize_labels",
    "order_columns",
    "order_rows",
    "passed_kernel",
    "report_progress",
    "require_memory",
    "sample_clusters",
    "subsample_indices",
    "using_threads",
    "watching_progress",
]
