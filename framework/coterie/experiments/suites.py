"""The files of a benchmark suite, including the layout of Gagolewski's Clustering Benchmarks.

In that layout, ``NAME.data.gz`` is a matrix, each ``NAME.labels0.gz``, ``NAME.labels1.gz``, ... is
a reference labeling in which 0 is noise, and ``NAME.txt`` is a description.
"""

import re
from glob import escape
from pathlib import Path

import numpy as np

from coterie.arrays import Floats
from coterie.errors import DataError
from coterie.io.formats import SUFFIXES

# In a directory, these two are as often metadata or a vector of labels as a data set.
TABLE_SUFFIXES = SUFFIXES - {".json", ".npy"}
COMPRESSION_SUFFIXES = {".gz", ".bz2", ".xz", ".zip", ".zst"}
DATA_FILE = re.compile(r"(.+)\.data(\.gz)?")
COMPANION_FILE = re.compile(r"(.+)\.(labels\d+(\.gz)?|txt|png|pdf)")


def list_data_files(directory: Path) -> dict[str, Path]:
    """Return the tables in `directory` and the labeled matrices at any depth, by relative path."""
    files = {
        *filter(_is_table_file, directory.iterdir()),
        *filter(find_label_files, directory.rglob("*.data*")),
    }
    if not files:
        raise DataError(
            f"The directory {directory} has no NAME.data.gz with labels, and no file that ends "
            f"in {', '.join(sorted(TABLE_SUFFIXES))}."
        )
    return {path.relative_to(directory).as_posix(): path for path in sorted(files)}


def remove_suffixes(name: str) -> str:
    """Return a file's `name` without the suffixes of its format and its compression."""
    path = Path(name)
    path = path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path
    return path.with_suffix("").as_posix()


def find_label_files(path: Path) -> list[Path]:
    """Return the reference labelings of the matrix in `path`, or none for any other file."""
    match = DATA_FILE.fullmatch(path.name)
    return sorted(path.parent.glob(f"{escape(match[1])}.labels[0-9]*")) if match else []


def is_companion_file(path: Path) -> bool:
    """Return whether `path` holds the labels or the description of a matrix in another file."""
    if not (match := COMPANION_FILE.fullmatch(path.name)):
        return False
    return any(path.with_name(match[1] + suffix).is_file() for suffix in (".data", ".data.gz"))


def read_labeled_matrix(path: Path) -> tuple[Floats, list[Floats]]:
    """Return the matrix in `path`, and its reference labelings with NaN for noise."""
    labelings = [_read_numbers(file).ravel() for file in find_label_files(path)]
    return _read_numbers(path), [np.where(labels == 0, np.nan, labels) for labels in labelings]


def _read_numbers(path: Path) -> Floats:
    try:
        return np.loadtxt(path, ndmin=2)
    except (EOFError, OSError, ValueError) as error:
        raise DataError(f"{path} must hold numbers separated by spaces: {error}") from None


def _is_table_file(path: Path) -> bool:
    is_excluded = path.name.startswith((".", "~$")) or path.stem.lower() == "readme"
    has_known_suffix = path.suffix.lower() in TABLE_SUFFIXES | COMPRESSION_SUFFIXES
    return path.is_file() and has_known_suffix and not (is_excluded or is_companion_file(path))
