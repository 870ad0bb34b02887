"""What the commands that run many programs show while they work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


@contextmanager
def progress_bar(console: Console, title: str, total: int) -> Iterator[Callable[[int], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, refresh_per_second=2) as progress:
        task = progress.add_task(title, total=total)
        yield lambda count: progress.advance(task, count)


@contextmanager
def resumable(console: Console) -> Iterator[None]:
    """After Ctrl-C, say that the work so far is kept."""
    try:
        yield
    except KeyboardInterrupt:
        console.print("Stopped. The same command carries on from here.")
        raise
