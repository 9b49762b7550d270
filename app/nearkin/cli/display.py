"""Writing to the terminal: lines, tables and progress."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

_ROWS_SHOWN = 60
_SECONDS_BETWEEN_LINES = 5
# A name from a file must not steer the terminal.
_HIDE_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], "?")


class Terminal:
    """Standard output or standard error, on which all text stays text."""

    def __init__(self, *, stderr: bool) -> None:
        self._console = _console(stderr)

    def line(self, text: str = "") -> None:
        self._console.print(text.translate(_HIDE_CONTROLS))

    def table(self, headings: Iterable[str], rows: Sequence[Iterable[str]]) -> None:
        table = Table(box=None, padding=(0, 0, 0, 2))
        for heading in headings:
            table.add_column(heading.translate(_HIDE_CONTROLS), overflow="fold")
        for row in rows[:_ROWS_SHOWN]:
            table.add_row(*(cell.translate(_HIDE_CONTROLS) for cell in row))
        self.line()
        self._console.print(table)
        if len(rows) > _ROWS_SHOWN:
            self.line(f"  and {len(rows) - _ROWS_SHOWN:,} more")
        self.line()


@contextmanager
def progress(first_stage: str, shown: bool = True) -> Iterator[Callable[[str, float], None]]:
    """Yields `advance(stage, share)`. A terminal gets a bar, and a log a line now and then."""
    console = _console(stderr=True)
    last_line = time.monotonic()
    hidden = not (shown and console.is_terminal)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task(first_stage, total=1)

        def advance(stage: str, share: float) -> None:
            nonlocal last_line
            bar.update(task, completed=share, description=stage)
            if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                console.print(f"{stage}: {share:.0%}")
                last_line = time.monotonic()

        yield advance


def _console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
