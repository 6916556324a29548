from pathlib import Path

import pytest

from coterie.registry.discovery import get_registry
from coterie.tables import Format, read_table

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets. If ../shared exists, a missing file fails the test that reads it."""
    if not SHARED_DATA.parent.exists():
        pytest.skip("the public data sets in ../shared/data are not part of the repository")
    if not SHARED_DATA.is_dir():
        pytest.fail(f"{SHARED_DATA.parent} exists, but has no data directory")
    return SHARED_DATA


@pytest.fixture
def fresh_registry():
    """A new registry, so that the test's registrations don't leak."""
    get_registry.cache_clear()
    yield get_registry()
    get_registry.cache_clear()


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file. Options of `Format` are given as keywords too."""

    def read_content(content, *, label=None, ignore=(), roles=None, **format):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, label=label, ignore=ignore, roles=roles, format=Format(**format))

    return read_content
