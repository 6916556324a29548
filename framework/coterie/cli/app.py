"""The `coterie` entry point. Commands import heavy libraries lazily, so that --help is fast."""

import atexit
import gc
import sys
import warnings
from io import TextIOWrapper
from typing import Annotated
lazy from importlib.metadata import version

import typer

from coterie.cli.cluster import cluster_file
from coterie.cli.compare import compare_algorithms
from coterie.cli.new_plugin import create_plugin
from coterie.cli.option_groups import expand_option_groups
from coterie.cli.options import require_single_label
from coterie.cli.plugins import list_plugins
from coterie.cli.predict import predict_file
from coterie.cli.stability import measure_stability
from coterie.cli.sweep import sweep_parameters
from coterie.errors import CoterieError

GC_THRESHOLD = 1_000_000  # imports create no garbage, and collections cost 20% of a short run

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command("cluster")(expand_option_groups(cluster_file))
app.command("predict")(expand_option_groups(predict_file))
app.command("compare")(expand_option_groups(compare_algorithms))
app.command("sweep")(expand_option_groups(sweep_parameters))
app.command("stability")(expand_option_groups(measure_stability))
app.command("plugins")(list_plugins)
app.command("new-plugin")(create_plugin)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"coterie {version('coterie')}")
        raise typer.Exit


VERSION_OPTION = typer.Option("--version", callback=_print_version, help="Show the version.")


@app.callback()
def _accept_global_options(version: Annotated[bool, VERSION_OPTION] = False) -> None:
    """Cluster files, compare algorithms, and list or create plugins."""


def _print_warning(message: Warning | str, *_: object, **__: object) -> None:
    typer.echo(f"Warning: {message}", err=True)


def _configure_process() -> None:
    """Change the process-wide settings that only the owner of the process may change."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):  # its encoding may not cover the column names
        sys.stdout.reconfigure(errors="backslashreplace")


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and report a user error as a message without a traceback.

    Parameters
    ----------
    arguments : list of str, optional
        The command-line arguments. The default is ``sys.argv[1:]``.
    """
    if arguments is None:
        _configure_process()
    with warnings.catch_warnings():
        warnings.showwarning = _print_warning
        try:
            require_single_label(sys.argv[1:] if arguments is None else arguments)
            app(arguments, prog_name="coterie")
        except (CoterieError, ValueError, OSError, MemoryError) as error:
            typer.echo(f"Error: {error}", err=True)
            sys.exit(1)
