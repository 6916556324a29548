"""Checksums of the modules that a user's code imports, so that an edit invalidates its runs."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec, resolve_name
from itertools import accumulate
from pathlib import Path

from coterie.experiments.fingerprints import compute_file_checksum

PACKAGE_DIRECTORIES = {"site-packages", "dist-packages"}


def compute_module_checksums(module: str) -> dict[str, str]:
    """Return the checksum of `module` and of each local module that it imports, at any depth.

    The standard library, installed packages and coterie are not local: a version identifies them.
    Nothing is imported, and an import inside a function counts too.
    """
    checksums, visited, pending = {}, set[str](), [module]
    while pending:
        for name in accumulate(pending.pop().split("."), "{}.{}".format):
            if name not in visited and (path := _find_local_file(name)):
                checksums[name] = compute_file_checksum(path)
                package = name if path.stem == "__init__" else name.rpartition(".")[0]
                pending += _list_imports(path.read_bytes(), package)
            visited.add(name)
    return checksums


def _find_local_file(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package in sys.stdlib_module_names or package in ("coterie", "__main__"):
        return None
    paths: list[Path] = []
    with suppress(ValueError):  # a module that was created at run time has no spec
        if spec := find_spec(package):
            paths = [Path(spec.origin)] if spec.origin and not parts else []
            for location in spec.submodule_search_locations or []:
                base = Path(location, *parts)
                paths += [base / "__init__.py", base.with_name(f"{base.name}.py")]
    local_paths = (path for path in paths if PACKAGE_DIRECTORIES.isdisjoint(path.parts))
    return next(filter(Path.is_file, local_paths), None)


@lru_cache(maxsize=1024)
def _list_imports(source: bytes, package: str) -> list[str]:
    """Return the absolute names that `source` imports, as far as it can be parsed."""
    names: list[str] = []
    with suppress(ImportError, SyntaxError):
        names.extend(_iterate_imports(ast.parse(source), package))
    return names


def _iterate_imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
