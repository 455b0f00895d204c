"""Showing the stages of long work, on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn


class _Printer(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self.console = console

    def emit(self, record: logging.LogRecord) -> None:
        self.console.print(
            record.getMessage(), style="red" if record.levelno > logging.INFO else "dim"
        )


def plain_console(stderr: bool = False) -> Console:
    """With no markup, since messages quote users' file and column names."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def showing_stages() -> Iterator[logging.Logger]:
    """Print what the package logs, over a running clock where there is a terminal."""
    console, logger = plain_console(stderr=True), logging.getLogger("shm_lightning")
    columns = SpinnerColumn(), TimeElapsedColumn()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler := _Printer(console))
    try:
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            bar.add_task("", total=None)
            yield logger
    finally:
        logger.removeHandler(handler)
