"""Every name that a released API reference shows still exists."""

from pathlib import Path
from pkgutil import resolve_name

RELEASED_NAMES = Path(__file__).with_name("released_names.txt").read_text().split()


def is_defined(dotted_name):
    owner_name, _, attribute = dotted_name.rpartition(".")
    try:
        resolve_name(dotted_name)
    except AttributeError:  # it may be a field that is only annotated
        return attribute in getattr(resolve_name(owner_name), "__annotations__", {})
    return True


def test_released_names_are_defined():
    assert [name for name in RELEASED_NAMES if not is_defined(name)] == []
