"""A bar on standard error, while stored files are worked through."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from lidwatch.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")


class Bar:
    def __init__(self, progress: "Progress | None") -> None:
        self._progress = progress
        self._total: int | None = None

    def expect(self, total: int) -> None:
        self._total = total

    def track(self, items: Iterable[Item], title: str) -> Iterator[Item]:
        if self._progress is None:
            yield from items
            return
        task = self._progress.add_task(printable(title), total=None)
        try:
            for done, item in enumerate(items):
                self._progress.update(task, completed=done, total=self._total)
                yield item
        finally:
            self._total = None
            self._progress.remove_task(task)


@contextmanager
def progress_bar(prints_all_along: bool) -> Iterator[Bar]:
    """Only on a terminal, and not where lines already scroll past. Those may reach it through a pipe."""
    if not sys.stderr.isatty() or (prints_all_along and not _stdout_is_a_file()):
        yield Bar(None)
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
    ) as shown:
        yield Bar(shown)


def _stdout_is_a_file() -> bool:
    return sys.stdout.seekable() and not sys.stdout.isatty()
