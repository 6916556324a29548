"""The `coterie new-plugin` command."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from coterie.errors import ParameterError
lazy from coterie.registry.discovery import get_registry

TEMPLATES = {
    "README.md": "readme.txt",
    "pyproject.toml": "pyproject.txt",
    "$module/__init__.py": "hooks.txt",
    "$module/algorithm.py": "algorithm.txt",
    "$module/criterion.py": "criterion.txt",
    "tests/test_$module.py": "tests.txt",
}

Name = Annotated[str, typer.Argument(help="The name of the plugin and of its new directory.")]


def create_plugin(name: Name) -> None:
    """Create an installable plugin with one stage, one algorithm and their tests."""
    directory = Path(name)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", directory.name):
        raise ParameterError(f"{directory.name!r} is not a valid package name, such as my-linkage.")
    if directory.exists():
        raise ParameterError(f"{directory} already exists. Choose another name.")
    words = re.split("[-_]", re.sub("^coterie[-_]", "", directory.name.lower()))
    slug, title = "-".join(words), "".join(map(str.title, words))
    entries = [*get_registry().get_entries("algorithm"), *get_registry().get_entries("merge")]
    if any(entry.name == slug for entry in entries):
        raise ParameterError(f"{slug!r} is already registered. Choose another name.")

    values = {"name": slug, "module": "_".join(["coterie", *words]), "title": title}
    for target, source in TEMPLATES.items():
        text = (files("coterie.cli") / "plugin_template" / source).read_text(encoding="utf-8")
        path = directory / Template(target).substitute(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(values), encoding="utf-8")
    typer.echo(
        f"Wrote {directory}, with an algorithm and a merge criterion, both named {slug}. Next:\n"
        f'  cd {directory} && pip install -e ".[test]" && pytest\n'
        f"  coterie cluster FILE -a {slug} -k 3"
    )
