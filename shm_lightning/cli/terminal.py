"""What every command prints: tables, and the ending with its status."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rich.table import Table

from shm_lightning.cli.stages import plain_console

_UNRELIABLE = 3


def exit_status(reasons: Sequence[str]) -> int:
    return _UNRELIABLE if reasons else 0


def print_table(columns: Mapping[str, Iterable[object]]) -> None:
    table = Table()
    for heading in columns:
        table.add_column(heading, justify="right", overflow="fold")
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(str, row))
    plain_console().print(table)


def print_ending(notes: Sequence[str], reasons: Sequence[str], folder: Path) -> None:
    console = plain_console()
    for note in notes:
        console.print(note)
    console.print(
        f"Status: {'unreliable' if reasons else 'ok'}", style="bold red" if reasons else "bold"
    )
    for reason in reasons:
        console.print(f"- {reason}", style="red")
    console.print(f"Run folder: {folder}")
    if (report := folder / "report.html").exists():
        console.print(f"Report: {report}")
