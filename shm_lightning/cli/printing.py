"""Results on the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rich.table import Table

from shm_lightning.arrays import Array
from shm_lightning.cli.stages import plain_console
from shm_lightning.identify.estimate import Estimate
from shm_lightning.report.wording import headline, storey_columns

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


def print_estimate(estimate: Estimate, true_loss: Array | None, folder: Path) -> None:
    simulated = ", from a simulated record" if estimate.simulated else ""
    print(f"Loss of stiffness by storey, lowest first{simulated}:")
    planted = {} if true_loss is None else {"Planted": [f"{loss:z.2%}" for loss in true_loss]}
    print_table(storey_columns(estimate) | planted)
    verdict = [] if estimate.deviation is None else headline(estimate)
    print_ending([*verdict, *estimate.notes], estimate.reasons, folder)
