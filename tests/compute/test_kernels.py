"""A kernel compiles and runs whatever the state of numba's cache."""

import errno
from unittest.mock import Mock

import numba
import numpy as np
import pytest

from coterie.compute import kernel


def add_all(values):
    return values.sum()


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    return tmp_path


def test_a_kernel_without_a_source_file_is_not_cached():
    assert kernel(eval("lambda x: x.sum()"))(np.ones(3)) == 3


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_cache_file_is_replaced(cache_directory, suffix):
    kernel(add_all)(np.ones(3))
    next(cache_directory.rglob(f"*.{suffix}")).write_bytes(b"")
    assert kernel(add_all)(np.ones(3)) == 3
    (compiled := kernel(add_all))(np.ones(3))
    assert compiled.stats.cache_hits


def test_a_full_disk_does_not_stop_a_kernel(cache_directory, monkeypatch):
    monkeypatch.setattr("os.replace", replace := Mock(side_effect=OSError(errno.ENOSPC, "Full")))
    assert kernel(add_all)(np.ones(3)) == 3
    assert replace.called
