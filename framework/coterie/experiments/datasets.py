"""A data set, with its preparation for each algorithm and its common space for scoring."""

import hashlib
import sys
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from attrs import field, frozen
from scipy.sparse import csr_array, issparse

from coterie.arrays import Data, Floats, Ints, Rows
from coterie.base.capabilities import Capabilities
from coterie.base.composition import StageSpec, build_stage
from coterie.compute import subsample_indices
from coterie.data import ENCODERS, DataKind, are_flags, select_rows
from coterie.experiments.candidates import format_value
from coterie.experiments.fingerprints import compute_digest, describe
from coterie.parameters import is_auto
from coterie.preprocessing import ColumnScaling
from coterie.preprocessing.base import find_numeric_columns
from coterie.preprocessing.item_steps import find_set_columns
from coterie.stages.base import Context, resolve_stage
from coterie.stages.similarities import Similarity, nearest, prepared
from coterie.stages.similarities.protocol import can_scale_columns
from coterie.tables import Preparation, TableClusterer
from coterie.tables.fitting import configure_preparation
lazy from coterie.report.scatter import project

SAMPLE_ROWS = 2000  # estimates a silhouette to about 0.01, from 32 MB of distances
PLOT_RESOLUTION = 10_000  # integer coordinates per axis, more than a screen has pixels
UNENCODED = Capabilities(data_kind=DataKind.MIXED, takes_missing_values=True)


class Prepared(NamedTuple):
    """The input of an algorithm, and the notes of the preparation that produced it."""

    features: Data
    notes: list[str]


class RawData(NamedTuple):
    """A `Table` or a matrix as it was loaded, and the unfitted preparation that was requested."""

    data: Data
    preparation: Preparation

    def fit_model(self, estimator: Any) -> TableClusterer:
        """Return a model of raw rows that has the labels of an experiment's run of `estimator`."""
        return TableClusterer(estimator, preparation=self.preparation).fit(self.data)


@frozen(eq=False, kw_only=True)
class Dataset:
    """A data set after the steps that all algorithms share.

    Attributes
    ----------
    features : DataFrame, csr_array or array
        A dense array holds precomputed distances.
    references : list of int arrays
        For each reference labeling, the class of each row, or -1.
    preparation : Preparation
        The unfitted template of the steps that depend on the algorithm.
    scoring_scale : str
        The ``scale`` of the numbers that internal metrics are computed on.
    requested_similarity : str, dict or stage
    """

    name: str
    features: Data = field(repr=False)
    references: list[Ints] = field(repr=False)
    preparation: Preparation
    scoring_scale: str = "auto"
    requested_similarity: StageSpec
    file: str
    file_sha256: str
    notes: list[str]

    def prepare(self, capabilities: Capabilities) -> Prepared:
        """Return what `TableClusterer` passes to an algorithm with these `capabilities`."""
        if not isinstance(self.features, pd.DataFrame):
            return Prepared(self.features, [])
        key = capabilities.data_kind, capabilities.takes_missing_values, capabilities.scales_input
        if key not in self._prepared_by_capabilities:
            preparation = configure_preparation(self.preparation, capabilities)
            features = preparation.fit_transform(self.features)
            if isinstance(features, list):
                features = np.fromiter(features, object, len(features))
            self._prepared_by_capabilities[key] = Prepared(features, preparation.notes_)
        return self._prepared_by_capabilities[key]

    @cached_property
    def _prepared_by_capabilities(self) -> dict[tuple[DataKind, bool, bool], Prepared]:
        return {}

    @cached_property
    def checksum(self) -> str:
        """A digest of everything in this data set that a run depends on."""
        settings = describe([self.stage, self.preparation, self.scoring_scale, self.file_sha256])
        return compute_digest([*map(_hash_cells, [self.features, *self.references]), settings])

    @cached_property
    def similarity(self) -> StageSpec:
        """The similarity of internal metrics: the requested one, or the default for the data."""
        features = self.features
        if not is_auto(self.requested_similarity):
            return self.requested_similarity
        if isinstance(features, csr_array):
            return "jaccard" if (features.data == 1).all() else "cosine"
        n_numeric = len(find_numeric_columns(features))
        if not n_numeric or find_set_columns(features) or are_flags(features):
            return "jaccard"
        return "euclidean" if n_numeric == features.shape[1] else "gower"

    @cached_property
    def stage(self) -> Any:
        """The stage that `similarity` specifies."""
        return build_stage("similarity", self.similarity)

    @property
    def is_precomputed(self) -> bool:
        """Whether `features` is a matrix of distances."""
        return bool(self.stage.data_kind == DataKind.PRECOMPUTED)

    @cached_property
    def references_by_k(self) -> dict[int, list[Ints]]:
        """The reference labelings, grouped by their number of classes."""
        groups: dict[int, list[Ints]] = {}
        for reference in self.references:
            groups.setdefault(int(reference.max()) + 1, []).append(reference)
        return groups

    @cached_property
    def n_features(self) -> int:
        """The number of columns, in which a column of sets counts as its distinct items."""
        features = self.features
        sets = find_set_columns(features) if isinstance(features, pd.DataFrame) else []
        n_items = sum(len(frozenset().union(*features[name])) for name in sets)
        return int(features.shape[1]) - len(sets) + n_items

    @cached_property
    def n_bytes(self) -> int:
        """The approximate memory size of `features`."""
        features = self.features.data if isinstance(self.features, csr_array) else self.features
        return int(getattr(features, "nbytes", 0)) or sys.getsizeof(features)

    @cached_property
    def points(self) -> Floats:
        """All rows as the dense matrix that internal metrics are computed on."""
        return self._convert_to_points(self.features)

    @cached_property
    def sample(self) -> Ints:
        """The indices of the rows that are plotted, and scored by their distances."""
        return np.sort(subsample_indices(self.features.shape[0], SAMPLE_ROWS))

    @cached_property
    def distances(self) -> Floats:
        """The read-only distance matrix of the sampled rows."""
        stage, rows = self._prepare_similarity(self.sample)
        distances = np.maximum(stage.distances(rows, rows), 0, dtype=float)
        np.fill_diagonal(distances, 0)  # an empty set has similarity 0 even to itself
        distances.flags.writeable = False
        return distances

    def find_nearest(self, indices: Ints, candidates: Ints) -> Ints:
        """Return the nearest of the rows `candidates` to each of the rows `indices`."""
        stage, rows = self._similarity_of_all_rows
        return candidates[nearest(stage, rows[indices], rows[candidates]).indices[:, 0]]

    @cached_property
    def _similarity_of_all_rows(self) -> tuple[Similarity, Rows]:
        return self._prepare_similarity(np.arange(self.features.shape[0]))

    def _prepare_similarity(self, indices: Ints) -> tuple[Similarity, Rows]:
        rows = self._encode_rows(self.stage.data_kind, indices)
        return prepared(resolve_stage(self.stage, Context(rows)), rows), rows

    def summarize(self) -> dict[str, Any]:
        """Return the description that an experiment directory stores."""
        return {
            "name": self.name,
            "rows": self.features.shape[0],
            "features": self.n_features,
            "classes": next(iter(self.references_by_k), None),
            "similarity": format_value(self.similarity),
            "notes": " ".join(self.notes),
            "file": self.file,
            "file_sha256": self.file_sha256,
            "checksum": self.checksum,
        }

    def project_sample(self) -> dict[str, Any]:
        """Return two integer coordinates and the reference class of each sampled row."""
        is_sets = self.stage.data_kind == DataKind.SETS
        plane = project(
            self._encode_rows(DataKind.SETS if is_sets else DataKind.NUMERIC, self.sample)
        )
        unit_square = ColumnScaling.from_range(plane).transform(plane)
        x, y = (unit_square * PLOT_RESOLUTION).T.astype(int).tolist()
        reference = self.references[0][self.sample].tolist() if self.references else None
        return {"x": x, "y": y, "reference": reference}

    def _encode_rows(self, kind: DataKind, indices: Ints) -> Rows:
        if kind == DataKind.PRECOMPUTED:
            return ENCODERS[kind].fit_encode(self.features)[1][indices]
        if kind != DataKind.NUMERIC:
            rows = select_rows(self.prepare(UNENCODED).features, indices)
        elif is_dense_numeric(self.features):
            rows = self.points[indices]
        else:  # the 0/1 columns of all rows may not fit in memory
            rows = self._convert_to_points(select_rows(self.features, indices))
        return ENCODERS[kind].fit_encode(rows)[1]

    def _convert_to_points(self, rows: Data) -> Floats:
        if isinstance(rows, pd.DataFrame):
            preprocess, stage = self.preparation.preprocess, self.stage
            needs_units = stage.data_kind == DataKind.NUMERIC and not can_scale_columns(stage)
            scale = "none" if needs_units else self.scoring_scale
            rows = Preparation(scale=scale, preprocess=preprocess).fit_transform(rows)
        return np.asarray(rows.toarray() if issparse(rows) else rows, np.float64)


def is_dense_numeric(features: Data) -> bool:
    """Return whether `features` is an array or a DataFrame with only numeric columns."""
    if isinstance(features, pd.DataFrame):
        return len(find_numeric_columns(features)) == features.shape[1]
    return isinstance(features, np.ndarray) and features.dtype.kind in "iuf"


def _hash_cells(data: Data) -> list[object]:
    """Return JSON values that change if any cell of `data` does."""
    if isinstance(data, csr_array):
        return [data.shape, *map(_hash_cells, (data.data, data.indices, data.indptr))]
    if isinstance(data, pd.DataFrame):
        # The iteration order of a set differs between processes.
        sets = data[find_set_columns(data)].map(lambda items: repr(sorted(map(repr, items))))
        row_hashes = pd.util.hash_pandas_object(data.assign(**sets), index=False)
        kinds = [dtype.kind for dtype in data.dtypes]
        return [list(data.columns), kinds, _hash_cells(row_hashes.to_numpy())]
    return [data.shape, data.dtype.str, hashlib.sha256(data.tobytes()).hexdigest()]
