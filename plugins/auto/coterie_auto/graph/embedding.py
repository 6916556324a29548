"""The map from rows of any dtype and width to the few columns in which neighbors are searched."""

import numpy as np
from attrs import evolve, frozen
from scipy.sparse import csr_array, issparse
from sklearn.decomposition import PCA

from coterie import stored
from coterie.arrays import Floats, Ints, Rows
from coterie.compute import block_rows, map_chunks
from coterie.neighbors import compute_squared_norms, multiply_rows
from coterie.preprocessing import ColumnScaling, ImputationMixture, ScaleSetting, fit_scaling
from coterie_auto.graph.rows import as_dense
from coterie_auto.samples import N_SAMPLE_ROWS

MAX_COMPONENTS = 64  # further components of real data add more noise than signal
MAX_WHITENED_COMPONENTS = 24  # whitening amplifies the noise of the later ones
MAX_FIT_CELLS = 2**22  # dense cells that the components are estimated from
LENGTH_TOLERANCE = 0.02  # rounding an embedding to int8 changes its length by up to 1%
MIN_UNIT_LENGTH_FEATURES = 16  # fewer columns of unit length are directions, not embeddings
CLIP_FACTOR = 10  # times a typical row's largest value; no extreme cell gets its own component


@stored("embedding")
@frozen(eq=False)
class Embedding:
    """Scales the columns or normalizes the rows, and keeps the leading principal components.

    Attributes
    ----------
    scale : bool, "auto" or "log"
        The resolved value of the estimator's parameter.
    scaling : ColumnScaling or None
        None if the rows are normalized to unit length instead, before and after the projection.
    components : float32 array of shape (n_components, n_features) or None
        None if there are few columns.
    offset : float32 array of shape (n_components,) or None
        The projection of the mean.
    imputer : ImputationMixture or None
        None if the sample had no missing cell. A missing cell then counts as its column's median.
    """

    scale: ScaleSetting
    scaling: ColumnScaling | None = None
    components: Floats | None = None
    offset: Floats | None = None
    imputer: ImputationMixture | None = None

    def transform(self, rows: Rows, indices: Ints | None = None) -> Floats:
        """Embed all `rows`, or those at `indices`."""
        width = rows.shape[1] if not issparse(rows) else rows.nnz // rows.shape[0]

        def transform_chunk(start: int, stop: int) -> Floats:
            points = self.scale_rows(
                rows[start:stop] if indices is None else rows[indices[start:stop]]
            )
            if self.components is None or self.offset is None:
                return points.toarray() if issparse(points) else points
            points = multiply_rows(points, self.components) - self.offset
            return points if self.scaling else _normalize_rows(points)

        n_rows = rows.shape[0] if indices is None else len(indices)
        chunk_size = block_rows(max(width, MAX_COMPONENTS))
        return np.concatenate(map_chunks(transform_chunk, n_rows, chunk_size))

    def scale_rows(self, rows: Rows) -> Rows:
        """Return the scaled or normalized `rows` in float32."""
        if self.scaling is None:
            return _normalize_rows(rows)
        points = self.imputer.impute(as_dense(rows)) if self.imputer else as_dense(rows)
        with np.errstate(over="ignore"):
            points = self.scaling.transform(points).clip(-CLIP_FACTOR, CLIP_FACTOR)
        return np.nan_to_num(points.astype(np.float32), copy=False)


def fit_embedding(
    rows: Rows, sample: Ints, scale: ScaleSetting, notes: list[str], whiten: bool = False
) -> Embedding:
    """Fit an embedding to the shuffled `sample` of `rows`, and note its choices."""
    n_features, embedding = rows.shape[1], Embedding(scale)
    if issparse(rows):
        notes.append("Compared the sparse rows by their angles.")
    elif uses_angles(rows, sample, scale):
        notes.append("Compared the rows by their angles, as they are embeddings of equal length.")
    else:
        embedding = _fit_scaling(as_dense(rows[sample[:N_SAMPLE_ROWS]]), scale, notes)
    n_fit_rows = None if issparse(rows) else max(N_SAMPLE_ROWS, MAX_FIT_CELLS // n_features)
    points = embedding.scale_rows(rows[sample[:n_fit_rows]])
    max_components = MAX_WHITENED_COMPONENTS if whiten else MAX_COMPONENTS
    n_components = min(max_components, points.shape[0] - 1, points.shape[1] - issparse(points))
    if not n_components or (points.shape[1] <= MAX_COMPONENTS and not whiten):
        return embedding
    pca = PCA(n_components, iterated_power=3, random_state=0).fit(points)
    components, variances = pca.components_.astype(np.float32), pca.explained_variance_
    if whiten:  # the added term keeps rounding errors from becoming a component
        components /= np.sqrt(variances + np.finfo(np.float32).resolution * variances[0])[:, None]
    kind = "whitened principal" if whiten else "principal"
    notes.append(f"Projected the {n_features:,} columns on {n_components} {kind} components.")
    offset = (components @ pca.mean_).astype(np.float32)
    return evolve(embedding, components=components, offset=offset)


def uses_angles(rows: Rows, sample: Ints, scale: ScaleSetting) -> bool:
    """Return whether the embedding normalizes the rows, and does not scale the columns."""
    if issparse(rows):
        return True
    return scale in ("auto", False) and _has_unit_length(rows[sample[:N_SAMPLE_ROWS]])


def is_wide(rows: Rows) -> bool:
    """Return whether `rows` are sparse, have more columns than are kept, or are embeddings."""
    return issparse(rows) or rows.shape[1] > MAX_COMPONENTS or _has_unit_length(rows)


def _has_unit_length(rows: Floats) -> bool:
    """Return whether nearly all of the dense `rows` have one length, as embeddings do."""
    if rows.shape[1] < MIN_UNIT_LENGTH_FEATURES:
        return False
    sample = as_dense(rows[:: len(rows) // N_SAMPLE_ROWS + 1])
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = np.quantile(np.sqrt(np.vecdot(sample, sample)), [0.05, 0.95])
        # Rows that are far from the origin have similar lengths too, but hardly differ in angle.
        is_centered = np.linalg.norm(sample.std(axis=0)) > 10 * LENGTH_TOLERANCE * high
    return bool(is_centered and high < (1 + LENGTH_TOLERANCE) * low)


def _fit_scaling(points: Floats, scale: ScaleSetting, notes: list[str]) -> Embedding:
    """Return the embedding that scales a typical row's largest value to 1."""
    fit = fit_scaling(points, scale)
    notes.extend(fit.notes)
    scaling = fit.reduce()
    with np.errstate(over="ignore"):
        magnitudes = np.nan_to_num(np.abs(scaling.transform(points))).max(axis=1)
    magnitude = np.quantile(magnitudes, 0.9, method="lower") or magnitudes.max() or 1
    embedding = Embedding(fit.setting, evolve(scaling, scale=scaling.scale * magnitude))
    if not np.isnan(points).any():
        return embedding
    notes.append("Imputed missing cells by drawing from similar rows.")
    return evolve(embedding, imputer=ImputationMixture.from_data(points))


def _normalize_rows(rows: Rows) -> Rows:
    """Return dense or sparse `rows` with unit length, in float32. Empty rows stay empty."""
    points = rows.astype(np.result_type(rows.dtype, np.float32))
    with np.errstate(over="ignore"):
        if not np.isfinite(norms := compute_squared_norms(points)).all():
            np.nan_to_num(points if isinstance(points, np.ndarray) else points.data, copy=False)
            norms = compute_squared_norms(points)
    factors = np.where(norms > 0, norms, 1)[:, None] ** -0.5
    normalized = csr_array(points.multiply(factors)) if issparse(points) else points * factors
    return normalized.astype(np.float32, copy=False)
