"""Progress and compilation notices on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import typer
from numba.core import event
lazy from rich import progress
lazy from rich.console import Console

from coterie.compute import watching_progress


class _CompilationListener(event.Listener):
    """Prints a notice at the first numba compilation."""

    def __init__(self) -> None:
        self._print_once = cache(typer.echo)

    def on_start(self, event: event.Event) -> None:
        self._print_once("Compiling the algorithm's kernels. Later runs use the cache.", err=True)

    def on_end(self, event: event.Event) -> None:
        pass


@contextmanager
def show_progress() -> Iterator[None]:
    """Report kernel compilation, and show a progress bar if standard error is a terminal."""
    bar = _show_progress_bar() if sys.stderr.isatty() else nullcontext()
    with event.install_listener("numba:compile", _CompilationListener()), bar:
        yield


@contextmanager
def _show_progress_bar() -> Iterator[None]:
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task_id = bar.add_task("Running", total=None)

    def update_bar(task: str, completed: int, total: int | None) -> None:
        bar.update(task_id, description=task, completed=completed, total=total or completed + 1)

    with bar, watching_progress(update_bar):
        yield
