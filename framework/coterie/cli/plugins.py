"""The `coterie plugins` command."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
lazy from rich.console import Console
lazy from rich.padding import Padding
lazy from rich.text import Text

from coterie.cli.options import Plugins
from coterie.errors import PluginError
lazy from coterie.compute.introspection import get_signature
lazy from coterie.registry.discovery import HOOKS, get_registry, require_kind

Kind = Annotated[str | None, typer.Argument(help="List only this kind, such as algorithm or test.")]


def list_plugins(kind: Kind = None, plugin: Plugins = None) -> None:
    """List the algorithms and stages, with their packages, parameters and defaults."""
    console = Console(markup=False, highlight=False, emoji=False)
    registry, conflicts = get_registry(), set()
    for listed_kind in [require_kind(kind)] if kind else HOOKS:
        console.print(f"\n{listed_kind}", style="bold underline")
        for entry in registry.get_entries(listed_kind):
            try:
                factory = entry.factory
            except Exception as error:  # a factory that is registered by path failed to import
                registry.failures[entry.package] = f"{type(error).__name__}: {error}"
                continue
            description = inspect.cleandoc(factory.__doc__ or "").partition("\n")[0]
            title = Text.assemble((entry.name, "bold"), f" ({entry.package}): {description}")
            console.print(Padding(title, (0, 2), expand=False))
            if inspect.isclass(factory) and (parameters := _format_parameters(factory)):
                console.print(Padding(parameters, (0, 6), expand=False), style="dim")
            try:
                registry.find(entry.name, listed_kind)
            except PluginError as error:
                conflicts.add(str(error))
    failures = (f"{name} failed to load: {cause}" for name, cause in registry.failures.items())
    for message in [*failures, *sorted(conflicts)]:
        console.print(f"\n{message}", style="red", soft_wrap=True)


def _format_parameters(factory: Callable[..., Any]) -> str:
    return ", ".join(
        name if parameter.default is parameter.empty else f"{name}={parameter.default!r}"
        for name, parameter in get_signature(factory).parameters.items()
    )
