"""Loading of data sets from arrays, files, directories and scikit-learn's generators."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve, field, fields_dict, frozen
from scipy.sparse import issparse
from sklearn import datasets as sklearn_datasets
from sklearn.base import clone
from sklearn.utils import Bunch

from coterie.arrays import Data, Ints
from coterie.base.composition import configure_estimator, get_default_params, require_known
from coterie.compute.introspection import get_signature
from coterie.data import are_flags, normalize_input
from coterie.data.matrix import is_distance_matrix
from coterie.data.sheet import Sheet
from coterie.data.table import build_table
from coterie.data.text import make_unique_name
from coterie.errors import CoterieError, DataError, ParameterError
from coterie.experiments import suites
from coterie.experiments.datasets import Dataset, RawData, is_dense_numeric
from coterie.experiments.fingerprints import compute_file_checksum
from coterie.messages import format_count
from coterie.metrics import encode_reference
from coterie.parameters import is_auto
from coterie.partitioned import is_partitioned
from coterie.preprocessing.preparation import list_preprocessing_steps
from coterie.tables import Format, Preparation, Role, Table, read_table

NAMED = {
    "blobs": partial(sklearn_datasets.make_blobs, n_samples=300),
    "breast-cancer": sklearn_datasets.load_breast_cancer,
    "circles": partial(sklearn_datasets.make_circles, n_samples=300, noise=0.05, factor=0.5),
    "classification": partial(sklearn_datasets.make_classification, n_samples=300),
    "digits": sklearn_datasets.load_digits,
    "iris": sklearn_datasets.load_iris,
    "moons": partial(sklearn_datasets.make_moons, n_samples=300, noise=0.05),
    "wine": sklearn_datasets.load_wine,
}


@frozen(eq=False, kw_only=True)
class Source:
    """The options of a data set's dict. Its other keys are the `params` of a generator."""

    source: Any
    label: str | None = None
    ignore: str | Sequence[str] = ()
    roles: Mapping[str, str] | None = None
    format: Format | Mapping[str, Any] | None = None
    preprocess: Any = "auto"
    similarity: Any = "auto"
    params: Mapping[str, Any] = field(factory=dict)


def load_datasets(specs: Any, **defaults: Any) -> list[Dataset]:
    """Load data sets, and apply to each the steps that all algorithms share.

    Parameters
    ----------
    specs : data set, or a list or dict of them
        As `coterie.compare` takes them.
    **defaults
        The options of `Source`, for the data sets that don't set them.

    Returns
    -------
    list of Dataset
    """
    return [dataset for dataset, _ in _iterate_datasets(specs, defaults)]


def load_dataset(spec: Any, **defaults: Any) -> tuple[Dataset, RawData]:
    """Load exactly one data set.

    Parameters
    ----------
    spec : data set
        A list is taken as rows.
    **defaults
        As in `load_datasets`.

    Returns
    -------
    dataset : Dataset
    raw_data : RawData
    """
    specs = {"data": spec} if isinstance(spec, list) else [spec]
    first, *others = _iterate_datasets(specs, defaults)
    if others:
        raise ParameterError(f"{spec} holds {len(others) + 1} data sets. Name one of them.")
    return first


def _iterate_datasets(specs: Any, defaults: Mapping[str, Any]) -> Iterator[tuple[Dataset, RawData]]:
    names: list[str] = []
    for requested_name, spec in _list_named_specs(specs):
        for name, source in _expand_source(requested_name, _as_source(spec, defaults)):
            names.append(make_unique_name(name, names))
            try:
                yield _load_source(names[-1], source)
            except CoterieError as error:
                raise type(error)(f"{name}: {error}") from error
    if not names:
        raise ParameterError("There is no data set. Name at least one.")


def _list_named_specs(specs: Any) -> list[tuple[str | None, Any]]:
    if _is_dict(specs) and "source" not in specs:
        return [(str(name), spec) for name, spec in specs.items()]
    is_spec_list = (
        isinstance(specs, list | tuple) and not _is_pair(specs) and not any(map(_is_row, specs[:1]))
    )
    return [(None, spec) for spec in (specs if is_spec_list else [specs])]


def _is_dict(spec: object) -> bool:
    return isinstance(spec, Mapping) and not isinstance(spec, Bunch)


def _is_row(item: object) -> bool:
    if isinstance(item, list | tuple | Set):
        return all(cell is None or np.isscalar(cell) for cell in item)
    return len(getattr(item, "shape", ())) == 1 and np.isscalar(np.asarray(item).flat[0])


def _is_pair(spec: object) -> bool:
    """Return whether `spec` is ``(X, y)``."""
    return isinstance(spec, tuple) and len(spec) == 2 and _is_row(spec[1]) and not _is_row(spec[0])


def _as_source(spec: Any, defaults: Mapping[str, Any]) -> Source:
    entries = spec if _is_dict(spec) else {"source": spec}
    if "source" not in entries:
        raise ParameterError(f'A data set\'s dict needs a "source", and has only {list(entries)}.')
    options = {key: value for key, value in entries.items() if key in fields_dict(Source)}
    params = {key: value for key, value in entries.items() if key not in options}
    return Source(**{"params": params, **defaults, **options})


def _expand_source(name: str | None, source: Source) -> Iterator[tuple[str, Source]]:
    """Yield each named data set of `source`, with a string resolved to a generator or to files."""
    origin = source.source
    if not isinstance(origin, str | PathLike):
        yield name or getattr(origin, "__name__", "data"), source
    elif origin in NAMED and not Path(origin).is_file():
        yield name or str(origin), evolve(source, source=NAMED[str(origin)])
    elif (path := Path(origin)).is_dir():
        prefix = f"{name}/" if name else ""
        for relative_path, file in suites.list_data_files(path).items():
            yield prefix + suites.remove_suffixes(relative_path), evolve(source, source=file)
    elif not path.is_file():
        raise DataError(f"There is no file {path}. The data sets by name are {', '.join(NAMED)}.")
    elif not suites.is_companion_file(path):  # a shell's wildcard matches label files too
        yield name or suites.remove_suffixes(path.name), evolve(source, source=path)


def _load_source(name: str, source: Source) -> tuple[Dataset, RawData]:
    if not callable(source.source):
        require_known(source.params, fields_dict(Source), "data set")
    is_file = isinstance(source.source, Path)
    data, labelings = _read_file(source) if is_file else _unpack_data(source)
    as_array = not isinstance(data, Table | pd.DataFrame)
    is_matrix = issparse(data) or (as_array and _is_distances(data, source))
    if not (is_matrix or isinstance(data, Table)):
        data = _build_table(data, source, has_classes=bool(labelings))
    is_precomputed = _is_distances(data.frame if isinstance(data, Table) else data, source)
    preprocess = "none" if is_precomputed else _configure_steps(source.preprocess)

    raw_data = RawData(data, Preparation(preprocess=preprocess, as_array=as_array))
    common_steps, notes = clone(raw_data.preparation), []
    if isinstance(data, Table):
        common_steps.sequences = data.sequence_columns
        notes = [
            f"Ignored {name!r} ({reason})." for name, (_, reason) in data.columns.items() if reason
        ]
        notes += data.notes
        data, labelings = data.frame, labelings if data.labels is None else [data.labels]
    features = common_steps.fit_common_steps(data)
    references = _encode_references(labelings, features.shape[0])
    notes += common_steps.notes_ + _describe_references(references)
    if is_precomputed and is_auto(source.similarity):
        notes.append("Took the matrix as distances, as it is symmetric with a diagonal of 0.")
    remaining_steps = "auto" if is_auto(preprocess) else "none"
    dataset = Dataset(
        name=name,
        features=np.array(features, float) if is_precomputed and not issparse(data) else features,
        references=references,
        preparation=Preparation(preprocess=remaining_steps, as_array=as_array),
        requested_similarity="precomputed" if is_precomputed else source.similarity,
        file=str(source.source) if is_file else "",
        file_sha256=compute_file_checksum(source.source) if is_file else "",
        notes=notes,
    )
    return dataset, raw_data


def _is_distances(data: Data, source: Source) -> bool:
    """Return whether `data` is declared to be a matrix of distances, or has the form of one."""
    if not is_auto(source.similarity):
        return bool(source.similarity == "precomputed")
    is_square = is_dense_numeric(data) and data.shape == (len(data), len(data))
    # A matrix of 0 and 1 is an adjacency matrix.
    return is_square and is_distance_matrix(np.asarray(data, float)) and not are_flags(data)


def _configure_steps(preprocess: Any) -> Any:
    """Return `preprocess` with its transformers seeded, so that a second fit repeats the first."""
    if is_auto(preprocess):
        return preprocess
    steps = list_preprocessing_steps(preprocess)
    return [step if isinstance(step, str) else configure_estimator(step, {}) for step in steps]


def _read_file(source: Source) -> tuple[Data, Sequence[Data]]:
    """Return a `Table`, which has its own labels, or a matrix and its reference labelings."""
    if suites.find_label_files(source.source):
        return suites.read_labeled_matrix(source.source)
    format = source.format
    if isinstance(format, Mapping):
        require_known(format, fields_dict(Format), "format")
        format = Format(**format)
    table = read_table(
        source.source, label=source.label, ignore=source.ignore, roles=source.roles, format=format
    )
    return table, []


def _unpack_data(source: Source) -> tuple[Data, Sequence[Data]]:
    """Return the rows and any reference classes of a generator or of data in memory."""
    data = source.source
    if callable(data):
        known_params = get_default_params(data)
        if not any(p.kind is p.VAR_KEYWORD for p in get_signature(data).parameters.values()):
            require_known(source.params, known_params, "data set")
        seed = {"random_state": 0} if "random_state" in known_params else {}
        data = data(**seed | dict(source.params))
    if isinstance(data, Bunch):
        data = data.data, data.target
    data, *labelings = data if _is_pair(data) else [data]
    if is_partitioned(data):
        raise DataError("Each run needs its data in memory. Pass a computed sample.")
    return normalize_input(data), labelings


def _build_table(data: Data, source: Source, has_classes: bool) -> Table:
    """Infer the roles of in-memory data, as `read_table` does for a file."""
    sheet, roles = Sheet.from_data(data), dict(source.roles or {})
    if isinstance(data, pd.DataFrame):
        names = dict(zip(map(str, data.columns), sheet.cells.columns, strict=True))  # "4" is x4
        ignored = [source.ignore] if isinstance(source.ignore, str) else source.ignore
        roles |= {names.get(str(name), name): Role.IGNORE for name in ignored}
        if source.label is not None and (not has_classes or str(source.label) in names):
            roles[names.get(str(source.label), source.label)] = Role.LABEL
    return build_table(sheet, roles)


def _encode_references(labelings: Sequence[Data], n_rows: int) -> list[Ints]:
    """Return the class codes of each of `labelings` that has a class."""
    for classes in labelings:
        if len(classes) != n_rows:
            raise DataError(f"There are {len(classes)} reference labels for {n_rows} rows.")
    return [codes for codes in map(encode_reference, labelings) if codes.max() >= 0]


def _describe_references(references: Sequence[Ints]) -> list[str]:
    if len(references) > 1:
        return [f"Each score is the best over {len(references)} reference labelings."]
    n_unlabeled = sum(int(np.count_nonzero(codes < 0)) for codes in references)
    note = f"External scores omit {format_count(n_unlabeled, 'row')} with no reference class."
    return [note] if n_unlabeled else []
